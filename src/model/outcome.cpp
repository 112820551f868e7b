#include "model/outcome.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/upper_case.hpp"

namespace hotsoak {

std::span<const std::string_view> names_of(Outcome /*any*/) {
  static constexpr std::array<std::string_view, 8> names{
      "passed", "wrong", "slow", "unhealthy", "crashed", "hung", "unsupported", "not_run"};
  return names;
}

std::span<const std::string_view> names_of(Verdict /*any*/) {
  static constexpr std::array<std::string_view, 3> names{"pass", "inconclusive", "fail"};
  return names;
}

Outcome parse_outcome(std::string_view name) {
  if (const auto outcome = find_named<Outcome>(name)) return *outcome;
  throw InputError(fmt::format("unknown outcome '{}'", name));
}

int gravity_of(Outcome outcome) {
  constexpr std::array order{Outcome::wrong, Outcome::unhealthy, Outcome::hung, Outcome::crashed};
  return static_cast<int>(std::ranges::find(order, outcome) - order.begin());
}

std::string heading_of(Verdict verdict) { return upper_case(std::string(name_of(verdict))); }

Verdict verdict_of(Outcome outcome) {
  if (outcome == Outcome::passed) return Verdict::pass;
  if (outcome == Outcome::unsupported || outcome == Outcome::not_run) return Verdict::inconclusive;
  return Verdict::fail;
}

int exit_code_of(Verdict verdict) {
  if (verdict == Verdict::pass) return exit_code::pass;
  return verdict == Verdict::fail ? exit_code::fail : exit_code::inconclusive;
}

}  // namespace hotsoak
