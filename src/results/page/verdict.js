// The verdict, and the hosts that are the reason for it.

const hosts = data.hosts.map(([name, verdict, location, model, gpus, share, heat, remarks, count]) => ({
  name, verdict, location, model, gpus, share, heat, remarkCount: count,
  remarks: remarks.map(([weight, text]) => ({ verdict: weight, text })),
}));

/** The first few, and the rest behind a click. `total` counts those that the page has no room for. */
function remarkList(remarks, total, shown) {
  const list = (some) => element("ul", {}, some.map((remark) =>
    element("li", {}, remark.verdict === "pass" ? toned("warning", "warning: ") : null, remark.text)));
  const absent = total > remarks.length ? faint(`${whole(total - remarks.length)} more are in the JSON report.`) : null;
  if (remarks.length <= shown) return element("div", {}, list(remarks), absent);
  return element("div", {}, list(remarks.slice(0, shown)),
    element("details", {}, element("summary", {}, `${whole(total - shown)} more`), list(remarks.slice(shown)), absent));
}

function showVerdict() {
  const names = [data.system_name, data.job_name, hosts.length === 1 ? hosts[0].name : ""].filter(Boolean);
  document.title = [data.verdict.toUpperCase(), ...names, "hotsoak report"].join(" - ");
  document.querySelector("nav").append(element("b", {}, "hotsoak"), element("a", { href: "#verdict" }, "Verdict"));
  const counts = groupsOf(hosts, (host) => host.verdict);
  const bar = element("div", { className: "share" }, [...counts].map(([verdict, own]) => {
    const part = element("span", { className: verdict, title: `${verdict}: ${own.length}` });
    part.style.flexGrow = own.length;
    return part;
  }));
  const hostList = (verdict, word, list) =>
    list && element("p", { className: "host-list" }, toned(verdict, word), element("code", {}, list));
  const shared = data.remarks.map(([verdict, text]) => ({ verdict, text }));
  const problems = shared.filter((remark) => remark.verdict !== "pass");
  const warnings = shared.filter((remark) => remark.verdict === "pass");
  const absent = data.remark_count - shared.length;
  const listed = (title, tone, remarks, more) =>
    remarks.length ? [element("h3", {}, toned(tone, title)), remarkList(remarks, remarks.length + more, 4)] : [];
  document.querySelector("main").append(element("section", { id: "verdict", className: data.verdict },
    element("h1", {}, data.summary),
    faint([...names, ...(hosts.length === 1 && hosts[0].model ? [hosts[0].model] : []), counted(data.result_count, "result"),
      ...(data.sign_off.period ? [`${data.sign_off.period.map(minute).join(" to ")} UTC`] : []), `hotsoak ${data.version}`].join(" \u00b7 ")),
    hosts.length > 1 ? [bar, hostList("fail", "Failed", data.failed), hostList("inconclusive", "Inconclusive", data.inconclusive)] : [],
    listed("Not tied to one host", problems[0]?.verdict, problems, warnings.length ? 0 : absent),
    listed("Across the fleet", "", warnings, absent),
    data.notes.map((note) => faint(`Note: ${note}.`))));
}

function hostColumns(remarksShown) {
  return [
    { title: "Host", value: (host) => host.name, cell: (host) => element("b", {}, clipped(host.name, 64)) },
    { title: "Verdict", value: (host) => host.verdict, cell: (host) => toned(host.verdict, host.verdict) },
    { title: "Location", value: (host) => host.location },
    {
      title: "Why", style: "prose",
      value: (host) => host.remarks.map((remark) => remark.text).join(" "),
      cell: (host) => remarkList(host.remarks, host.remarkCount, remarksShown),
    },
  ];
}

function showBadHosts() {
  const bad = hosts.filter((host) => host.remarks.length > 0);
  if (bad.length === 0) return;
  if (hosts.length === 1) {
    section("bad", "Findings").append(remarkList(bad[0].remarks, bad[0].remarkCount, 8));
    return;
  }
  table(section("bad", "Bad hosts", "The worst first, and last those that passed with warnings."), hostColumns(2), bad, 8);
}
