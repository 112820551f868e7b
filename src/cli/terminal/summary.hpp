#pragma once

#include <string>

#include "cli/terminal/terminal.hpp"
#include "results/write/writers.hpp"

/// Plans and results as people read them.
namespace hotsoak {

/// `cpu gemm fp32 1x2048x2048x2048`, of a Case or a Record.
template <class CaseOrRecord>
std::string title_of(const CaseOrRecord& item) {
  const std::string type = item.params.text_or_empty("dtype");
  return item.device + ' ' + item.workload + ' ' + (type.empty() ? "" : type + ' ') + item.label +
         (item.repeat > 1 ? " (repeat " + std::to_string(item.repeat) + ')' : "");
}

/// `verified, 312.4 GFLOP/s`, or the outcome and its reason. It does not say `passed`, since the
/// speed cannot be judged until the device's siblings have reported.
std::string outcome_text(const CaseResult& record);

/// The devices, the table, whatever needs saying, and last the verdict.
std::string summary_text(const RunResult& result, Style style);

/// What `--quiet` shows: the verdict, with its reasons and what to do.
std::string quiet_text(const RunResult& result, Style style);

/// What `--dry-run` shows. `findings` are those from before any load.
std::string plan_text(const Plan& plan, Style style, std::span<const Finding> findings = {});

}  // namespace hotsoak
