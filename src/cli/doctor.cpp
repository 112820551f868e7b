#include "cli/doctor.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/terminal.hpp"
#include "core/text.hpp"
#include "judge/judge.hpp"
#include "report/files.hpp"
#include "runner/planner.hpp"
#include "runner/settings.hpp"
#include "runner/suite.hpp"
#include "supervisor/supervisor.hpp"
#include "system/gpu_diagnosis.hpp"

namespace hotsoak {
namespace {

struct Collector : Listener {
  std::vector<Record> records;

  void case_ended(const Record& record) override { records.push_back(record); }
};

std::string findings_text(const GpuInventory& inventory) {
  const GpuHardware& hardware = inventory.hardware;
  std::string text =
      fmt::format("NVIDIA GPUs on the PCI bus: {}\n", hardware.count(PciGpu::Kind::nvidia));
  if (hardware.visible_devices)
    text += fmt::format("CUDA_VISIBLE_DEVICES: '{}'\n", printable(*hardware.visible_devices));
  if (inventory.report.built_for > 0)
    text += "Built for CUDA " + cuda_version_text(inventory.report.built_for) + '\n';
  if (inventory.report.driver_supports > 0)
    text +=
        "The driver supports CUDA " + cuda_version_text(inventory.report.driver_supports) + '\n';
  for (const std::string& ignored : inventory.ignored) text += wrap("Ignored: ", ignored);
  return text;
}

std::string device_text(const DeviceInfo& device, std::span<const Record> results, Style style) {
  std::string text = '\n' + in_tone(device.name + ": " + device.model, Tone::heading, style) + '\n';
  if (!device.identity.empty()) text += wrap("  ", to_text(device.identity));
  std::vector<std::string> said;
  const auto say_once = [&](const std::string& lead, const std::string& what) {
    if (std::ranges::count(said, what) == 0) text += wrap(lead, said.emplace_back(what));
  };
  for (const Record& record : results) {
    if (record.device != device.name) continue;
    const bool works = record.outcome == Outcome::passed;
    say_once(
        fmt::format("  {:<9}{:<13}", record.workload, works ? "works" : name_of(record.outcome)),
        works ? record.implementation : record.reason);
  }
  for (const Record& record : results) {
    for (const std::string& warning : record.warnings) {
      if (record.device == device.name) say_once("  warning: ", warning);
    }
  }
  return text;
}

}  // namespace

int run_doctor(const GivenOptions& flags) {
  Request request{.command = Command::run,
                  .command_line = "hotsoak doctor",
                  .suite = read_profile("doctor"),
                  .flags = flags};
  const GpuInventory inventory =
      take_gpu_inventory(case_template(request, request.suite.entries.front()).timeout);
  write_standard_output(findings_text(inventory));

  request.flags["device"] = {.values = {inventory.problem.empty() ? "gpu,cpu" : "cpu"},
                             .origin = "doctor"};
  const Plan plan =
      make_plan(request, select_devices(request, [&] { return GpuInventory(inventory); }));
  Collector collector;
  SignalQueue interrupts(interrupt_signals());
  if (const auto signal = supervise(plan, interrupts, collector))
    return exit_code::signal_base + *signal;

  const Judgement judgement = judge(plan, collector.records);
  const Style style = Style::of(stdout);
  for (const DeviceInfo& device : plan.devices)
    write_standard_output(device_text(device, judgement.results, style));
  if (inventory.problem.empty()) return exit_code_of(judgement.verdict);
  std::string problem = "\n";
  for (const std::string& line : split(inventory.problem, '\n')) problem += printable(line) + '\n';
  write_standard_output(problem);
  return exit_code_of(std::max(judgement.verdict, Verdict::inconclusive));
}

}  // namespace hotsoak
