#include "run/recorder/health_record.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/output_errors.hpp"
#include "base/text.hpp"
#include "judge/judge.hpp"
#include "platform/files.hpp"
#include "platform/system_files.hpp"
#include "results/read/collector.hpp"
#include "results/write/journal.hpp"
#include "results/write/prometheus_writer.hpp"
#include "run/recorder/live_outputs.hpp"

namespace hotsoak {
namespace {

/// The GPUs and the findings. Counts and temperatures change at every check, so they are no part of
/// it.
std::string fingerprint_of(const RunResult& result) {
  std::set<std::string> lines;
  for (const DeviceInfo& gpu : result.evidence.plan.devices) {
    if (gpu.is_gpu())
      lines.insert(printable(fmt::format("{} {};", gpu.id().serial, gpu.id().uuid)));
  }
  for (const Finding& finding : result.judgement.findings)
    lines.insert(printable(fmt::format("{} {} {} {} {};", finding.code, name_of(finding.severity),
                                       name_of(finding.action), name_of(finding.subject),
                                       finding.subject.serial)));
  std::string text;
  for (const std::string& line : lines) text += '\n' + line;
  return text;
}

/// A report takes a repair, or a later run without the fault, to have changed the findings.
bool is_overtaken(const std::filesystem::path& journal, const RunResult& result) {
  std::error_code error;
  const auto written = std::filesystem::last_write_time(journal, error);
  if (error) return true;
  const std::string host = as_in_file_name(result.evidence.plan.host);
  return std::ranges::any_of(
      std::filesystem::directory_iterator(journal.parent_path(), error), [&](const auto& file) {
        const std::string name = file.path().filename();
        return name.starts_with(host) && fleet::host_in_file_name(name) == host &&
               (is_name_of_repair(name) || result.judgement.verdict != Verdict::pass) &&
               file.last_write_time(error) > written;
      });
}

/// A hidden file beside the journals names the last one, and has its findings.
void keep_journal(RunResult& result) {
  const Plan& plan = result.evidence.plan;
  const std::filesystem::path folder = plan.settings.text("results_dir");
  const std::filesystem::path latest = hidden_file_of(plan.host, folder, "findings");
  const std::string fingerprint = fingerprint_of(result);
  const std::string noted = SystemFiles("/").text(latest).value_or("");
  const std::string name = noted.substr(0, noted.find('\n'));
  if (!name.empty() && noted == name + fingerprint && !is_overtaken(folder / name, result)) {
    result.journal = folder / name;
    return;
  }
  const std::filesystem::path journal = write_journal(folder, result.evidence);
  result.journal = journal;
  replace_file(latest, journal.filename().string() + fingerprint + '\n');
}

/// A check without load cannot show that what failed under load is fixed.
void spare_failed_check(RunResult& result) {
  Plan& plan = result.evidence.plan;
  const std::string place = plan.settings.text_or_empty("prometheus");
  if (place.empty() || is_stream(place) ||
      !holds_failed_check(SystemFiles("/").text(std::filesystem::absolute(place)).value_or("")))
    return;
  plan.settings.erase("prometheus");
  plan.notes.push_back(fmt::format(
      "{} has the metrics of a check that failed, and was left as it is; give health its own file",
      place));
}

}  // namespace

Conclusion record_health(Evidence evidence) {
  Conclusion conclusion{.result = {.evidence = std::move(evidence)}};
  RunResult& result = conclusion.result;
  result.judgement = judge(result.evidence, result.evidence.plan.policy);
  OutputErrors errors;
  errors.attempt([&] { keep_journal(result); });
  spare_failed_check(result);
  errors.attempt([&] { const LiveOutputs outputs(result); });
  conclusion.output_errors = errors.all();
  return conclusion;
}

}  // namespace hotsoak
