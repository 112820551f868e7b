// What a person signs: each fault with its action, what was repaired when, and which GPUs were tested.

function showFaults() {
  const { faults, fault_count: count } = data.sign_off;
  if (faults.length === 0) return;
  const cut = count > faults.length ? ` Of ${whole(count)}, the rest are in the JSON report.` : "";
  table(section("faults", "Faults", `A fault is closed when its part was replaced or repaired, and what failed has passed since. Times are in UTC.${cut}`), [
    { title: "Host", value: (fault) => fault.host },
    { title: "Part", value: (fault) => fault.part },
    { title: "Serial", value: (fault) => fault.serial },
    { title: "Address", value: (fault) => fault.pci_address },
    { title: "Found", value: (fault) => fault.time, show: minute },
    { title: "Code", value: (fault) => fault.code },
    { title: "Action", value: (fault) => fault.action },
    { title: "Status", value: (fault) => fault.status, cell: (fault) => toned(fault.status === "closed" ? "pass" : fault.verdict, fault.status) },
    {
      title: "What was done", style: "prose", value: (fault) => fault.mending,
      cell: (fault) => `${minute(fault.mended)}, ${fault.mending}; passed ${minute(fault.retested)}`,
    },
  ], faults, 10);
}

function showRepairs() {
  if (data.sign_off.repairs.length === 0) return;
  table(section("repairs", "Repairs"), [
    { title: "Time, UTC", value: (repair) => repair.time, show: minute },
    { title: "Host", value: (repair) => repair.host },
    { title: "Part", value: (repair) => repair.device },
    { title: "Note", value: (repair) => repair.note, style: "prose" },
  ], data.sign_off.repairs, 10);
}

function showGpus() {
  const { gpus, gpu_count: count } = data.sign_off;
  if (gpus.length === 0) return;
  const titles = ["Device", "Model", "Serial or UUID", "Address", "Part number", "Driver", "VBIOS", "Replaced by"];
  table(section("gpus", "GPUs", count > gpus.length ? `Of ${whole(count)}, the rest are in the JSON report.` : ""), [
    { title: "Host", value: (gpu) => hosts[gpu[0]].name },
    ...titles.map((title, at) => ({ title, value: (gpu) => gpu[at + 1] })),
  ], gpus, 10);
}

/** Only on paper. */
function showSignature() {
  document.querySelector("main").append(element("div", { className: "signature" },
    ["Name", "Date", "Signature"].map((word) => element("p", {}, word))));
}
