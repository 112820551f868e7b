// Matrices of links: between hosts, and between the GPUs or NUMA nodes of a host.

const withoutKeys = (params, ...keys) => Object.entries(params).filter(([key]) => !keys.includes(key));

function sizeText(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${Number((bytes / 1024 ** power).toPrecision(3))}${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

const valueText = (key, value) => (/^(size|block_size|bytes_per_warp)$/.test(key) && value >= 1024 ? sizeText(value) : String(value));
const paramsText = (pairs) => pairs.map(([key, value]) => `${key} ${valueText(key, value)}`).join(", ");

/** Each of a matrix's `cells` is its two ends, a rate or 0, and whether it failed. */
function drawMatrix(place, { cells }) {
  const ends = (at) => [...new Set(cells.map((cell) => cell[at]))].sort(inOrder);
  const [rows, columns] = [ends(0), ends(1)];
  const layer = (failed) => {
    const rates = rows.map(() => columns.map(() => null));
    for (const [from, to, rate] of cells.filter((cell) => cell[3] === failed)) rates[rows.indexOf(from)][columns.indexOf(to)] = rate;
    return rates;
  };
  const textOf = (rate) => (rate === 0 ? "failed" : String(Number(rate.toPrecision(3))));
  const axis = (names, title) => ({
    title: axisTitle(title), tickvals: names.map((name, at) => at), ticktext: names.map((name) => plain(clipped(name, 20))),
    showgrid: false, ticks: "", tickfont: { size: names.length > 24 ? 7 : 11 },
  });
  const trace = (rates, style) => ({
    type: "heatmap", z: rates, xgap: 1, ygap: 1, hoverongaps: false, showscale: false,
    zmin: 0, zmax: Math.max(...cells.map((cell) => cell[2])) || 1,
    text: rates.map((row) => row.map((rate) => (rate === null ? "" : textOf(rate)))),
    texttemplate: columns.length <= 10 ? "%{text}" : "", textfont: { size: 10 },
    customdata: rows.map((from) => columns.map((to) => plain(`${from} to ${to}`))),
    hovertemplate: "%{customdata}<br>%{text}<extra></extra>",
    ...style,
  });
  // Routes differ in speed when all is well, so only a failure is red.
  const traces = [trace(layer(false), { colorscale: [[0, "#f4f6f9"], [1, "#7fa9dc"]], showscale: columns.length > 10, colorbar: { thickness: 8, outlinewidth: 0 } })];
  if (cells.some((cell) => cell[3])) traces.push(trace(layer(true), { colorscale: [[0, colours.fail], [1, colours.fail]] }));
  chart(place, traces, {
    height: Math.min(620, 110 + (rows.length > 10 ? 15 : 26) * rows.length),
    xaxis: axis(columns, "to"),
    yaxis: { ...axis(rows, "from"), autorange: "reversed" },
  });
}

function matricesInHosts() {
  const ends = ["dst_gpu", "src_gpu", "src_numa", "dst_numa", "numa_node"];
  const startOf = ({ from, params }) => (from === "cpu" && "src_numa" in params ? `node ${params.src_numa}` : from);
  const endOf = ({ from, params }) => ("dst_gpu" in params
    ? `${from.split(":")[0]}:${params.dst_gpu}`
    : `node ${params.dst_numa ?? params.numa_node ?? ""}`);
  const tests = data.tests.filter((test) => test.from && "direction" in test.params && ends.some((key) => key in test.params));
  const groups = groupsOf(tests, (test) => JSON.stringify([test.workload, test.model, test.backend, withoutKeys(test.params, ...ends)]));
  const matrixOf = (own, whose, cellOf, weight) => ({
    title: `${own[0].workload} ${own[0].params.direction}, ${own[0].unit}`,
    detail: [whose, own[0].model, paramsText(withoutKeys(own[0].params, ...ends, "direction", "passes"))].filter(Boolean).join(" \u00b7 "),
    cells: own.filter(cellOf).map((test) => [startOf(test), endOf(test), ...cellOf(test)]),
    weight: own.some((test) => cellOf(test)?.[1]) ? weight : 3 - ("dst_gpu" in own[0].params),
  });
  // A dot is a rate, a host, a device and whether it is slow.
  const ofHost = (own, host) => matrixOf(own, hosts[host].name, (test) => {
    const dot = test.dots.find((any) => any[1] === host);
    return dot && [dot[0], dot[3] === 1];
  }, 1);
  return [...groups.values()].filter((own) => own.length > 1).flatMap((own) => {
    if (hosts.length === 1) return [matrixOf(own, "", (test) => [test.min, test.slow > 0], 0)];
    const slowHosts = new Set(own.flatMap((test) => test.dots.filter((dot) => dot[3]).map((dot) => dot[1])));
    return [matrixOf(own, "each link's median over the hosts", (test) => [test.median, 2 * test.slow > test.devices], 0),
      ...[...slowHosts].sort((one, other) => one - other).slice(0, 8).map((host) => ofHost(own, host))];
  }).sort((one, other) => one.weight - other.weight);
}

function showLinks() {
  const between = data.links.map(({ title, cells, is_whole: isWhole }) => ({
    title: `${title}, GB/s`,
    detail: `between ${isWhole ? "hosts" : "the worst hosts"}, each pair's slowest GPU`,
    cells: cells.map(([from, to, ...rest]) => [hosts[from].name, hosts[to].name, ...rest]),
  }));
  const items = [...between, ...matricesInHosts()];
  if (items.length === 0) return;
  gallery(section("links", "Links", "Darker is faster, and red has failed. A bad end shows as a row and a column, and a bad link as one cell."), items, 3, drawMatrix);
}
