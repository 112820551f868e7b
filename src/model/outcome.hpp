#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/names.hpp"

namespace hotsoak {

enum class Outcome : std::uint8_t {
  passed,
  wrong,
  slow,
  unhealthy,
  crashed,
  hung,
  unsupported,
  not_run
};

/// In rising order of precedence.
enum class Verdict : std::uint8_t { pass, inconclusive, fail };

namespace exit_code {
inline constexpr int pass = 0;
inline constexpr int fail = 1;
inline constexpr int bad_input = 2;
inline constexpr int inconclusive = 3;
inline constexpr int signal_base = 128;
}  // namespace exit_code

std::span<const std::string_view> names_of(Outcome any);
std::span<const std::string_view> names_of(Verdict any);
Outcome parse_outcome(std::string_view name);
/// `PASS`, as a verdict's line starts.
std::string heading_of(Verdict verdict);

Verdict verdict_of(Outcome outcome);
/// Orders the outcomes that fail. Lower is worse.
int gravity_of(Outcome outcome);
int exit_code_of(Verdict verdict);

}  // namespace hotsoak
