#pragma once

#include <bit>
#include <numbers>

#include "device/screen/operators.hpp"

/// Runs a recipe's lanes on one thread of the host.
namespace hotsoak::screen {

template <class F>
consteval F::Word constant(double value) {
  return std::bit_cast<typename F::Word>(static_cast<RealOf<F>>(value));
}

inline constexpr std::size_t series_terms = 6;

/// The coefficients of 2^x, the highest first.
template <class F>
inline constexpr auto exp2_series = []() consteval {
  std::array<typename F::Word, series_terms> terms{};
  double term = 1;
  for (std::size_t k = 0; k < series_terms; ++k) {
    terms[series_terms - 1 - k] = constant<F>(term);
    term *= std::numbers::ln2 / static_cast<double>(k + 1);
  }
  return terms;
}();

/// Those of log2(1.5·(1 + x)).
template <class F>
inline constexpr auto log2_series = []() consteval {
  std::array<typename F::Word, series_terms> terms{};
  terms.back() = constant<F>(0.5849625007211562);
  for (std::size_t k = 1; k < series_terms; ++k)
    terms[series_terms - 1 - k] =
        constant<F>((k % 2 == 1 ? 1 : -1) * std::numbers::log2e / static_cast<double>(k));
  return terms;
}();

/// A Unit, as operators.hpp describes it, on the basic arithmetic of `Math`. CPUs have no
/// instructions for exp and log, so those are short series, as in a library.
template <class Math>
class HostUnit : public Math {
 public:
  /// Without a neighbour, it shares no table and needs no `meet`.
  HostUnit(std::uint32_t lanes, std::uint64_t* table, std::uint64_t* neighbours_table = nullptr,
           void (*meet)() = nullptr)
      : lanes_(lanes), table_(table), neighbour_(neighbours_table), meet_(meet) {}

  [[nodiscard]] std::span<const std::uint32_t> checksums() const { return {sums_.data(), lanes_}; }

  /// A plain loop, which the compiler vectorises.
  template <class Work>
  HOTSOAK_PORTABLE void each_lane(Work work) {
    for (std::uint32_t lane = 0, lanes = lanes_; lane < lanes; ++lane) {
      std::uint32_t sum = sums_[lane];
      work(lane, sum);
      sums_[lane] = sum;
    }
  }

  [[nodiscard]] std::uint64_t* table(Space space) const {
    return space == Space::neighbour && neighbour_ != nullptr ? neighbour_ : table_;
  }

  void barrier(Space space) const {
    if (space == Space::shared && neighbour_ != nullptr) meet_();
  }

  template <class F, class ValueOf>
  HOTSOAK_PORTABLE static auto sum_of_eight(F format, std::uint32_t lane, ValueOf value_of) {
    const auto pair = [&](std::uint32_t first) {
      return Math::add(format, value_of(lane ^ first), value_of(lane ^ (first + 1)));
    };
    return Math::add(format, Math::add(format, pair(0), pair(2)),
                     Math::add(format, pair(4), pair(6)));
  }

  template <class F>
  HOTSOAK_PORTABLE static auto exp2(F format, F::Word power) {
    using Word = F::Word;
    const Word x = Math::larger(format, power, constant<F>(-2.0 - F::bias - F::fraction_bits));
    const Word rounded = Math::add(format, x, rounder<F>);
    const Word rest = Math::add(format, x, Math::add(format, rounded ^ F::sign, rounder<F>));
    // In two factors, since the result can be subnormal.
    const auto fields = static_cast<std::uint32_t>(rounded - rounder<F>) + (2 * F::bias);
    const Word scaled = Math::multiply(format, series(format, exp2_series<F>, rest),
                                       with_exponent<F>(0, fields / 2));
    return Math::multiply(format, scaled, with_exponent<F>(0, fields - (fields / 2)));
  }

  template <class F>
  HOTSOAK_PORTABLE static auto log2(F format, F::Word value) {
    using Word = F::Word;
    const std::uint32_t lift = exponent_of<F>(value) == 0 ? F::fraction_bits : 0;
    const Word normal = Math::multiply(format, value, with_exponent<F>(0, F::bias + lift));
    const Word whole = Math::add(format, rounder<F> + exponent_of<F>(normal) - F::bias - lift,
                                 rounder<F> ^ F::sign);
    const Word x =
        Math::fma(format, with_exponent<F>(normal, F::bias), constant<F>(2.0 / 3), constant<F>(-1));
    return Math::add(format, whole, series(format, log2_series<F>, x));
  }

 private:
  /// Adding it rounds to a whole number, which is then in the low bits.
  template <class F>
  static constexpr typename F::Word rounder = constant<F>(1.5 * (F::fraction + 1));

  template <class F>
  HOTSOAK_PORTABLE static auto series(F format,
                                      const std::array<typename F::Word, series_terms>& terms,
                                      F::Word x) {
    typename F::Word sum = terms[0];
    HOTSOAK_UNROLL
    for (std::size_t k = 1; k < series_terms; ++k) sum = Math::fma(format, sum, x, terms[k]);
    return sum;
  }

  std::uint32_t lanes_;
  std::uint64_t* table_;
  std::uint64_t* neighbour_;
  void (*meet_)();
  alignas(64) std::array<std::uint32_t, most_lanes> sums_{};
};

}  // namespace hotsoak::screen
