// The data, and the parts that every section is made of. Text from results only ever becomes text
// nodes, or goes through `plain` into a chart.

const data = JSON.parse(document.getElementById("data").textContent);

const colours = { usual: "#5b8cc9", ink: "#1c2430", line: "#e6eaf0", fail: "#bd2130" };
const inOrder = new Intl.Collator("en", { numeric: true }).compare;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter((child) => child !== null && child !== false && child !== ""));
  return made;
}

const faint = (...children) => element("p", { className: "faint" }, ...children);
const toned = (tone, text) => element("b", { className: tone }, text);
const whole = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (value) => `${value}%`;
const minute = (time) => time.slice(0, 16).replace("T", " ");
const figure = (value) =>
  value.toLocaleString("en", Math.abs(value) >= 1000
    ? { maximumFractionDigits: 0 }
    : { minimumSignificantDigits: 4, maximumSignificantDigits: 4 });

/** Plotly reads tags in its labels. */
const plain = (text) => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const clipped = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}\u2026` : text);

function groupsOf(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

function section(id, title, explanation) {
  document.querySelector("nav").append(element("a", { href: `#${id}` }, title));
  const made = element("section", { id }, element("h2", {}, title), explanation ? faint(explanation) : null);
  document.querySelector("main").append(made);
  return made;
}

/** `options` are pairs of a value and its text. */
function chooser(label, options, onChange) {
  const select = element("select", { onchange: onChange });
  const offer = (pairs) =>
    select.replaceChildren(...pairs.map(([value, text]) => element("option", { value }, text)));
  offer(options);
  return { select, offer, label: element("label", {}, `${label} `, select) };
}

/** Returns controls that call `show` with one page of the items which hold every typed word. */
function pager(itemsNow, textOf, size, show) {
  let start = 0;
  const turn = (to) => () => { start = to(); refresh(); };
  const filter = element("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter", oninput: turn(() => 0) });
  const back = element("button", { onclick: turn(() => start - size) }, "Previous");
  const forth = element("button", { onclick: turn(() => start + size) }, "Next");
  const place = element("span", { className: "faint" });
  function refresh() {
    const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    const items = itemsNow().filter((item) => {
      const text = words.length ? textOf(item).toLowerCase() : "";
      return words.every((word) => text.includes(word));
    });
    const end = Math.min(start + size, items.length);
    back.disabled = start === 0;
    forth.disabled = end === items.length;
    back.hidden = forth.hidden = items.length <= size;
    place.textContent = items.length ? `${whole(start + 1)} to ${whole(end)} of ${whole(items.length)}` : "nothing matches";
    show(items.slice(start, end));
  }
  const controls = element("div", { className: "controls" }, filter, back, forth, place);
  return { controls, refresh, restart: turn(() => 0) };
}

/**
 * Sortable and filterable. A column has a `title` and a row's `value`, and may have `show` for the
 * value, `cell` for the row, and a `style`. One with no value in any row is left out.
 */
function table(parent, allColumns, rows, size = 15) {
  const isKnown = (value) => value !== null && value !== undefined && value !== "";
  const columns = allColumns.filter((column) => rows.some((row) => isKnown(column.value(row))));
  const body = element("tbody");
  let sorted = rows;
  const contentOf = (column, row) => {
    const value = column.value(row);
    if (!isKnown(value)) return "";
    return column.cell ? column.cell(row) : (column.show ?? String)(value);
  };
  const fill = (shown) => body.replaceChildren(...shown.map((row) => element("tr", {},
    columns.map((column) => element("td", { className: column.style ?? "" }, contentOf(column, row))))));
  const pages = pager(() => sorted, (row) => columns.map((column) => column.value(row) ?? "").join(" "), size, fill);
  function sortBy(column, heading) {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of headings) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    sorted = [...rows].sort((first, second) => {
      const [one, other] = [column.value(first), column.value(second)];
      if (!isKnown(one) || !isKnown(other)) return isKnown(other) - isKnown(one);
      return sign * (typeof one === "number" ? one - other : inOrder(one, other));
    });
    pages.restart();
  }
  const headings = columns.map((column) => {
    const heading = element("th", { className: column.style ?? "" },
      element("button", { onclick: () => sortBy(column, heading) }, column.title));
    return heading;
  });
  // Paper has no button for the next page.
  addEventListener("beforeprint", () => fill(sorted.slice(0, 10000)));
  addEventListener("afterprint", pages.refresh);
  if (rows.length > 5) parent.append(pages.controls);
  parent.append(element("div", { className: "scroll" },
    element("table", {}, element("thead", {}, element("tr", {}, headings)), body)));
  pages.refresh();
}

/** `place` must be in the page already, since its width is measured. */
function chart(place, traces, { xaxis, yaxis, ...layout }) {
  const axis = { automargin: true, gridcolor: colours.line, zeroline: false, ticklabelstandoff: 4, exponentformat: "SI" };
  place.style.height = `${layout.height}px`;
  Plotly.newPlot(place, traces, {
    margin: { l: 8, r: 12, t: 8, b: 8 },
    font: { family: "system-ui, sans-serif", size: 12, color: colours.ink },
    showlegend: false,
    hovermode: "closest",
    xaxis: { ...axis, ...xaxis },
    yaxis: { ...axis, ...yaxis },
    ...layout,
  }, { responsive: true, displayModeBar: false });
}

const axisTitle = (text) => ({ text: plain(text), standoff: 6 });

function clearCharts(parent) {
  for (const old of parent.querySelectorAll(".js-plotly-plot")) Plotly.purge(old);
  parent.replaceChildren();
}

/** Adds a captioned place for a chart, and returns it. */
function captioned(parent, title, detail) {
  const place = element("div");
  parent.append(element("figure", {}, element("figcaption", {}, element("h3", {}, title), faint(detail)), place));
  return place;
}

/** Small charts, a page at a time. Each item has a `title` and a `detail`. */
function gallery(parent, items, size, draw, control) {
  const grid = element("div", { className: "grid" });
  const pages = pager(() => items, (item) => `${item.title} ${item.detail}`, size, (shown) => {
    clearCharts(grid);
    const places = shown.map((item) => captioned(grid, item.title, item.detail));
    shown.forEach((item, at) => draw(places[at], item));
  });
  if (items.length > size || control) parent.append(pages.controls);
  if (control) pages.controls.append(control);
  parent.append(grid);
  pages.refresh();
  return pages;
}
