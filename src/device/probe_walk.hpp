#pragma once

#include <cstdint>

#include "device/portable.hpp"

/// The places that a problem::Probe visits, for every back end and for its check.
namespace hotsoak {

struct ProbeWalk {
  std::uint64_t words;
  std::uint64_t place;
  /// Depends on every value and on their order.
  std::uint64_t trail = 0;

  /// Goes on from the value that the place holds, so that no read can start before the last ends.
  HOTSOAK_PORTABLE void step(std::uint64_t value) {
    trail = (trail * 3) + value;
    place = trail % words;
  }
};

}  // namespace hotsoak
