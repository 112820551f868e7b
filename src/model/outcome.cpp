#include "model/outcome.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"

namespace hotsoak {
namespace {

constexpr std::array<std::string_view, 8> outcome_names{
    "passed", "wrong", "slow", "unhealthy", "crashed", "hung", "unsupported", "not_run"};
constexpr std::array<std::string_view, 3> verdict_names{"pass", "inconclusive", "fail"};

}  // namespace

std::string_view name_of(Outcome outcome) {
  return outcome_names.at(static_cast<std::size_t>(outcome));
}

std::string_view name_of(Verdict verdict) {
  return verdict_names.at(static_cast<std::size_t>(verdict));
}

Outcome parse_outcome(std::string_view name) {
  const auto* found = std::ranges::find(outcome_names, name);
  if (found == outcome_names.end()) throw InputError(fmt::format("unknown outcome '{}'", name));
  return static_cast<Outcome>(found - outcome_names.begin());
}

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
