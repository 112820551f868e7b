// How each test's devices spread, and for a lone host how near each test comes to the peak.

const mostAsDots = 48;

const hardwareOf = (test) => [test.model, test.setting].filter((part) => part && !test.title.includes(part)).join(", ");

function drawDistribution(place, test, asDots) {
  const dots = test.dots.map(([rate, host, device, slow]) => ({ rate, slow, name: `${hosts[host].name} ${device}` }));
  const dotTrace = (some, heightOf, symbol) => ({
    type: "scatter", mode: "markers",
    x: some.map((dot) => dot.rate), y: some.map(heightOf), text: some.map((dot) => plain(dot.name)),
    marker: { symbol, size: some.length > 100 ? 5 : 9, opacity: 0.8, color: some.map((dot) => (dot.slow ? colours.fail : colours.usual)) },
    hovertemplate: "%{text}<br>%{x:,}<extra></extra>", cliponaxis: false,
  });
  const isHistogram = !asDots && test.bins.length > 0;
  const traces = [];
  if (isHistogram) {
    const width = (test.max - test.min) / test.bins.length;
    const middles = test.bins.map((count, at) => test.min + (at + 0.5) * width);
    traces.push({
      type: "bar", x: middles, y: test.bins, width,
      marker: { color: middles.map((rate) => (rate < test.floor ? colours.fail : colours.usual)) },
      hovertemplate: "%{y:,} near %{x:,.4~r}<extra></extra>",
    });
    // Beside thousands, a bar of one has no height.
    const tallest = Math.max(...test.bins);
    traces.push(dotTrace(dots.filter((dot) => dot.slow), () => tallest / 12, "triangle-down"));
  } else {
    // The golden ratio scatters neighbours evenly.
    traces.push(dotTrace(dots, (dot, at) => (0.5 + at * 0.618) % 1, "circle"));
  }
  const marks = [[test.expected, "expected", colours.ink], [test.floor, "floor", colours.fail]]
    .filter(([rate]) => rate !== null);
  const [low, high] = [Math.min(test.min, test.floor ?? test.min), test.max];
  const room = 0.1 * (high - low) + 0.01 * high;
  chart(place, traces, {
    height: 170, margin: { l: 8, r: 12, t: 18, b: 8 }, bargap: 0,
    xaxis: { title: axisTitle(test.unit), range: [Math.max(0, low - room), high + room], showgrid: false, showline: true, linecolor: "#b9c2ce", ticks: "outside" },
    yaxis: isHistogram ? { rangemode: "tozero", fixedrange: true, nticks: 4, title: axisTitle("devices") } : { visible: false, range: [-0.15, 1.15], fixedrange: true },
    shapes: marks.map(([x, , color]) => ({ type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line: { color, width: 1, dash: "dot" } })),
    annotations: marks.map(([x, text, color]) => ({ x, text, yref: "paper", y: 1, yanchor: "bottom", showarrow: false, font: { color, size: 11 } })),
  });
}

function showDistributions() {
  const tests = data.tests.filter((test) => test.devices > 1)
    .sort((one, other) => (other.slow > 0) - (one.slow > 0) || one.link - other.link || one.min / one.median - other.min / other.median);
  if (tests.length === 0) return;
  const parent = section("distributions", "Distributions",
    "Like devices in one test, each by its median; the tests with the slowest first. Red is slow. Drag to zoom, and double-click to go back.");
  const view = chooser("Show", [["fitting", "histograms where there are many"], ["dots", "dots"]], () => pages.refresh());
  if (data.dot_plot) view.select.value = "dots";
  const items = tests.map((test) => ({
    test, title: test.title,
    detail: [hardwareOf(test), counted(test.devices, test.link ? "link" : "device"), test.slow && `${whole(test.slow)} slow`].filter(Boolean).join(" \u00b7 "),
  }));
  const pages = gallery(parent, items, 6, (place, { test }) =>
    drawDistribution(place, test, view.select.value === "dots" || test.devices <= mostAsDots),
    tests.some((test) => test.devices > mostAsDots) && view.label);
  if (tests.some((test) => test.dots.length < test.devices))
    parent.append(faint("Where there are too many for dots, they show the slowest and an even sample of the rest. Histograms count all."));
}

function showPeaks() {
  const tests = data.tests.filter((test) => test.of_peak !== null).slice(0, 40);
  if (hosts.length > 1 || tests.length === 0) return;
  const place = element("div");
  section("peaks", "Share of peak", "Each test against the most that the hardware could do. It judges nothing: many workloads cannot come near it.").append(place);
  const rows = tests.map((test, at) => at);
  const models = new Set(tests.map((test) => test.model));
  chart(place, [{
    type: "bar", orientation: "h", x: tests.map((test) => 100 * test.of_peak), y: rows,
    text: tests.map((test) => plain(`${Math.round(100 * test.of_peak)}%, ${figure(test.median)} ${test.unit}`)),
    textposition: "outside", cliponaxis: false, hoverinfo: "skip", marker: { color: colours.usual },
  }], {
    height: 44 + 24 * tests.length,
    xaxis: { range: [0, 1.25 * Math.max(100, ...tests.map((test) => 100 * test.of_peak))], tickvals: [0, 25, 50, 75, 100], ticktext: [0, 25, 50, 75, 100].map(percent), fixedrange: true },
    yaxis: {
      tickvals: rows, autorange: "reversed", showgrid: false, fixedrange: true, ticklabelstandoff: 6,
      ticktext: tests.map((test) => plain(clipped(test.title + (models.size > 1 ? `, ${test.model}` : ""), 64))),
    },
  });
}
