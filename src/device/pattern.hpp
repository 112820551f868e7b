#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "base/dtype.hpp"
#include "device/random.hpp"

namespace hotsoak {

enum class Shape : std::uint8_t { uniform, packed, banded, integers };

/// The definition of a seeded input. Every value is exact in the type that the pattern was made
/// for, and the mean is zero. Scales are powers of two.
struct Pattern {
  Shape shape = Shape::uniform;
  std::uint64_t seed = 0;
  /// Whether values carry more bits than a float holds.
  bool wide = false;
  /// The random word is shifted right by this much, and the result counts multiples of `step`.
  /// packed: the index is shifted instead, and so counts random words.
  unsigned shift = 0;
  float step = 0;
  /// uniform: the bits of a float that the type keeps. integers: the largest magnitude less one.
  std::uint32_t mask = 0;
  /// integers: the chance of a value other than zero, in units of 2^-28.
  std::uint32_t density = 0;
  /// packed: the bits of the float 2^23. With a constant, a GPU needs two instructions to mask a
  /// word and merge it.
  std::uint32_t carrier = 0x4b000000;

  /// In (-scale, scale), never zero, with every fraction bit in use.
  static Pattern uniform(DType type, std::uint64_t seed, double scale = 1);
  /// As `uniform` in (-1, 1), but the values of a narrow type share a random word. So a fill of any
  /// type takes one hash for four bytes.
  static Pattern packed(DType type, std::uint64_t seed);
  /// Magnitudes in [1.25, 1.75). They share an exponent, so adding multiples of 1/64 that total at
  /// most 1/4 never rounds, and a flipped bit survives any number of such updates.
  static Pattern banded(DType type, std::uint64_t seed);
  /// ±1 to ±`largest` (1, 2, 4 or 8) times `scale`, or with chance 1 - `density` zero.
  static Pattern integers(std::uint64_t seed, unsigned largest, double density = 1,
                          double scale = 1);
};

namespace detail {

HOTSOAK_PORTABLE float keep_bits(float value, std::uint32_t mask, std::uint32_t flipped = 0) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  bits = (bits & mask) ^ flipped;
  std::memcpy(&value, &bits, sizeof bits);
  return value;
}

/// Converts through a signed integer, which every vector unit does in one instruction.
template <class Real>
HOTSOAK_PORTABLE Real to_real(std::uint32_t small) {
  return static_cast<Real>(static_cast<std::int32_t>(small));
}

HOTSOAK_PORTABLE float packed_value(const Pattern& pattern, Position at) {
  const unsigned width = 32U >> pattern.shift;
  const unsigned offset = at.low * width % 32;
  const std::uint32_t word =
      random_bits(pattern.seed, {.high = at.high, .low = at.low >> pattern.shift});
  // The value's bits stay where they are in their half of the word, which saves a GPU a shift.
  const std::uint32_t unit = 1U << (offset % 16);
  const std::uint32_t field = (word >> (offset / 16 * 16)) & (((1U << width) - 1) * unit);
  // Merging them into a float saves it the slow conversion of an integer.
  float raised = 0;
  const std::uint32_t bits = field | pattern.carrier;
  std::memcpy(&raised, &bits, sizeof raised);
  const float centred = raised - (0x1p23F + to_real<float>(unit << (width - 1)));
  return keep_bits((centred * (pattern.step * (unit == 1 ? 2.0F : 0x1p-7F))) + pattern.step,
                   pattern.mask);
}

}  // namespace detail

/// The pattern with its shift as a constant, so that a compiler hashes each word only once.
template <Shape Kind, class Element>
HOTSOAK_PORTABLE Pattern specialised(Pattern pattern) {
  if constexpr (Kind == Shape::packed) pattern.shift = sizeof(Element) == 1 ? 2 : 1;
  return pattern;
}

/// `Real` is double for a wide pattern and float otherwise; integers may be either.
template <Shape Kind, class Real>
HOTSOAK_PORTABLE Real pattern_value(const Pattern& pattern, Position at) {
  if constexpr (Kind == Shape::packed) return detail::packed_value(pattern, at);
  using detail::to_real;
  constexpr bool wide = std::is_same_v<Real, double>;
  const std::uint32_t bits = random_bits(pattern.seed, at);
  const auto step = static_cast<Real>(pattern.step);
  const Real sign = to_real<Real>(((bits & 1U) * 2) - 1);
  if constexpr (Kind == Shape::integers) {
    const std::uint32_t present = 0U - static_cast<std::uint32_t>((bits >> 4U) < pattern.density);
    return sign * step * to_real<Real>((((bits >> 1U) & pattern.mask) + 1) & present);
  } else {
    Real steps =
        to_real<Real>((bits >> pattern.shift) | (Kind == Shape::uniform && !wide ? 1U : 0U));
    if constexpr (wide) {
      const std::uint32_t more = random_bits(~pattern.seed, at) >> 3U;
      steps += to_real<Real>(more | (Kind == Shape::uniform ? 1U : 0U)) * 0x1p-29;
    }
    if constexpr (Kind == Shape::banded) return sign * (Real{1.25F} + (steps * step));
    if constexpr (wide) {
      return sign * steps * step;
    } else {
      // Setting the sign as a bit saves a quarter of the instructions.
      return detail::keep_bits(steps * -step, pattern.mask, bits << 31U);
    }
  }
}

/// Calls `use` with the shape as a compile-time constant, so that the loop inside has no branch.
template <class Use>
void with_shape(Shape shape, Use use) {
  if (shape == Shape::uniform) use(std::integral_constant<Shape, Shape::uniform>{});
  if (shape == Shape::packed) use(std::integral_constant<Shape, Shape::packed>{});
  if (shape == Shape::banded) use(std::integral_constant<Shape, Shape::banded>{});
  if (shape == Shape::integers) use(std::integral_constant<Shape, Shape::integers>{});
}

/// Random bins below `range`. Each `per_round` indices move on to the next `range` bins.
struct BinPattern {
  std::uint64_t seed = 0;
  std::uint64_t range = 1;
  std::uint64_t per_round = 1;

  [[nodiscard]] HOTSOAK_PORTABLE std::uint64_t bin(std::uint64_t index) const {
    return (index / per_round * range) + ((random_bits(seed, position_of(index)) * range) >> 32U);
  }
};

}  // namespace hotsoak
