// The page of `history`: one part at a time, with its figures and its findings over time.

const placeOf = (run) => [run.host, run.device].filter(Boolean).join(" ");

/** One series for each figure that any run has. Counters that stayed at zero are left out. */
function seriesOf(part) {
  const points = part.runs.flatMap((run) => [
    { run, title: "Temperature", unit: "\u00b0C", detail: "the highest in each run", value: run.temperature_c },
    { run, title: "Power", unit: "W", detail: "the highest mean of a case", value: run.power_w },
    ...run.rates.map(({ test, rate, unit }) => ({ run, title: test, unit, detail: "the lowest in each run", value: rate })),
    ...Object.entries({ ...run.new_errors, ...run.counters }).map(([title, value]) => ({ run, title, unit: "errors", detail: "since the last reset", value })),
  ]).filter((point) => point.value !== null);
  return [...groupsOf(points, (point) => point.title).values()]
    .filter((own) => own.some((point) => point.value > 0))
    .map((own) => ({ ...own[0], points: own }));
}

function drawSeries(place, { points, unit }, repairs) {
  const inUtc = (time) => time.replace("Z", "");
  // Left alone, the axis of one run spans two milliseconds.
  const times = points.map((point) => Date.parse(point.run.time));
  const isOneTime = times.every((time) => time === times[0]);
  const hourAround = () => [-18e5, 18e5].map((ms) => inUtc(new Date(times[0] + ms).toISOString()));
  chart(place, [{
    type: "scatter", mode: "lines+markers", line: { width: 1.5, color: colours.usual },
    x: points.map((point) => inUtc(point.run.time)), y: points.map((point) => point.value),
    marker: { size: 7, color: points.map((point) => (point.run.verdict === "fail" ? colours.fail : colours.usual)) },
    text: points.map((point) => plain(`${placeOf(point.run)}, ${point.run.verdict}`)),
    hovertemplate: "%{x}<br>%{text}<br>%{y}<extra></extra>",
  }], {
    height: 220,
    // A time's label is wide. If labels could tilt or move the margins, each would keep changing the other.
    margin: { l: 8, r: 44, t: 8, b: 44 },
    xaxis: { type: "date", automargin: false, tickangle: 0, nticks: 4, ...(isOneTime && { range: hourAround() }) },
    yaxis: { title: axisTitle(unit), rangemode: unit === "\u00b0C" ? "normal" : "tozero" },
    shapes: repairs.map(({ time }) => ({
      type: "line", x0: inUtc(time), x1: inUtc(time), yref: "paper", y0: 0, y1: 1, line: { width: 1, dash: "dot", color: colours.ink },
    })),
  });
}

function showPart(part, places) {
  for (const place of Object.values(places)) clearCharts(place);
  const facts = [part.model, part.uuid, `last in ${placeOf(part)}`, counted(part.run_count, "run"),
    part.replaced && `it replaced ${part.replaced}`, part.replaced_by && `replaced by ${part.replaced_by}`];
  places.summary.append(element("h1", {}, part.name), faint(facts.filter(Boolean).join(" \u00b7 ")),
    element("ul", {}, part.trends.map((trend) => element("li", {}, toned("fail", `${trend.kind}: `), trend.message))));
  gallery(places.plots, seriesOf(part), 9, (place, series) => drawSeries(place, series, part.repairs));
  const rows = [
    ...part.runs.map((run) => ({ ...run, remarks: run.findings.map((finding) => `${finding.code}: ${finding.message}`) })),
    ...part.repairs.map((repair) => ({ ...repair, kind: "repair", remarks: [repair.note] })),
  ].sort((one, other) => inOrder(other.time, one.time));
  table(places.runs, [
    { title: "Time, UTC", value: (row) => row.time, show: minute },
    { title: "Where", value: placeOf },
    { title: "What", value: (row) => row.kind },
    { title: "Verdict", value: (row) => row.verdict, cell: (row) => toned(row.verdict, row.verdict) },
    { title: "New errors", value: (row) => Object.entries(row.new_errors ?? {}).map(([name, count]) => `${name} +${count}`).join(", "), style: "prose" },
    { title: "Findings", value: (row) => row.remarks.join("; "), style: "prose" },
  ], rows);
}

function showHistory() {
  document.querySelector("nav").append(element("b", {}, "hotsoak"));
  const top = section("part", "History", `${whole(data.parts.length)} of ${counted(data.part_count, "part")} \u00b7 hotsoak ${data.hotsoak_version}`);
  if (data.parts.length === 0) {
    top.append(element("h1", {}, "No part is getting worse or failing again"));
    return;
  }
  const places = { summary: element("div"), plots: element("div"), runs: element("div") };
  const choice = chooser("Part", data.parts.map((part, at) => [at, `${part.name} (${placeOf(part)})`]),
    () => showPart(data.parts[Number(choice.select.value)], places));
  if (data.parts.length > 1) top.append(element("div", { className: "controls" }, choice.label));
  top.append(places.summary);
  section("plots", "Plots", "Red marks a run in which the part failed, and a dotted line a repair. Times are in UTC.").append(places.plots);
  section("runs", "Runs").append(places.runs);
  showPart(data.parts[0], places);
}

showHistory();
