#pragma once

#include <span>

#include "base/output_errors.hpp"
#include "cli/terminal/result_columns.hpp"
#include "platform/system_log.hpp"

namespace hotsoak {

/// Throws InputError for `syslog_dmesg` without `syslog`.
void require_syslog_for_dmesg(const Fields& settings);

/// `key=value` for each column that is known. No value can end the line or pass for another field.
std::string syslog_fields(const Columns& columns);

/// A run's start, results and end in the system log. Without `--syslog` it does nothing.
class Syslog {
 public:
  /// Throws InputError if no daemon listens.
  Syslog(const Plan& plan, OutputErrors& errors);

  void send_start(std::string_view tag, std::size_t gpus);
  /// The status and the reason for it follow the `columns`.
  void send_result(std::string_view tag, const CaseResult& record, Columns columns,
                   bool is_inefficient = false);
  /// Of one device, or of the whole run. Whatever did not pass counts as failed.
  void send_end(std::string_view tag, const Judgement& judgement, std::string_view device = {});

 private:
  void send(std::string_view tag, LogLevel level, std::string_view event, const Columns& columns);

  const Plan* plan_;
  OutputErrors* errors_;
  SystemFiles files_;
  bool to_daemon_;
  bool to_kernel_;
  /// Each costs up to a second, so the daemon is given up after a few.
  int failures_in_a_row_ = 0;
  Stopwatch since_start_;
};

}  // namespace hotsoak
