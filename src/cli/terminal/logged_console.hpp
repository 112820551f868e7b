#pragma once

#include "cli/terminal/console.hpp"
#include "cli/terminal/syslog.hpp"
#include "run/recorder/final_results.hpp"

namespace hotsoak {

/// The Console of `check` and `run`, which also tells the system log if asked to.
class LoggedConsole : public Console {
 public:
  /// Throws InputError if a log cannot be opened.
  LoggedConsole(const Plan& plan, OutputErrors& errors);

  void case_started(const Case& planned) override;
  void case_ended(const Record& record) override;

  void log_end(const Judgement& judgement);

 private:
  void log_start();
  void log_result(const Record& record);

  const Plan* plan_;
  Syslog syslog_;
  FinalResults results_;
  bool started_ = false;
};

}  // namespace hotsoak
