#pragma once

#include "compat/torch_hammer/results.hpp"
#include "model/messages.hpp"

/// The lines of the log around the results.
namespace hotsoak::compat::hammer {

/// The devices, the notices, and the sizes of a stress test.
void log_opening(const Translation& translation, Log& log);

void log_dry_run(const Translation& translation, Log& log);

/// `[OK]` only if the whole run `is_clean`, since checks look for that line anywhere.
void log_closing(const Results& results, bool is_clean, Log& log);

/// What one device is doing, or in a verbose run its rows.
class Progress {
 public:
  Progress(const Translation& translation, const DeviceInfo& device, Log& log)
      : translation_(&translation), device_(&device), log_(&log) {}

  void start(const Case& planned, bool is_second_try);
  void add(const Case& planned, std::size_t number, double performance, const Fields& telemetry);

 private:
  void say(std::string_view name, std::string_view text);
  void add_row(const Case& planned, std::size_t number, double performance,
               const Fields& telemetry);

  const Translation* translation_;
  const DeviceInfo* device_;
  Log* log_;
  std::size_t repeat_ = 0;
  std::string_view metric_;
  Stopwatch since_said_;
};

}  // namespace hotsoak::compat::hammer
