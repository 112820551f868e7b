#pragma once

#include <cstdint>

#include "device/portable.hpp"

/// Random numbers as pure functions of a seed and a position. Any thread of any device can make any
/// element, and a check can make the inputs again instead of trusting the device's copy.
namespace hotsoak {

/// A bijection that spreads each bit over the whole word (SplitMix64's finaliser).
HOTSOAK_PORTABLE std::uint64_t scramble(std::uint64_t word) {
  word = (word ^ (word >> 30U)) * 0xbf58476d1ce4e5b9ULL;
  word = (word ^ (word >> 27U)) * 0x94d049bb133111ebULL;
  return word ^ (word >> 31U);
}

/// An independent seed for each `stream` of one seed.
HOTSOAK_PORTABLE std::uint64_t derive_seed(std::uint64_t seed, std::uint64_t stream) {
  return scramble(scramble(seed) + stream + 0x9e3779b97f4a7c15ULL);
}

/// An index in two halves, so that a loop over the low one stays in 32-bit lanes.
struct Position {
  std::uint32_t high;
  std::uint32_t low;
};

HOTSOAK_PORTABLE Position position_of(std::uint64_t index) {
  return {.high = static_cast<std::uint32_t>(index >> 32U),
          .low = static_cast<std::uint32_t>(index)};
}

/// The constants are those of Chris Wellons's `lowbias32`. `seed` must come from derive_seed.
HOTSOAK_PORTABLE std::uint32_t random_bits(std::uint64_t seed, Position at) {
  std::uint32_t bits = at.low + static_cast<std::uint32_t>(seed);
  bits = (bits ^ (bits >> 16U)) * 0x7feb352dU;
  bits ^= static_cast<std::uint32_t>(seed >> 32U) + (at.high * 0x9e3779b9U);
  bits = (bits ^ (bits >> 15U)) * 0x846ca68bU;
  return bits ^ (bits >> 16U);
}

/// A seeded permutation of [0, size): a Feistel network over the next power of two, applied again
/// while its value is out of range.
class Permutation {
 public:
  HOTSOAK_PORTABLE Permutation(std::uint64_t size, std::uint64_t seed) : size_(size), seed_(seed) {
    unsigned bits = 0;
    while (std::uint64_t{1} << bits < size) ++bits;
    low_bits_ = bits / 2;
    high_mask_ = static_cast<std::uint32_t>((std::uint64_t{1} << (bits - low_bits_)) - 1);
  }

  [[nodiscard]] HOTSOAK_PORTABLE std::uint64_t forward(std::uint64_t index) const {
    return walk(index, 0, 2);
  }
  [[nodiscard]] HOTSOAK_PORTABLE std::uint64_t backward(std::uint64_t index) const {
    return walk(index, 2, 0);
  }

 private:
  /// Three rounds are undone by running them in the other order.
  [[nodiscard]] HOTSOAK_PORTABLE std::uint64_t walk(std::uint64_t index, std::uint32_t first_round,
                                                    std::uint32_t last_round) const {
    const std::uint32_t low_mask = (1U << low_bits_) - 1;
    for (;;) {
      auto low = static_cast<std::uint32_t>(index & low_mask);
      auto high = static_cast<std::uint32_t>(index >> low_bits_);
      high ^= random_bits(seed_, {.high = first_round, .low = low}) & high_mask_;
      low ^= random_bits(seed_, {.high = 1, .low = high}) & low_mask;
      high ^= random_bits(seed_, {.high = last_round, .low = low}) & high_mask_;
      index = (std::uint64_t{high} << low_bits_) | low;
      if (index < size_) return index;
    }
  }

  std::uint64_t size_;
  std::uint64_t seed_;
  unsigned low_bits_ = 0;
  std::uint32_t high_mask_ = 0;
};

}  // namespace hotsoak
