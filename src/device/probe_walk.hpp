#pragma once

#include <cstdint>

#include "device/portable.hpp"

/// The sequence of words that a problem::Probe visits. Every back end and the check share it.
namespace hotsoak {

struct ProbeWalk {
  std::uint64_t words;
  std::uint64_t place;
  /// A checksum of every value visited, in order.
  std::uint64_t trail = 0;

  /// Computes the next place from the value just read, so that reads cannot overlap.
  HOTSOAK_PORTABLE void step(std::uint64_t value) {
    trail = (trail * 3) + value;
    place = trail % words;
  }
};

}  // namespace hotsoak
