#include "run/recorder/health_record.hpp"

#include <fmt/format.h>

#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "judge/judge.hpp"
#include "platform/files.hpp"
#include "platform/system_files.hpp"
#include "results/write/journal.hpp"
#include "results/write/prometheus_writer.hpp"
#include "run/recorder/live_outputs.hpp"

namespace hotsoak {
namespace {

/// Counts and temperatures change at every check, so they are no part of it.
std::string fingerprint_of(std::span<const Finding> findings) {
  std::set<std::string> lines;
  for (const Finding& finding : findings)
    lines.insert(printable(fmt::format("{} {} {} {} {};", finding.code, name_of(finding.severity),
                                       name_of(finding.action), name_of(finding.subject),
                                       finding.subject.serial)));
  std::string text;
  for (const std::string& line : lines) text += '\n' + line;
  return text;
}

/// A hidden file beside the journals names the last one, and has its findings.
void keep_journal(RunResult& result) {
  const Plan& plan = result.evidence.plan;
  const std::filesystem::path folder = plan.settings.text("results_dir");
  const std::filesystem::path latest =
      std::filesystem::absolute(folder) /
      fmt::format(".{}.findings", replace_all(plan.host, "/", "_"));
  const std::string fingerprint = fingerprint_of(result.judgement.findings);
  const std::string noted = SystemFiles("/").text(latest).value_or("");
  const std::string name = noted.substr(0, noted.find('\n'));
  if (std::error_code ignored;
      noted == name + fingerprint && std::filesystem::is_regular_file(folder / name, ignored)) {
    result.journal = folder / name;
    return;
  }
  const std::filesystem::path journal = write_journal(folder, result.evidence);
  result.journal = journal;
  replace_file(latest, journal.filename().string() + fingerprint + '\n');
}

/// A check without load cannot show that what failed under load is mended.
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
  const auto attempt = [&](const auto& write) {
    try {
      write();
    } catch (const InputError& error) {
      conclusion.output_errors.emplace_back(error.what());
    }
  };
  attempt([&] { keep_journal(result); });
  spare_failed_check(result);
  attempt([&] { const LiveOutputs outputs(result); });
  return conclusion;
}

}  // namespace hotsoak
