#include "cli/console.hpp"

#include <fmt/format.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>

#include <algorithm>

#include "cli/summary.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "report/files.hpp"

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
    : plan_(&plan), style_(Style::of(stderr)), expected_from_(plan.cases.back().step + 2) {
  for (const Case& planned : plan.cases) {
    expected_from_[planned.step] = std::max(expected_from_[planned.step], expected_time(planned));
  }
  for (std::size_t step = expected_from_.size() - 1; step-- > 0;)
    expected_from_[step] += expected_from_[step + 1];

  if (!plan.settings.has("log_file")) return;
  const std::string& path = plan.settings.text("log_file");
  // Opened first by our own means, for an error that names the cause and the mend.
  const OutputFile proof(path, OutputFile::Mode::append);
  log_ = std::make_shared<spdlog::logger>(
      "hotsoak", std::make_shared<spdlog::sinks::basic_file_sink_st>(path));
  log_->set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %v", spdlog::pattern_time_type::utc);
  log_->flush_on(spdlog::level::info);
  log_->set_error_handler([this](const std::string& error) { log_error_ = error; });
  log_->info("run {}: {}", plan.run_id, printable(plan.command));
}

void Console::case_started(const Case& planned) {
  if (current_ == nullptr || current_->step != planned.step) since_step_.restart();
  current_ = &planned;
}

void Console::sample_taken(const Case& planned, const message::Sample& sample) {
  say(fmt::format("{}: sample {}, {} ms, {} {}, checked", title_of(planned), sample.number,
                  format_figure(sample.time.count() * 1000), format_figure(sample.rate),
                  sample.unit),
      true);
}

void Console::case_advanced(const Record& partial) {
  const Metric* rate = partial.rate();
  if (rate == nullptr) return;
  say(fmt::format("{}: {} {} after {}", title_of(partial), format_figure(rate->summary.median),
                  rate->unit, format_duration(partial.seconds)),
      false);
}

void Console::case_ended(const Record& record) {
  const std::size_t total = plan_->cases.size();
  const std::string count =
      ended_ < total ? fmt::format("{}/{}", ++ended_, total) : "looked slow, again";
  say(fmt::format("[{}] {}: {}", count, title_of(record), outcome_text(record)),
      verdict_of(record.outcome) == Verdict::fail);
}

Seconds Console::time_left() const {
  const std::size_t step = current_->step;
  const Seconds in_step = since_step_.elapsed();
  // The constant keeps the first short steps from swinging the estimate.
  constexpr Seconds damping{3};
  const double pace = (since_start_.elapsed() - in_step + damping) /
                      (expected_from_[0] - expected_from_[step] + damping);
  return std::max(pace * expected_from_[step] - in_step, pace * expected_from_[step + 1]);
}

void Console::tick() {
  constexpr Seconds between_frames{0.2};
  if (!style_.live || current_ == nullptr ||
      (line_shown_ && since_drawn_.elapsed() < between_frames))
    return;
  const Seconds left = std::chrono::ceil<std::chrono::seconds>(time_left());
  const Seconds elapsed = since_start_.elapsed();
  const std::string status =
      fmt::format("{}/{}, {} left: {}", ended_, plan_->cases.size(),
                  format_duration(std::max(left, Seconds(1))), title_of(*current_));
  write_standard_error('\r' + render_progress(elapsed / (elapsed + left), status) + "\033[K");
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
  if (style_.live && !even_if_live) return;
  clear_line();
  write_standard_error(printable(line) + '\n');
}

void Console::clear_line() {
  if (std::exchange(line_shown_, false)) write_standard_error("\r\033[K");
}

}  // namespace hotsoak
