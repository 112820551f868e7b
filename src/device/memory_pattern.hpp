#pragma once

#include <cstddef>
#include <cstdint>

#include "device/random.hpp"

namespace hotsoak {

/// What each 64-bit word of a memory test holds.
struct MemoryPattern {
  enum class Kind : std::uint8_t { none, walking, address, solid, random };

  Kind kind = Kind::none;
  std::uint64_t seed = 0;
  /// The bits that are inverted in every word.
  std::uint64_t flipped = 0;

  [[nodiscard]] HOTSOAK_PORTABLE std::uint64_t word(std::uint64_t index) const {
    if (kind == Kind::walking) return (std::uint64_t{1} << ((index + seed) % 64)) ^ flipped;
    if (kind == Kind::address) return (index * sizeof(std::uint64_t)) ^ flipped;
    return (kind == Kind::random ? scramble(seed + index) : seed) ^ flipped;
  }

  [[nodiscard]] MemoryPattern inverted() const {
    return {.kind = kind, .seed = seed, .flipped = ~flipped};
  }
};

/// An error log starts with the number of errors. Then, for at most this many errors, it has the
/// word's index and its wrong bits.
inline constexpr std::size_t most_logged_errors = 256;
inline constexpr std::size_t error_log_words = 1 + (2 * most_logged_errors);

}  // namespace hotsoak
