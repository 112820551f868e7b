#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "judge/rule.hpp"

/// Decides whether a failed transfer is the fault of one of its ends, or of the link.
namespace hotsoak {

/// Any number that tells one device from the others.
using EndId = std::uint32_t;

struct LinkTest {
  /// Two for a link, and more for a collective.
  std::vector<EndId> ends;
  /// `passed`, or an outcome that fails.
  Outcome outcome = Outcome::passed;
};

/// A fault that a device showed by itself.
struct OwnFault {
  EndId end = 0;
  const Rule* rule = nullptr;
};

struct Blame {
  EndId end = 0;
  /// The ends that it failed with, if that is what gave it away.
  std::vector<EndId> partners{};
  /// Otherwise, the place in `own_faults` of the fault that did.
  std::size_t own_fault = 0;
};

/// For each test, the end to blame. Nothing if the test passed, or if the link itself is to blame.
/// The first choice is an end that failed in the same way by itself. Next comes an end that is
/// common to many failures, and then one with any fault that can cause the failure.
std::vector<std::optional<Blame>> blame_ends(std::span<const LinkTest> tests,
                                             std::span<const OwnFault> own_faults);

}  // namespace hotsoak
