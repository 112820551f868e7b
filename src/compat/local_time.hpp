#pragma once

#include <fmt/chrono.h>

#include <chrono>
#include <ctime>
#include <string>

namespace hotsoak::compat {

/// The local time in `strftime`'s notation, and then `decimals` of its second.
inline std::string local_time(std::string_view form, int decimals = 0) {
  const auto now = std::chrono::system_clock::now();
  const std::time_t whole = std::chrono::system_clock::to_time_t(now);
  std::tm local{};
  localtime_r(&whole, &local);
  const std::string text = fmt::format(fmt::runtime(fmt::format("{{:{}}}", form)), local);
  const std::chrono::nanoseconds fraction = now - std::chrono::system_clock::from_time_t(whole);
  return decimals == 0
             ? text
             : fmt::format("{}.{:.{}}", text, fmt::format("{:09}", fraction.count()), decimals);
}

}  // namespace hotsoak::compat
