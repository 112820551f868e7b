#pragma once

#include "compat/torch_hammer/log.hpp"

namespace hotsoak::compat::hammer {

struct Iteration {
  /// Counted from 0.
  std::size_t number = 0;
  std::string timestamp{};
  double performance = 0;
  Fields telemetry{};
};

/// A case's final Record in torch-hammer's terms.
struct Result {
  CaseResult record;
  Wording wording{};
  /// In the wording's unit; nothing unless the work ran to its end and was right.
  std::optional<Summary> figures{};
  /// Of the baseline, in percent.
  std::optional<double> efficiency{};
  bool is_inefficient = false;
  std::vector<Iteration> iterations{};

  [[nodiscard]] bool passed() const { return record.outcome == Outcome::passed; }
};

/// All that the outputs are made of.
struct Results {
  const Translation* translation;
  /// By case.
  std::map<std::size_t, Result> cases{};
  /// By device.
  std::map<std::string, Reading> latest_readings{};
  std::map<std::string, Telemetry> whole_run{};
  /// Nothing until the run is over.
  std::optional<Verdict> verdict{};
  std::vector<Finding> findings{};

  [[nodiscard]] const Plan& plan() const { return translation->plan; }
  [[nodiscard]] const DeviceInfo& device_of(const Result& result) const {
    return plan().device(result.record.device);
  }
};

Result result_of(const Translation& translation, CaseResult record);

/// Its Performance line, its warnings, and why it failed.
void log_result(const Results& results, const Result& result, Log& log);

/// MULTI-GPU SUMMARY and BENCHMARK SUMMARY.
void log_summary(const Results& results, Log& log);

std::string compact_header(const Translation& translation);
/// Empty for a result with no figures.
std::string compact_row(const Translation& translation, const Result& result);
std::string compact_csv(const Results& results);
std::string summary_csv(const Results& results);
std::string json_document(const Results& results, const Fields& libraries);

}  // namespace hotsoak::compat::hammer
