#pragma once

#include <cstring>
#include <tuple>
#include <type_traits>

#include "device/random.hpp"
#include "device/screen/recipe.hpp"

/// A recipe's operands. They are made as bits, so no arithmetic that is under test has a part in
/// them. They are finite, and no recipe makes a NaN, whose bits differ between makers.
namespace hotsoak::screen {

/// The layout of a floating-point type in the low bits of a `Word`.
template <class WordType, unsigned ExponentBits, unsigned FractionBits>
struct Format {
  using Word = WordType;
  static constexpr unsigned exponent_bits = ExponentBits;
  static constexpr unsigned fraction_bits = FractionBits;
  static constexpr unsigned bits = 1 + ExponentBits + FractionBits;
  static constexpr std::uint32_t bias = (1U << (ExponentBits - 1)) - 1;
  static constexpr Word sign = Word{1} << (bits - 1);
  static constexpr Word fraction = (Word{1} << FractionBits) - 1;
  static constexpr Word one = Word{bias} << FractionBits;
  /// Operands reach 3 above this exponent field, so a sum of eight of them is still finite.
  static constexpr std::uint32_t highest_base = (2 * bias) - 6;
};

template <class WordType, unsigned Bits = 8 * sizeof(WordType)>
struct Integer {
  using Word = WordType;
  static constexpr unsigned bits = Bits;
};

using Fp64 = Format<std::uint64_t, 11, 52>;
using Fp32 = Format<std::uint32_t, 8, 23>;
using Fp16 = Format<std::uint32_t, 5, 10>;
using Bf16 = Format<std::uint32_t, 8, 7>;
using Fp8 = Format<std::uint32_t, 4, 3>;
using Int8 = Integer<std::uint32_t, 8>;
using Int32 = Integer<std::uint32_t>;
using Int64 = Integer<std::uint64_t>;

/// tf32 is stored as fp32.
template <Type Of>
using FormatOf =
    std::tuple_element_t<static_cast<std::size_t>(Of),
                         std::tuple<Fp64, Fp32, Fp32, Fp16, Bf16, Fp8, Int8, Int32, Int64>>;

template <class F>
concept Floating = requires { F::bias; };

/// The C++ type of Fp64 or Fp32.
template <class F>
using RealOf = std::conditional_t<F::bits == 64, double, float>;

template <class To, class From>
HOTSOAK_PORTABLE To reinterpret(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(static_cast<void*>(&to), &from, sizeof to);
  return to;
}

/// The random words of one lane in one step. `which` is below 32.
struct Draws {
  std::uint64_t seed;
  std::uint32_t step;
  std::uint32_t lane;

  template <class Word = std::uint32_t>
  [[nodiscard]] HOTSOAK_PORTABLE Word word(std::uint32_t which) const {
    Word bits = random_bits(seed, {.high = (64 * step) + which, .low = lane});
    if constexpr (sizeof(Word) == 8) bits |= Word{word(which + 32)} << 32U;
    return bits;
  }

  /// Those of the lane that leads this one's group of `size`, a power of two.
  [[nodiscard]] HOTSOAK_PORTABLE Draws of_group(std::uint32_t size) const {
    return {.seed = seed, .step = step, .lane = lane & ~(size - 1)};
  }
};

/// The sign and the fraction of `random`, with that exponent field.
template <class F>
HOTSOAK_PORTABLE F::Word with_exponent(typename F::Word random, std::uint32_t field) {
  return (random & (F::sign | F::fraction)) | (typename F::Word{field} << F::fraction_bits);
}

template <class F>
HOTSOAK_PORTABLE std::uint32_t exponent_of(typename F::Word value) {
  return static_cast<std::uint32_t>((value & ~F::sign) >> F::fraction_bits);
}

/// A random exponent field in the band, for operands that are then of like size.
template <class F>
HOTSOAK_PORTABLE std::uint32_t base_in(Band band, const Draws& draws) {
  const auto fifths = static_cast<std::uint32_t>(band);
  const std::uint32_t place = ((fifths - 1) << 16U) + (draws.word(31) >> 16U);
  return band == Band::subnormal ? 0 : 1 + ((place * F::highest_base / 5) >> 16U);
}

/// A base at which sums of 2048 values neither overflow nor pass through the subnormals.
template <class F>
HOTSOAK_PORTABLE std::uint32_t base_for_sums(Band band, const Draws& draws) {
  constexpr std::uint32_t lowest = F::fraction_bits + 2;
  constexpr std::uint32_t highest = F::highest_base - 8;
  const std::uint32_t base = base_in<F>(band, draws);
  const std::uint32_t raised = base < lowest ? lowest : base;
  return raised > highest ? highest : raised;
}

/// A value with a full mantissa, and an exponent of up to 3 above `base`. It is never zero.
template <class F>
HOTSOAK_PORTABLE F::Word operand(std::uint32_t base, typename F::Word random) {
  const std::uint32_t spread = static_cast<std::uint32_t>(random >> F::fraction_bits) & 3U;
  return with_exponent<F>(random | (base == 0 ? 1U : 0U), base == 0 ? 0 : base + spread);
}

/// A magnitude from 0.5 up to 1.
template <class F>
HOTSOAK_PORTABLE F::Word near_one(typename F::Word random) {
  return with_exponent<F>(random, F::bias - 1);
}

/// How many bits the integers of a band have.
template <class I>
HOTSOAK_PORTABLE unsigned width_in(Band band) {
  return I::bits * static_cast<unsigned>(band) / 5;
}

template <class I>
HOTSOAK_PORTABLE I::Word of_width(unsigned width, typename I::Word random) {
  return random >> ((8 * sizeof random) - width);
}

/// Adds a result to a lane's checksum. Any change to one result changes the checksum.
template <class Word>
HOTSOAK_PORTABLE void fold(std::uint32_t& sum, Word result) {
  sum = ((sum << 7U) | (sum >> 25U)) + static_cast<std::uint32_t>(result);
  if constexpr (sizeof(Word) == 8) fold(sum, static_cast<std::uint32_t>(result >> 32U));
}

}  // namespace hotsoak::screen
