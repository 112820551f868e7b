#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "base/units.hpp"

namespace hotsoak {

using UtcTime = std::chrono::sys_time<Seconds>;

UtcTime utc_now();

/// `2026-03-01T14:05:09Z`, without the fraction of its second.
std::string utc_text(UtcTime time);

/// `2026-03-01 14:05`, for tables and sentences.
std::string minute_text(UtcTime time);

/// Takes `2026-03-01T14:05:09Z`, or `2026-03-01 14:05` with or without seconds and an offset.
std::optional<UtcTime> parse_utc(const std::string& text);

/// The part of its second that `utc_text` leaves out.
Seconds fraction_of(UtcTime time);

}  // namespace hotsoak
