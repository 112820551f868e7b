#pragma once

#include <spdlog/fwd.h>

#include <memory>
#include <string>
#include <vector>

#include "base/awake_clock.hpp"
#include "cli/terminal/terminal.hpp"
#include "run/recorder/recorder.hpp"

namespace hotsoak {

/// Shows a run's progress on standard error, live on a terminal and as plain lines elsewhere, and
/// copies the lines to the log file.
class Console : public Observer {
 public:
  /// Throws InputError if the log file cannot be opened.
  explicit Console(const Plan& plan);

  void run_started(std::span<const Finding> findings) override;
  void case_started(const Case& planned) override;
  void status_changed(const Case& planned, const message::Heartbeat& doing) override;
  void sample_taken(const Case& planned, const message::Sample& sample) override;
  void case_advanced(const Record& partial, const TimelinePoint& latest) override;
  void case_ended(const CaseResult& record) override;
  void output_failed(const std::string& problem) override;
  void tick() override;

  /// Clears the live line and logs `summary`. Returns why the log failed, if it did.
  std::string finish(const std::string& summary);

 private:
  void open_log();
  void say(const std::string& line, bool even_if_live);
  void clear_line();
  [[nodiscard]] Seconds time_left(std::size_t step) const;

  const Plan* plan_;
  bool is_quiet_;
  Style style_;
  std::shared_ptr<spdlog::logger> log_;
  std::string log_error_;
  /// For each step, the time that it and the later ones should take. One more, of zero, ends it.
  std::vector<Seconds> expected_from_;
  std::optional<Case> current_;
  std::string latest_figures_;
  std::string phase_;
  std::size_t ended_ = 0;
  bool line_shown_ = false;
  AwakeClock clock_;
  Seconds step_start_{};
  Stopwatch since_drawn_;
  Stopwatch since_status_;
};

}  // namespace hotsoak
