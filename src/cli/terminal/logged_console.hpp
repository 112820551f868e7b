#pragma once

#include "cli/terminal/console.hpp"
#include "cli/terminal/syslog.hpp"

namespace hotsoak {

/// The Console of `check` and `run`, which also tells the system log if asked to.
class LoggedConsole : public Console {
 public:
  /// Throws InputError if a log cannot be opened.
  LoggedConsole(const Plan& plan, OutputErrors& errors);

  void run_started(std::span<const Finding> findings) override;
  void results_settled(std::span<const CaseResult> results) override;

  void log_end(const Judgement& judgement);

 private:
  void log_result(const CaseResult& record);

  const Plan* plan_;
  Syslog syslog_;
};

}  // namespace hotsoak
