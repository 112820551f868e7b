#include "cli/commands/doctor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "cli/terminal/brief.hpp"
#include "cli/terminal/terminal.hpp"
#include "judge/judge.hpp"
#include "plan/files/suite.hpp"
#include "plan/planner.hpp"
#include "plan/settings.hpp"
#include "platform/files.hpp"
#include "platform/silenced_output.hpp"
#include "run/supervisor/supervisor.hpp"
#include "sensors/gpu_diagnosis.hpp"
#include "sensors/inventory.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

struct EvidenceKeeper : Listener {
  explicit EvidenceKeeper(Plan plan) : evidence{.plan = std::move(plan)} {}
  void window_closed(const SensorWindow& window) override { evidence.add(window); }
  void host_changed(const HostWindow& window) override { evidence.host_windows.push_back(window); }
  void case_ended(const Record& record) override { evidence.add(record); }

  Evidence evidence;
};

std::string findings_text(const GpuInventory& inventory) {
  const GpuHardware& hardware = inventory.hardware;
  const VendorTraits& tested = traits_of(inventory.kind());
  std::string text;
  for (const VendorTraits& vendor : gpu_vendors()) {
    if (const std::size_t count = hardware.count(vendor.kind);
        count > 0 || vendor.kind == tested.kind)
      text += fmt::format("{} GPUs on the PCI bus: {}\n", vendor.maker, count);
  }
  for (const auto& [name, value] : hardware.visibility)
    text += fmt::format("{}: '{}'\n", name, printable(value));
  for (const auto& [lead, version] : {std::pair{"Built for", inventory.report.built_for},
                                      {"The driver supports", inventory.report.driver_supports}}) {
    if (version > 0)
      text += fmt::format("{} {} {}\n", lead, tested.runtime, runtime_version_text(version));
  }
  for (const Notice& absent : inventory.absent)
    text += wrap(fmt::format("GPU {}: ", absent.absent_gpu.value_or(DeviceId{}).pci_address),
                 absent.text);
  for (const std::string& ignored : inventory.ignored) text += wrap("Ignored: ", ignored);
  return text;
}

bool is_diagnostic(const CaseResult& record) { return record.params.has("operation"); }

/// Why LibTorch did not start on the device, which stops every diagnostic alike; else empty.
std::string libtorch_obstacle(const std::string& device, std::span<const CaseResult> results) {
  std::set<std::string> reasons;
  for (const CaseResult& record : results) {
    if (record.device != device || !is_diagnostic(record)) continue;
    if (verdict_of(record.outcome) != Verdict::inconclusive) return "";
    reasons.insert(record.reason);
  }
  return reasons.size() == 1 ? *reasons.begin() : "";
}

std::string diagnostics_text(const DeviceInfo& device, std::span<const CaseResult> results) {
  std::string text;
  std::size_t tried = 0;
  std::size_t right = 0;
  for (const CaseResult& record : results) {
    if (record.device != device.name || !is_diagnostic(record)) continue;
    const bool works = record.outcome == Outcome::passed;
    ++tried;
    right += works ? 1 : 0;
    text += wrap(
        fmt::format("    {:<21}{:<13}", record.label, works ? "right" : name_of(record.outcome)),
        works ? fmt::format("relative error {:.1e}", record.details.real("output_error"))
              : record.reason);
  }
  if (const std::string obstacle = libtorch_obstacle(device.name, results); !obstacle.empty())
    text = wrap("    none ran: ", obstacle);
  return tried == 0 ? "" : fmt::format("  precision diagnostics: {}/{}\n{}", right, tried, text);
}

