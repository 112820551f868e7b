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
  for (const char* form : {"%Y-%m-%dT%TZ", "%Y-%m-%d %T", "%Y-%m-%d %R"}) {
    std::tm parts{};
    if (const char* rest = strptime(text.c_str(), form, &parts); rest != nullptr && *rest == '\0')
      return UtcTime(Seconds(static_cast<double>(timegm(&parts))));
  }
  return std::nullopt;
}

Seconds fraction_of(UtcTime time) { return time - whole_second_of(time); }

}  // namespace hotsoak
