// The tables.

const numberColumn = (title, value, show = figure) => ({ title, value, show, style: "number" });
const signed = (share) => `${share > 0 ? "+" : ""}${(100 * share).toFixed(1)}%`;

function showChanges() {
  const changes = data.comparison;
  if (!changes) return;
  const moved = changes.rates.filter((rate) => rate.beyond_noise).length;
  const parent = section("changes", "Changes", `Against the older results, ${whole(moved)} of ${counted(changes.rates.length, "rate")} changed beyond noise.`);
  parent.append(element("ul", {}, changes.other_changes.map((text) => element("li", {}, text))));
  if (changes.rates.length) table(parent, [
    { title: "Test", value: (rate) => rate.title, style: "prose" },
    { title: "On", value: (rate) => (rate.model === rate.old_model ? rate.model : `${rate.old_model} to ${rate.model}`), style: "prose" },
    numberColumn("Old", (rate) => rate.old),
    numberColumn("New", (rate) => rate.new),
    { title: "Unit", value: (rate) => rate.unit },
    {
      ...numberColumn("Change", (rate) => rate.change),
      cell: (rate) => (rate.beyond_noise ? toned(rate.change < 0 ? "fail" : "pass", signed(rate.change)) : signed(rate.change)),
    },
    numberColumn("Noise", (rate) => rate.noise, (share) => `\u00b1${(100 * share).toFixed(1)}%`),
    numberColumn("For the price", (rate) => (rate.old_per_price && rate.new_per_price ? rate.new_per_price / rate.old_per_price - 1 : null), signed),
  ], changes.rates, 10);
  if (changes.devices.length) {
    parent.append(element("h3", {}, "Device against device"), faint(`Those of ${counted(changes.device_rates_compared, "rate")} that changed beyond noise.`));
    table(parent, [
      { title: "Device", value: (rate) => `${rate.host} ${rate.device}` },
      { title: "Serial", value: (rate) => rate.serial },
      { title: "Was", value: (rate) => [rate.old_serial, rate.old_host].filter(Boolean).join(" in ") },
      { title: "Test", value: (rate) => rate.title, style: "prose" },
      numberColumn("Old", (rate) => rate.old),
      numberColumn("New", (rate) => rate.new),
      { title: "Unit", value: (rate) => rate.unit },
      numberColumn("Change", (rate) => rate.change, (share) => toned(share < 0 ? "fail" : "pass", signed(share))),
    ], changes.devices, 10);
  }
  if (changes.tests_only_in_old + changes.tests_only_in_new > 0)
    parent.append(faint(`Not compared: ${counted(changes.tests_only_in_old, "test")} only in the old results, and ${changes.tests_only_in_new} only in the new.`));
}

function showTests() {
  if (!data.tests.some((test) => test.devices > 1)) return;
  const cut = data.test_count > data.tests.length ? ` Of ${whole(data.test_count)}, the rest are in the JSON report.` : "";
  table(section("tests", "Tests", `Spread is a standard deviation that outliers do not move.${cut}`), [
    { title: "Test", value: (test) => test.title, style: "prose" },
    { title: "On", value: hardwareOf, style: "prose" },
    numberColumn("Devices", (test) => test.devices, whole),
    numberColumn("Median", (test) => test.median),
    { title: "Unit", value: (test) => test.unit },
    numberColumn("Spread", (test) => test.spread, (share) => percent((100 * share).toFixed(1))),
    numberColumn("Lowest", (test) => test.min),
    numberColumn("Floor", (test) => test.floor),
    numberColumn("Slow", (test) => test.slow || null, (count) => toned("fail", whole(count))),
  ], data.tests, 10);
}

function showHosts() {
  if (hosts.length === 1) return;
  table(section("hosts", "Hosts"), [
    ...hostColumns(0).slice(0, 3),
    { title: "Model", value: (host) => host.model, style: "prose" },
    numberColumn("GPUs", (host) => host.gpus || null, whole),
    numberColumn("Worst of expected", (host) => host.share, percent),
    numberColumn("Hottest, \u00b0C", (host) => host.heat, Math.round),
    numberColumn("Findings", (host) => host.remarkCount || null, whole),
  ], hosts, 10);
}

function showResults() {
  const rows = data.results.map(([host, device, test, rate, unit, share, ofPeak, watts, heat, outcome, verdict, reason]) =>
    ({ host: hosts[host].name, device, test, rate, unit, share, ofPeak, watts, heat, outcome, verdict, reason }));
  if (rows.length === 0) return;
  const isAll = rows.length === data.result_count;
  table(section("results", "Results", isAll ? "" : `Of ${whole(data.result_count)}, ${whole(rows.length)} that did not pass.`), [
    { title: "Host", value: (row) => (hosts.length > 1 ? row.host : null) },
    { title: "Device", value: (row) => row.device },
    { title: "Test", value: (row) => row.test, style: "prose" },
    numberColumn("Rate", (row) => row.rate),
    { title: "Unit", value: (row) => row.unit },
    numberColumn("Of expected", (row) => row.share, percent),
    numberColumn("Of peak", (row) => row.ofPeak, percent),
    numberColumn("W", (row) => row.watts, Math.round),
    numberColumn("\u00b0C", (row) => row.heat, Math.round),
    {
      title: "Outcome", style: "prose", value: (row) => `${row.outcome} ${row.reason}`,
      cell: (row) => element("span", {}, toned(row.verdict, row.outcome), row.reason && ` ${row.reason}`),
    },
  ], rows, hosts.length > 1 ? 10 : 25);
}
