#include "base/utc.hpp"

#include <fmt/chrono.h>

#include <ctime>

namespace hotsoak {
namespace {

std::chrono::sys_seconds whole_second_of(UtcTime time) {
  return std::chrono::floor<std::chrono::seconds>(time);
}

}  // namespace

UtcTime utc_now() { return std::chrono::system_clock::now(); }

std::string utc_text(UtcTime time) { return fmt::format("{:%FT%TZ}", whole_second_of(time)); }

std::string minute_text(UtcTime time) { return fmt::format("{:%F %R}", whole_second_of(time)); }

std::optional<UtcTime> parse_utc(const std::string& text) {
  for (const char* form :
       {"%Y-%m-%dT%T%z", "%Y-%m-%d %T%z", "%Y-%m-%d %R%z", "%Y-%m-%d %T", "%Y-%m-%d %R"}) {
    std::tm parts{};
    const char* rest = strptime(text.c_str(), form, &parts);
    if (rest == nullptr || *rest != '\0') continue;
    // timegm clears the offset.
    const Seconds offset(static_cast<double>(parts.tm_gmtoff));
    return UtcTime(Seconds(static_cast<double>(timegm(&parts))) - offset);
  }
  return std::nullopt;
}

Seconds fraction_of(UtcTime time) { return time - whole_second_of(time); }

}  // namespace hotsoak
