#include "cli/terminal/syslog.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "cli/terminal/ending.hpp"
#include "judge/rules/cases.hpp"
#include "judge/rules/heat.hpp"

namespace hotsoak {
namespace {

/// Keeps visible ASCII and accented Latin letters: other scripts have spaces and line ends of their
/// own, at which a reader might split.
std::string as_one_word(std::string_view text) {
  constexpr std::size_t longest = 200;
  std::string word;
  for (std::size_t i = 0; i < text.size() && word.size() < longest; ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const auto next = static_cast<unsigned char>(i + 1 < text.size() ? text[i + 1] : '\0');
    if (byte >= 0xc3 && byte <= 0xc5 && (next & 0xc0U) == 0x80) {
      word += text.substr(i++, 2);
    } else {
      const bool is_safe = byte > ' ' && byte < 0x7f &&
                           std::string_view("=\"'\\").find(text[i]) == std::string_view::npos;
      word += is_safe ? text[i] : '_';
    }
  }
  return word;
}

LogLevel level_of(const CaseResult& result, bool is_inefficient) {
  if (result.outcome != Outcome::passed)
    return result.has_code(heat_critical.code) ? LogLevel::critical : LogLevel::error;
  // A remark on the options of a case is no reason to alert anyone.
  const bool warns_of_node =
      !result.warnings.empty() && std::ranges::any_of(result.codes, [](const std::string& code) {
        return code != case_warning.code;
      });
  return warns_of_node || is_inefficient ? LogLevel::warning : LogLevel::info;
}

}  // namespace

void require_syslog_for_dmesg(const Fields& settings) {
  if (settings.flag("syslog_dmesg") && !settings.flag("syslog"))
    throw InputError("--syslog-dmesg copies what --syslog sends; give both");
}

std::string syslog_fields(const Columns& columns) {
  std::string fields;
  for (const auto& [key, value] : columns) {
    if (!value.empty()) fields += fmt::format(" {}={}", key, as_one_word(value));
  }
  return fields;
}

Syslog::Syslog(const Plan& plan, OutputErrors& errors)
    : plan_(&plan),
      errors_(&errors),
      to_daemon_(plan.settings.flag("syslog")),
      to_kernel_(plan.settings.flag("syslog_dmesg")) {
  if (to_daemon_) require_system_log(files_);
}

// The tag is `hotsoak`. The torch-hammer command uses `torch-hammer`, with a start and an end for
// each device. On several GPUs, it sends one more of each with the tag `torch-hammer-mgpu`.
void Syslog::send_start(std::string_view tag, std::size_t gpus) {
  send(tag, LogLevel::info, "RUN_START",
       {{"ts", utc_text(utc_now())}, {"host", plan_->host}, {"gpus", std::to_string(gpus)}});
}

void Syslog::send_result(std::string_view tag, const CaseResult& record, Columns columns,
                         bool is_inefficient) {
  const bool passed = record.outcome == Outcome::passed;
  // After the fourteen that every result has.
  constexpr std::ptrdiff_t usual_columns = 14;
  columns.emplace(columns.begin() + usual_columns, "status", passed ? "PASS" : "FAIL");
  columns.emplace_back("injected", record.injected);
  if (!passed) {
    columns.emplace_back("outcome", name_of(record.outcome));
    columns.emplace_back("reason", record.reason);
  }
  columns.emplace_back("codes", fmt::format("{}", fmt::join(record.codes, ",")));
  if (!record.codes.empty()) columns.emplace_back("action", name_of(record.action));
  send(tag, level_of(record, is_inefficient), "BENCH_RESULT", columns);
}

void Syslog::send_end(std::string_view tag, const Judgement& judgement, std::string_view device) {
  std::size_t passed = 0;
  std::size_t failed = 0;
  std::set<std::string> codes;
  Verdict verdict = device.empty() ? judgement.verdict : Verdict::pass;
  for (const CaseResult& result : judgement.results) {
    if (!device.empty() && result.device != device) continue;
    ++(result.outcome == Outcome::passed ? passed : failed);
    codes.insert(result.codes.begin(), result.codes.end());
    verdict = std::max(verdict, verdict_of(result.outcome));
  }
  for (const Finding& finding : judgement.findings) {
    if (device.empty() || finding.subject.device == device) codes.insert(finding.code);
  }
  send(tag, verdict == Verdict::pass ? LogLevel::info : LogLevel::error, "RUN_END",
       {{"ts", utc_text(utc_now())},
        {"passed", std::to_string(passed)},
        {"failed", std::to_string(failed)},
        {"total_elapsed", fmt::format("{:.1f}s", since_start_.elapsed().count())},
        {"verdict", std::string(name_of(verdict))},
        {"codes", fmt::format("{}", fmt::join(codes, ","))}});
}

void Syslog::send(std::string_view tag, LogLevel level, std::string_view event,
                  const Columns& columns) {
  constexpr int most_failures = 3;
  const std::string line =
      fmt::format("{} run_id={}{}", event, plan_->run_id, syslog_fields(columns));
  if (to_daemon_ && failures_in_a_row_ < most_failures) {
    const bool sent = errors_->attempt([&] { send_to_system_log(files_, tag, level, line); });
    failures_in_a_row_ = sent ? 0 : failures_in_a_row_ + 1;
  }
  try {
    if (to_kernel_) send_to_kernel_log(files_, tag, level, line);
  } catch (const InputError& error) {
    // The daemon still has every line, and one command serves users with and without root.
    complain(fmt::format("warning: {}", error.what()));
    to_kernel_ = false;
  }
}

}  // namespace hotsoak
