// The screen's operators, compiled once for each width of vector.

#include <algorithm>
#include <atomic>
#include <cmath>

#include "backends/cpu/screen.hpp"
#include "backends/cpu/team.hpp"
#include "device/screen/host_unit.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/screen_blocks.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hotsoak::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using namespace screen;

/// The CPU's own instructions.
struct Instructions {
  template <class F>
  static RealOf<F> real(F::Word bits) {
    return std::bit_cast<RealOf<F>>(bits);
  }
  static std::uint32_t bits(float value) { return std::bit_cast<std::uint32_t>(value); }
  static std::uint64_t bits(double value) { return std::bit_cast<std::uint64_t>(value); }

  template <class F, class Word>
  static Word fma(F /*format*/, Word a, Word b, Word c) {
    return bits(std::fma(real<F>(a), real<F>(b), real<F>(c)));
  }
  template <class F, class Word>
  static Word add(F /*format*/, Word a, Word b) {
    return bits(real<F>(a) + real<F>(b));
  }
  template <class F, class Word>
  static Word multiply(F /*format*/, Word a, Word b) {
    return bits(real<F>(a) * real<F>(b));
  }
  template <class F, class Word>
  static Word divide(F /*format*/, Word a, Word b) {
    return bits(real<F>(a) / real<F>(b));
  }
  template <class F, class Word>
  static Word root(F /*format*/, Word a) {
    return bits(std::sqrt(real<F>(a)));
  }
  template <class F, class Word>
  static Word larger(F /*format*/, Word a, Word b) {
    return real<F>(a) > real<F>(b) ? a : b;
  }

  template <class To, class From>
  static To::Word convert(To /*to*/, From /*from*/, From::Word value) {
    const hn::CappedTag<float, 1> single;
    const hn::Rebind<hwy::float16_t, decltype(single)> half;
    const hn::RebindToUnsigned<decltype(half)> half_bits;
    if constexpr (To::bits == 16) {
      return hn::GetLane(
          hn::BitCast(half_bits, hn::DemoteTo(half, hn::Set(single, real<From>(value)))));
    } else if constexpr (From::bits == 16) {
      const auto stored = hn::Set(half_bits, static_cast<std::uint16_t>(value));
      return bits(hn::GetLane(hn::PromoteTo(single, hn::BitCast(half, stored))));
    } else {
      return bits(static_cast<RealOf<To>>(real<From>(value)));
    }
  }
  template <class F, class Word>
  static Word from_integer(F /*format*/, Word whole) {
    return bits(static_cast<RealOf<F>>(static_cast<std::make_signed_t<Word>>(whole)));
  }
  template <class F, class Word>
  static Word to_integer(F /*format*/, Word value) {
    return static_cast<Word>(static_cast<std::make_signed_t<Word>>(real<F>(value)));
  }

  template <class Word>
  static Word product(Word a, Word b) {
    return a * b;
  }
  template <class Word>
  static Word high_product(Word a, Word b) {
    using Twice = std::conditional_t<sizeof(Word) == 4, std::uint64_t, __uint128_t>;
    return static_cast<Word>((Twice{a} * b) >> (8 * sizeof(Word)));
  }
  template <class Word>
  static Word quotient(Word a, Word b) {
    return a / b;
  }
  template <class Word>
  static Word remainder(Word a, Word b) {
    return a % b;
  }

  template <class F>
  // NOLINTNEXTLINE(readability-non-const-parameter): it is written through the cast
  static void add_atomically(F /*format*/, std::uint64_t* bin, F::Word value) {
    // A narrow value is in the low half of its word.
    if constexpr (Floating<F>) {
      std::atomic_ref(*reinterpret_cast<RealOf<F>*>(bin)).fetch_add(real<F>(value));
    } else {
      std::atomic_ref(*reinterpret_cast<F::Word*>(bin)).fetch_add(value);
    }
  }
};

/// Flattened, so that all of the portable code is compiled for this instruction set.
template <std::size_t Index>
HWY_FLATTEN HWY_NOINLINE void run_pairing(const ScreenBlock& block) {
  constexpr Pairing pairing = pairings[Index];
  if constexpr (pairing.is_on_cpu && pairing.operation != Operator::matrix) {
    HostUnit<Instructions> unit(block.recipe.lanes, block.table, block.neighbours_table, meet_team);
    compute<pairing.operation, pairing.type>(unit, block.recipe);
    std::ranges::copy(unit.checksums(), block.checksums);
  }
}

void run_block(const ScreenBlock& block) {
  with_pairing(block.recipe, [&](auto index) { run_pairing<index()>(block); });
}

ScreenCode screen_code() { return {.name = hwy::TargetName(HWY_TARGET), .run = run_block}; }

}  // namespace
}  // namespace hotsoak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hotsoak::cpu {
HWY_EXPORT(screen_code);

std::vector<ScreenCode> screen_codes() {
  std::vector<ScreenCode> codes;
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::GetChosenTarget().Update(target);
    codes.push_back(HWY_DYNAMIC_DISPATCH(screen_code)());
  }
  hwy::GetChosenTarget().Update(hwy::SupportedTargets());
  return codes;
}
}  // namespace hotsoak::cpu
#endif
