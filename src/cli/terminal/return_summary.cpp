#include "cli/terminal/return_summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "base/text.hpp"
#include "cli/terminal/brief.hpp"
#include "cli/terminal/terminal.hpp"
#include "results/write/bundle.hpp"

namespace hotsoak {
namespace {

std::string fact_line(std::string_view name, const std::string& value) {
  return value.empty() ? "" : wrap(fmt::format("  {:<18}", name), value);
}

std::string counts_text(const std::map<std::string, double>& counts) {
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [name, count] : counts) parts.push_back(fmt::format("{} {:.0f}", name, count));
  return fmt::format("{}", fmt::join(parts, ", "));
}

/// Each fact as the latest run that could read it had it.
std::string identity_text(const fleet::PartHistory& part, std::span<const Evidence> runs) {
  Fields gpu;
  Fields host;
  for (const Evidence& run : runs) {
    if (const DeviceInfo* device = fleet::find_gpu(run.plan, part.subject))
      gpu.merge(device->identity);
    host = run.system.facts;
  }
  const Subject& subject = part.subject;
  std::string text = "The GPU\n" + fact_line("model", subject.model) +
                     fact_line("serial", subject.serial) + fact_line("UUID", subject.uuid);
  for (const auto& [name, key] : {std::pair{"part number", "part_number"},
                                  {"PCI device id", "pci_id"},
                                  {"VBIOS", "vbios"},
                                  {"InfoROM", "inforom"},
                                  {"GSP firmware", "gsp_firmware"},
                                  {"driver", "driver"},
                                  {"retired pages", "retired_pages"}})
    text += fact_line(name, gpu.text_or_empty(key));
  const std::string lifetime = counts_text(counts_in(facts_in<DeviceFacts>(gpu).lifetime));
  std::map<std::string, double> recent;
  for (const fleet::Visit& visit : part.visits) {
    for (const auto& [counter, count] : visit.new_errors) recent[counter] += count;
  }
  text += fact_line("lifetime counters", lifetime.empty() ? "not recorded" : lifetime) +
          fact_line("new in these runs", counts_text(recent)) +
          fact_line("replaced by", part.replaced_by);

  text += "\nIts last host\n" +
          fact_line("place",
                    fmt::format("{}, {} at {}", subject.host, subject.device, subject.pci_address));
  for (const auto& [name, key] : {std::pair{"maker", "vendor"},
                                  {"product", "product"},
                                  {"serial", "serial"},
                                  {"BIOS", "bios_version"},
                                  {"system", "os"},
                                  {"kernel", "kernel"}})
    text += fact_line(name, host.text_or_empty(key));
  return text;
}

/// The latest of each code, so that it fits on a page.
std::string faults_text(const fleet::Fleet& all, const fleet::PartHistory& part) {
  std::map<std::string, std::size_t> counts;
  for (const fleet::Visit& visit : part.visits) {
    for (const Finding& finding : visit.findings) ++counts[finding.code];
  }
  std::string text;
  constexpr std::size_t most = 5;
  std::size_t shown = 0;
  for (const fleet::Visit& visit : std::views::reverse(part.visits)) {
    for (const Finding& fault : visit.findings) {
      if (fault.severity != Severity::fault || !counts.contains(fault.code) || ++shown > most)
        continue;
      const fleet::Run& run = all.runs[visit.run];
      text += wrap("  ", fmt::format("{}, in {} of {}; last at {} UTC in {}", fault.code,
                                     counts.extract(fault.code).mapped(),
                                     counted(part.visits.size(), "run"), minute_text(run.started),
                                     all.hosts[run.host].name)) +
              wrap("    ", fmt::format("{:.300}", case_and_message(fault)));
    }
  }
  for (const fleet::Trend& trend : part.trends) {
    if (trend.kind != fleet::Trend::Kind::keeps_failing) text += wrap("  trend: ", trend.message);
  }
  return "Faults\n" + (text.empty() ? "  none\n" : text);
}

}  // namespace

std::string return_summary(const fleet::Fleet& all, const fleet::PartHistory& part,
                           std::span<const Evidence> runs, std::span<const std::string> commands) {
  std::string text = printable(fmt::format("GPU {}: evidence for a return, by hotsoak {} at {} UTC",
                                           part.name(), HOTSOAK_VERSION, minute_text(utc_now()))) +
                     "\n\n" + identity_text(part, runs) + '\n' + faults_text(all, part);
  if (!commands.empty())
    text += fmt::format("\nTo reproduce them\n  {}\n", fmt::join(commands, "\n  "));
  const bool has_log = std::ranges::any_of(
      runs, [](const Evidence& run) { return run.system.tables.contains("logged_gpu_errors"); });
  return text +
         fmt::format(
             "\nFiles\n"
             "  history.txt       Its rates, temperatures and new errors in each run\n"
             "  kernel.log        {}\n"
             "  journals/         The measurements; 'hotsoak report journals' judges them again\n",
             has_log ? "Its lines from the kernel log, with their times in UTC"
                     : "Empty, since no run could read the kernel log");
}

}  // namespace hotsoak