std::string device_text(const DeviceInfo& device, std::span<const CaseResult> results,
                        Style style) {
  std::string text = '\n' + in_tone(device.name + ": " + device.model, Tone::heading, style) + '\n';
  // The stored names of links are NVIDIA's for every maker.
  const std::string links = lower_case(traits_of(device.id().kind).interconnect);
  if (!device.identity.empty())
    text += wrap("  ", replace_all(to_text(device.identity), "nvlink", links));
  std::vector<std::string> said;
  const auto say_once = [&](const std::string& lead, const std::string& what) {
    if (std::ranges::count(said, what) == 0) text += wrap(lead, said.emplace_back(what));
  };
  for (const CaseResult& record : results) {
    if (record.device != device.name || is_diagnostic(record)) continue;
    const bool works = record.outcome == Outcome::passed;
    say_once(
        fmt::format("  {:<9}{:<13}", record.workload, works ? "works" : name_of(record.outcome)),
        works ? record.implementation : record.reason);
  }
  text += diagnostics_text(device, results);
  for (const CaseResult& record : results) {
    for (const std::string& warning : record.warnings) {
      if (record.device == device.name) say_once("  warning: ", warning);
    }
  }
  return text;
}

/// The cause has the first line, and each numbered step another. A script may read those lines, so
/// they are wrapped only on a terminal.
std::string problem_text(const std::string& problem, Style style) {
  const std::vector<std::string> lines = split(problem, '\n');
  if (style.columns == 0) {
    std::string text = "\n";
    for (const std::string& line : lines) text += printable(line) + '\n';
    return text;
  }
  constexpr std::size_t number_width = 3;
  std::string text = '\n' + wrap("", lines.front());
  for (const std::string& step : std::span(lines).subspan(1))
    text += wrap(step.substr(0, number_width), step.substr(std::min(number_width, step.size())));
  return text;
}

}  // namespace

int run_doctor(const GivenOptions& flags) {
  Request request{.command = Command::run,
                  .command_line = "hotsoak doctor",
                  .suite = read_profile("doctor"),
                  .flags = flags};
  std::optional<SilencedOutput> silence;
  if (settings_of(request).flag("brief")) silence.emplace();
  const GpuInventory inventory = take_gpu_inventory(settings_of(request));
  write_standard_output(findings_text(inventory));

  request.flags["device"] = {.values = {!inventory.problem ? "gpu,cpu" : "cpu"},
                             .origin = "doctor"};
  // A CPU emulates half precision for seconds, and says nothing of a GPU's.
  for (Entry& entry : request.suite.entries) {
    if (inventory.hardware.has_any() && !entry.workload->backend.empty())
      entry.options["only"] = {.values = {"gpu"}, .origin = "doctor"};
  }
  const Plan plan =
      make_plan(request, select_devices(request, [&] { return GpuInventory(inventory); }));
  EvidenceKeeper keeper(plan);
  SignalQueue interrupts(interrupt_signals());
  if (const auto signal = supervise(plan, take_inventory(SystemFiles(), Topology(), plan.devices),
                                    interrupts, keeper))
    return exit_code::signal_base + *signal;

  keeper.evidence.finished = true;
  const Judgement judgement = judge(keeper.evidence, plan.policy);
  // The models are optional, so a LibTorch that is absent or of the wrong kind is said and no more.
  const auto is_optional = [&](std::size_t id) {
    const CaseResult& result = judgement.results[id];
    // `check` leaves out what a device cannot do at all.
    if (result.outcome == Outcome::unsupported &&
        !obstacle_to(find_workload(result.workload), result.params, plan.device(result.device))
             .empty())
      return true;
    return is_diagnostic(result) && (result.outcome == Outcome::unsupported ||
                                     !libtorch_obstacle(result.device, judgement.results).empty());
  };
  std::vector<Finding> findings = judgement.findings;
  std::erase_if(findings, [&](const Finding& finding) {
    return finding.severity == Severity::unknown && std::ranges::all_of(finding.cases, is_optional);
  });
  const Style style = Style::of(stdout);
  for (const DeviceInfo& device : plan.devices)
    write_standard_output(device_text(device, judgement.results, style));
  if (inventory.problem) {
    write_standard_output(problem_text(inventory.problem->text, style));
    const Evidence without_gpus{.plan = plan_without_cases(request, inventory.problem->text),
                                .finished = true};
    findings.push_back(judge(without_gpus, plan.policy).findings.front());
  }
  if (silence) {
    silence.reset();
    write_standard_output(
        brief_line(findings, counted(plan.devices.size(), "device") + " can be tested"));
  }
  return exit_code_of(verdict_of(findings));
}

}  // namespace hotsoak
