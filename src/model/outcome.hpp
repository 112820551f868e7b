#pragma once

#include <cstdint>
#include <string_view>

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

std::string_view name_of(Outcome outcome);
std::string_view name_of(Verdict verdict);
Outcome parse_outcome(std::string_view name);
Verdict verdict_of(Outcome outcome);
int exit_code_of(Verdict verdict);

}  // namespace hotsoak
