#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "results/write/result_file.hpp"

namespace hotsoak {

/// The settings that name a file of results.
inline constexpr std::array result_file_settings{"json", "csv", "prometheus", "junit"};

/// The files of `--json`, `--csv`, `--prometheus` and `--junit`, kept up to date through a run.
class LiveOutputs {
 public:
  /// Writes them at once. That proves that they can be written, and leaves no earlier run's pass in
  /// them. Throws InputError.
  explicit LiveOutputs(const RunResult& result);

  void note_change() { is_behind_ = !files_.empty(); }
  /// After every change, unless a vast sweep would then spend its time rewriting them.
  [[nodiscard]] bool is_due() const;
  /// Calls `judged` for the result. Returns what went wrong. Each file is written whole, so the
  /// next update fixes it.
  std::vector<std::string> update(const std::function<const RunResult&()>& judged);

 private:
  std::vector<ResultFile> files_;
  bool has_few_cases_;
  bool is_behind_ = false;
  Stopwatch since_update_;
  Seconds update_time_{};
};

}  // namespace hotsoak
