// Hosts or racks by tests. A cell is a percentage, negated if it is slow; or "F" for another
// failure, "?" for a doubt, "=" for a pass with no reference, and null for no result.

const cellKinds = {
  F: { level: 0, colour: "#5c0a14", word: "failed", mark: "\u2715" },
  slow: { level: 1, colour: "#d6333f", word: "slow" },
  "?": { level: 2, colour: "#9a7bc8", word: "inconclusive", mark: "?" },
  low: { level: 3, colour: "#f6b26b", word: "under 90%" },
  lowish: { level: 4, colour: "#fbe7b4", word: "under 95%" },
  usual: { level: 5, colour: "#cfe5d6", word: "as expected" },
  high: { level: 6, colour: "#9cc3e6", word: "over 105%" },
  "=": { level: 7, colour: "#e8ebf0", word: "passed, speed not judged", mark: "\u2713" },
};

function kindOf(cell) {
  if (typeof cell === "string") return cellKinds[cell];
  if (cell < 0) return cellKinds.slow;
  if (cell < 95) return cell < 90 ? cellKinds.low : cellKinds.lowish;
  return cell > 105 ? cellKinds.high : cellKinds.usual;
}

function worseCell(one, other) {
  if (one === null || other === null) return one ?? other;
  const difference = kindOf(one).level - kindOf(other).level || Math.abs(one) - Math.abs(other);
  return difference > 0 ? other : one;
}

const merged = (name, members) => ({
  name, members,
  cells: data.heat_map.columns.map((title, at) => members.reduce((worst, row) => worseCell(worst, row.cells[at]), null)),
});

function drawHeatMap(place, rows, onPick) {
  const { columns } = data.heat_map;
  const kinds = Object.values(cellKinds);
  const places = (list) => list.map((item, at) => at);
  const describe = (cell) => (typeof cell === "number" ? `${Math.abs(cell)}% of expected` : kindOf(cell).word);
  const perCell = (valueOf) => rows.map((row) => row.cells.map((cell, at) => (cell === null ? null : valueOf(cell, row, at))));
  // Of the titles that must slant to fit.
  const longest = columns.length <= 4 ? 0 : Math.min(36, Math.max(...columns.map((title) => title.length)));
  chart(place, [{
    type: "heatmap", xgap: 1, ygap: 1, showscale: false, hoverongaps: false,
    z: perCell((cell) => kindOf(cell).level), zmin: 0, zmax: kinds.length - 1,
    colorscale: kinds.map((kind) => [kind.level / (kinds.length - 1), kind.colour]),
    text: perCell((cell) => kindOf(cell).mark ?? String(Math.abs(cell))).map((row) => row.map((text) => text ?? "")),
    texttemplate: columns.length <= 36 ? "%{text}" : "", textfont: { size: 10 },
    customdata: perCell((cell, row, at) => `${plain(row.name)}<br>${plain(columns[at])}<br>${describe(cell)}`),
    hovertemplate: "%{customdata}<extra></extra>",
  }], {
    height: 50 + 4.4 * longest + (rows.length > 12 ? 18 : 26) * rows.length,
    margin: { l: 8, r: 8 + 4 * longest, t: 8, b: 8 },
    xaxis: { side: "top", tickangle: longest ? -40 : 0, tickvals: places(columns), ticktext: columns.map((title) => plain(clipped(title, 36))), showgrid: false, fixedrange: true, ticks: "", tickfont: { size: 11 } },
    yaxis: { autorange: "reversed", tickvals: places(rows), ticktext: rows.map((row) => plain(clipped(row.name, 40))), showgrid: false, fixedrange: true, ticks: "", ticklabelstandoff: 6, tickfont: { size: 11 } },
  });
  place.on("plotly_click", (event) => onPick(rows[event.points[0].y]));
}

function showHeatMap() {
  const { cells, devices, columns } = data.heat_map;
  const isOfDevices = devices.length > 0;
  const rows = cells.map((own, at) => ({ cells: own, name: isOfDevices ? devices[at] : hosts[at].name, location: isOfDevices ? "" : hosts[at].location }))
    .filter((row) => !isOfDevices || row.cells.some((cell) => cell !== null));
  if (columns.length === 0 || (isOfDevices && rows.length < 2)) return;
  for (const [at, row] of rows.entries())
    if (!isOfDevices && hosts[at].verdict === "inconclusive" && row.cells.every((cell) => cell === null)) row.cells.fill("?");
  const size = 30;
  const byName = [...rows].sort((one, other) => inOrder(one.name, other.name));
  const views = new Map();
  if (rows.some((row) => row.location)) {
    const racks = [...groupsOf(rows, (row) => row.location || "no location")].map(([name, own]) => merged(name, own));
    views.set("racks, the worst first", racks);
    views.set("racks by name", [...racks].sort((one, other) => inOrder(one.name, other.name)));
  }
  if (!isOfDevices) views.set("hosts, the worst first", rows);
  views.set(isOfDevices ? "devices" : "hosts by name", byName);
  if (rows.length > size) {
    const step = Math.ceil(rows.length / size);
    const blocks = [...groupsOf(byName.entries(), ([at]) => Math.floor(at / step)).values()].map((block) => block.map(([, row]) => row));
    views.set("all hosts, in blocks", blocks.map((own) => merged(`${own[0].name} to ${own.at(-1).name}`, own)));
  }

  const parent = section("heat", "Heat map", `Each cell is the worst of its results, as a percentage of what was expected of it.${
    rows.length > size || views.size > 2 ? " Click a rack or a block for its hosts." : ""}`);
  const place = element("div");
  const view = chooser("Rows", [...views.keys()].map((name) => [name, name]), () => pages.restart());
  function open(row) {
    if (!row.members) return;
    const name = `the hosts of ${row.name}`;
    views.set(name, row.members);
    view.offer([...views.keys()].map((known) => [known, known]));
    view.select.value = name;
    pages.restart();
  }
  const pages = pager(() => views.get(view.select.value), (row) => `${row.name} ${row.location ?? ""}`, size, (shown) => {
    Plotly.purge(place);
    if (shown.length) drawHeatMap(place, shown, open);
  });
  pages.controls.append(view.label);
  const legend = faint(Object.values(cellKinds).flatMap((kind) => {
    const key = element("span", { className: "key" });
    key.style.background = kind.colour;
    return [key, kind.word];
  }));
  if (!isOfDevices) parent.append(pages.controls);
  parent.append(place, legend);
  pages.refresh();
}
