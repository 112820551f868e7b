#include "cli/terminal/console.hpp"

#include <fmt/format.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>

#include <algorithm>

#include "base/text.hpp"
#include "cli/terminal/summary.hpp"
#include "platform/files.hpp"

namespace hotsoak {
namespace {

/// A first guess, which the pace of the run then corrects.
Seconds expected_time(const Case& planned) {
  constexpr Seconds setting_up{0.7};
  constexpr Seconds typical_sample{0.05};
  const StopRule& stop = planned.stop;
  return planned.delay + setting_up +
         (stop.max_samples ? static_cast<double>(*stop.max_samples) * typical_sample
                           : stop.max_time);
}

}  // namespace

Console::Console(const Plan& plan)
    : plan_(&plan),
      is_quiet_(plan.settings.flag("quiet") || plan.settings.flag("brief")),
      style_(Style::of(stderr)),
      expected_from_(plan.cases.empty() ? 1 : plan.cases.back().step + 2) {
  for (const Case& planned : plan.cases) {
    expected_from_[planned.step] = std::max(expected_from_[planned.step], expected_time(planned));
  }
  for (std::size_t step = expected_from_.size() - 1; step-- > 0;)
    expected_from_[step] += expected_from_[step + 1];

  if (plan.settings.has("log_file")) open_log();
}

void Console::run_started(std::span<const Finding> findings) {
  for (const Finding& finding : findings) {
    if (finding.severity == Severity::fault) say("before any load, " + describe(finding), true);
  }
}

void Console::open_log() {
  const std::string& path = plan_->settings.text("log_file");
  // Opened first by our own means, for an error that names the cause and the fix.
  const OutputFile proof(path, OutputFile::Mode::append);
  log_ = std::make_shared<spdlog::logger>(
      "hotsoak", std::make_shared<spdlog::sinks::basic_file_sink_st>(path));
  log_->set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %v", spdlog::pattern_time_type::utc);
  log_->flush_on(spdlog::level::info);
  log_->set_error_handler([this](const std::string& error) { log_error_ = error; });
  log_->info("run {}: {}", plan_->run_id, printable(plan_->command));
}

void Console::case_started(const Case& planned) {
  if (!current_ || current_->step != planned.step) step_start_ = clock_.now();
  current_ = planned;
  latest_figures_.clear();
  phase_.clear();
}

void Console::status_changed(const Case& planned, const message::Heartbeat& doing) {
  if (doing.status.empty() || !current_ || current_->id != planned.id) return;
  latest_figures_ = fmt::format(", {}: {}", doing.step, doing.status);
  constexpr Seconds between_lines{5};
  if (std::exchange(phase_, doing.step) == doing.step && since_status_.elapsed() < between_lines)
    return;
  say(title_of(planned) + latest_figures_, false);
  since_status_.restart();
}

void Console::sample_taken(const Case& planned, const message::Sample& sample) {
  say(fmt::format("{}: sample {}, {} ms, {} {}, checked", title_of(planned), sample.number,
                  format_figure(sample.time.count() * 1000), format_figure(sample.rate),
                  sample.unit),
      true);
}

void Console::case_advanced(const Record& partial, const TimelinePoint& latest) {
  const Metric* rate = partial.rate();
  if (rate == nullptr) return;
  std::string figures = fmt::format("{} {}", format_figure(latest.values.at("rate")), rate->unit);
  for (const auto& [gauge, unit] : {std::pair{"power_w", "W"}, {"temperature_c", "C"}}) {
    if (latest.values.contains(gauge))
      figures += fmt::format(", {:.0f} {}", latest.values.at(gauge), unit);
  }
  say(fmt::format("{}: {} at {}", title_of(partial), figures, format_duration(partial.seconds)),
      false);
  if (current_ && current_->id == partial.case_id) latest_figures_ = ", " + figures;
}

void Console::case_ended(const CaseResult& record) {
  const std::size_t total = plan_->cases.size();
  const std::string count =
      ended_ < total ? fmt::format("{}/{}", ++ended_, total) : "looked slow, again";
  say(fmt::format("[{}] {}: {}", count, title_of(record), outcome_text(record)),
      verdict_of(record.outcome) == Verdict::fail);
}

void Console::output_failed(const std::string& problem) {
  say(fmt::format("warning: {}; the run goes on, and will try again", problem), true);
}

Seconds Console::time_left(std::size_t step) const {
  const Seconds in_step = clock_.now() - step_start_;
  if (plan_->settings.has("total_time"))
    return plan_->settings.duration("total_time") - clock_.now();
  // The constant keeps the first short steps from swinging the estimate.
  constexpr Seconds damping{3};
  const double pace =
      (step_start_ + damping) / (expected_from_[0] - expected_from_[step] + damping);
  return std::max(pace * expected_from_[step] - in_step, pace * expected_from_[step + 1]);
}

void Console::tick() {
  clock_.tick();
  constexpr Seconds between_frames{0.2};
  if (is_quiet_ || !style_.live || !current_ ||
      (line_shown_ && since_drawn_.elapsed() < between_frames))
    return;
  const Seconds left = std::chrono::ceil<std::chrono::seconds>(time_left(current_->step));
  const Seconds elapsed = clock_.now();
  const std::string status = fmt::format("{}/{}, {} left: {}{}", ended_, plan_->cases.size(),
                                         format_duration(std::max(left, Seconds(1))),
                                         title_of(*current_), latest_figures_);
  // Asked each time, since the window can be resized.
  const std::string line = render_progress(elapsed / (elapsed + left), status, Style::of(stderr));
  write_standard_error('\r' + line + "\033[K");
  line_shown_ = true;
  since_drawn_.restart();
}

std::string Console::finish(const std::string& summary) {
  clear_line();
  if (log_) log_->info("result:\n{}", summary);
  return log_error_.empty() ? "" : "cannot write the log: " + log_error_;
}

void Console::say(const std::string& line, bool even_if_live) {
  if (log_) log_->info(printable(line));
  if (is_quiet_ || (style_.live && !even_if_live)) return;
  clear_line();
  write_standard_error(printable(line) + '\n');
}

void Console::clear_line() {
  if (std::exchange(line_shown_, false)) write_standard_error("\r\033[K");
}

}  // namespace hotsoak
