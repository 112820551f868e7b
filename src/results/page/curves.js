// Rates along a swept option, and sensors and rates over time.

/** Tests that differ in one number alone, or in several that move together as m, n and k can. */
function sweeps() {
  const places = /gpu|numa/;
  const numbersOf = (test) => Object.keys(test.params).filter((key) => typeof test.params[key] === "number" && !places.test(key));
  const candidates = data.tests.flatMap((test) => {
    const keys = numbersOf(test);
    const equals = [...groupsOf(keys, (key) => test.params[key]).values()].filter((own) => own.length > 1);
    return [...keys.map((key) => [key]), ...equals].map((swept) => ({ test, swept }));
  });
  const lines = [...groupsOf(candidates, ({ test, swept }) => JSON.stringify(
    [test.workload, test.model, test.backend, test.setting, test.unit, test.from, swept, withoutKeys(test.params, ...swept)])).values()]
    .filter((points) => new Set(points.map(({ test, swept }) => test.params[swept[0]])).size > 1);
  const charts = groupsOf(lines, ([{ test, swept }]) => JSON.stringify([test.workload, test.model, test.unit, swept]));
  return [...charts.values()].map((own) => {
    const [[{ test, swept }]] = own;
    const varies = (key) => own.some(([first]) => first.test.params[key] !== test.params[key]);
    return {
      title: `${test.workload} by ${swept.join(", ")}`, swept, unit: test.unit,
      detail: [test.model, paramsText(Object.entries(test.params).filter(([key, value]) => typeof value === "string" && !varies(key))),
        own.length > 8 && `8 of ${own.length} curves`].filter(Boolean).join(" \u00b7 "),
      lines: own.slice(0, 8).map((points) => ({
        name: [points[0].test.from, paramsText(withoutKeys(points[0].test.params, ...swept).filter(([key]) => varies(key)))].filter(Boolean).join(", "),
        tests: points.map((point) => point.test).sort((one, other) => one.params[swept[0]] - other.params[swept[0]]),
      })),
    };
  });
}

const lineColours = ["#2f67b1", "#e08214", "#17753f", "#bd2130", "#7b52ab", "#8c6d31", "#d16ba5", "#1aa3b0", "#5d6878"];
const legendBelow = { orientation: "h", yref: "container", y: 0, yanchor: "bottom", font: { size: 11 } };

function drawSweep(place, { lines, swept: [key], unit }) {
  const values = [...new Set(lines.flatMap(({ tests }) => tests.map((test) => test.params[key])))];
  const isWide = Math.min(...values) > 0 && Math.max(...values) >= 8 * Math.min(...values);
  chart(place, lines.map(({ name, tests }) => ({
    type: "scatter", mode: "lines+markers", name: plain(name),
    x: tests.map((test) => test.params[key]), y: tests.map((test) => test.median),
    error_y: {
      visible: tests.some((test) => test.devices > 1), thickness: 1, width: 3,
      array: tests.map((test) => test.max - test.median), arrayminus: tests.map((test) => test.median - test.min),
    },
  })), {
    height: 230 + (lines.length > 1 ? 14 * lines.length : 0), colorway: lineColours, showlegend: lines.length > 1, legend: legendBelow,
    xaxis: {
      title: axisTitle(key), type: isWide ? "log" : "linear",
      ...(values.length <= 12 && { tickvals: values, ticktext: values.map((value) => valueText(key, value)) }),
    },
    yaxis: { title: axisTitle(unit), rangemode: "tozero" },
  });
}

function showSweeps() {
  const items = sweeps();
  if (items.length) gallery(section("sweeps", "Sweeps", "The median along one option. Bars reach from the slowest device to the fastest."), items, 3, drawSweep);
}

function showTime() {
  const byHost = groupsOf(data.traces, (trace) => trace.host);
  if (byHost.size === 0) return;
  const parent = section("time", "Over time", `Each point is the worst of its stretch: the lowest rate, and the highest power and temperature.${
    byHost.size < hosts.length ? ` The page has room for the worst ${counted(byHost.size, "host")} that recorded any; for another, report on its journal alone.` : ""}`);
  const grid = element("div", { className: "grid" });
  const host = chooser("Host", [...byHost.keys()].map((at) => [at, `${hosts[at].name} (${hosts[at].verdict})`]), offerStretches);
  const stretch = chooser("During", [], draw);
  const stretches = () => groupsOf(byHost.get(Number(host.select.value)), (trace) => trace.of);
  function offerStretches() {
    stretch.offer([...stretches().keys()].map((name) => [name, name]));
    draw();
  }
  function draw() {
    clearCharts(grid);
    const own = stretches().get(stretch.select.value);
    const devices = [...new Set(own.map((trace) => trace.device))].sort(inOrder);
    const names = { rate: ["Rate"], power_w: ["Power", "W"], temperature_c: ["Temperature", "\u00b0C"] };
    const charts = [...groupsOf(own, (trace) => trace.quantity)].map(([quantity, traces]) => ({ quantity, traces, place: captioned(grid, names[quantity][0], "") }));
    for (const { quantity, traces, place } of charts) {
      chart(place, traces.map((trace) => ({
        type: "scatter", mode: "lines", name: plain(trace.device), x: trace.seconds, y: trace.values,
        line: { width: 1.5, color: lineColours[devices.indexOf(trace.device) % lineColours.length] },
      })), {
        height: 280, showlegend: devices.length > 1, legend: legendBelow,
        xaxis: { title: axisTitle("seconds") },
        yaxis: { title: axisTitle(names[quantity][1] ?? traces[0].unit), rangemode: quantity === "temperature_c" ? "normal" : "tozero" },
      });
    }
  }
  parent.append(element("div", { className: "controls" }, hosts.length > 1 && host.label, stretch.label), grid);
  offerStretches();
}
