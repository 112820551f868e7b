#pragma once

#include "device/screen/operands.hpp"

/// What each operator computes, once for every device. A `Unit` supplies the instructions: those of
/// a GPU, those of a CPU, or integer code that gives the exact answer. It has:
///  - arithmetic on bits, whose first argument is the format: `fma`, `add`, `multiply`, `divide`,
///    `root`, `larger`, `exp2`, `log2`, `convert`, `from_integer` and `to_integer`;
///  - `product`, `high_product`, `quotient` and `remainder` of unsigned words;
///  - `sum_of_eight(format, lane, value_of)`, across a lane's group, as a butterfly;
///  - `each_lane(work)`, which calls `work(lane, checksum)` for the lanes that it holds;
///  - `table(space)`, `add_atomically`, and `barrier(space)`, which orders the accesses to a table.
namespace hotsoak::screen {

/// Where a table lies. On a GPU `own` is behind the caches, and the others are the SM's shared
/// memory. On a CPU `neighbour` is the table of another thread, which holds the same values.
enum class Space : std::uint8_t { own, shared, neighbour };

constexpr std::uint32_t row_length = 4;

HOTSOAK_PORTABLE std::uint32_t one_in(std::uint32_t share, std::uint32_t steps) {
  return (steps + share - 1) / share;
}

template <class F, class Unit>
HOTSOAK_PORTABLE void fma_chain(Unit& unit, F format, Band band, Draws draws, std::uint32_t& sum) {
  using Word = F::Word;
  const std::uint32_t base = base_in<F>(band, draws);
  const Word addend = operand<F>(base, draws.word<Word>(0));
  Word x = operand<F>(base, draws.word<Word>(1));
  Word factor = near_one<F>(draws.word<Word>(2));
  HOTSOAK_UNROLL
  for (int link = 0; link < 8; ++link) {
    x = unit.fma(format, x, factor, addend);
    factor ^= x & F::fraction;
    fold(sum, x);
  }
  // Both factors far from 1, with a product that is near it.
  const Word inverse = with_exponent<F>(x, (2 * F::bias) - exponent_of<F>(addend));
  fold(sum, unit.fma(format, inverse, addend, factor));
}

template <class F, class Unit>
HOTSOAK_PORTABLE void divisions(Unit& unit, F format, Band band, Draws draws, std::uint32_t& sum) {
  using Word = F::Word;
  const std::uint32_t base = base_in<F>(band, draws);
  const Word a = operand<F>(base, draws.word<Word>(0));
  const Word b = operand<F>(base, draws.word<Word>(1));
  fold(sum, unit.divide(format, a, b));
  fold(sum, unit.divide(format, b, near_one<F>(a)));
  fold(sum, unit.root(format, a & ~F::sign));
}

template <class F, class Unit>
HOTSOAK_PORTABLE void exp_of_log(Unit& unit, F format, Band band, Draws draws, std::uint32_t& sum) {
  const auto x = operand<F>(base_in<F>(band, draws), draws.word<typename F::Word>(0));
  const auto logarithm = unit.log2(format, x & ~F::sign);
  fold(sum, logarithm);
  fold(sum, unit.exp2(format, logarithm));
}

/// Values that stay in registers.
template <class F>
struct Row {
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): std::array has no device members
  F::Word values[row_length];

  HOTSOAK_PORTABLE Row(Band band, Draws draws) {
    const std::uint32_t base = base_in<F>(band, draws);
    HOTSOAK_UNROLL
    for (std::uint32_t i = 0; i < row_length; ++i)
      values[i] = operand<F>(base, draws.word<typename F::Word>(i));
  }

  template <class Unit>
  HOTSOAK_PORTABLE void fold_divided(Unit& unit, F::Word divisor, std::uint32_t& sum) const {
    HOTSOAK_UNROLL
    for (const auto value : values) fold(sum, unit.divide(F{}, value, divisor));
  }
};

template <class F, class Unit>
HOTSOAK_PORTABLE void softmax(Unit& unit, F format, Band band, Draws draws, std::uint32_t& sum) {
  Row<F> row(band, draws);
  auto largest = row.values[0];
  HOTSOAK_UNROLL
  for (const auto value : row.values) largest = unit.larger(format, largest, value);
  typename F::Word total = 0;
  HOTSOAK_UNROLL
  for (auto& value : row.values) {
    const auto shifted = unit.add(format, value, largest ^ F::sign);
    fold(sum, shifted);
    value = unit.exp2(format, shifted);
    total = unit.add(format, total, value);
  }
  row.fold_divided(unit, total, sum);
}

template <class F, class Unit>
HOTSOAK_PORTABLE void rms_norm(Unit& unit, F format, Band band, Draws draws, std::uint32_t& sum) {
  const Row<F> row(band, draws);
  typename F::Word squares = 0;
  HOTSOAK_UNROLL
  for (const auto value : row.values) squares = unit.fma(format, value, value, squares);
  fold(sum, squares);
  const auto quarter = with_exponent<F>(0, F::bias - 2);
  const auto epsilon = with_exponent<F>(0, F::bias - 20);
  row.fold_divided(unit, unit.root(format, unit.fma(format, squares, quarter, epsilon)), sum);
}

template <class F, class Unit>
HOTSOAK_PORTABLE void reduction(Unit& unit, F format, Band band, Draws draws, std::uint32_t& sum) {
  const std::uint32_t base = base_in<F>(band, draws.of_group(8));
  fold(sum, unit.sum_of_eight(format, draws.lane, [=](std::uint32_t lane) {
    const Draws theirs{.seed = draws.seed, .step = draws.step, .lane = lane};
    return operand<F>(base, theirs.word<typename F::Word>(0));
  }));
}

template <class I, class Unit>
HOTSOAK_PORTABLE void integers(Unit& unit, I /*format*/, Band band, Draws draws,
                               std::uint32_t& sum) {
  using Word = I::Word;
  const unsigned width = width_in<I>(band);
  const Word a = of_width<I>(width, draws.word<Word>(0));
  const Word b = draws.word<Word>(1);
  // From one bit to as many as the dividend has.
  const Word divisor = (of_width<I>(width, b) >> (((draws.word(2) >> 16U) * width) >> 16U)) | 1U;
  fold(sum, unit.product(a, b));
  fold(sum, unit.high_product(a, b));
  fold(sum, unit.quotient(a, divisor));
  fold(sum, unit.remainder(a ^ 1U, divisor));
}

/// Rounds a wider value, which lies in the band of the narrow type, and widens it again.
template <Floating F, class Unit>
HOTSOAK_PORTABLE void conversions(Unit& unit, F format, Band band, Draws draws,
                                  std::uint32_t& sum) {
  using Wide = std::conditional_t<F::bits == 32, Fp64, Fp32>;
  const auto random = draws.word<typename Wide::Word>(0);
  const std::uint32_t base = base_in<F>(band, draws);
  const std::uint32_t spread = draws.word(1) & 3U;
  constexpr std::uint32_t shift = Wide::bias - F::bias;
  const std::uint32_t below_normal = shift == 0 ? 0 : shift - spread;
  const auto narrow =
      unit.convert(format, Wide{},
                   with_exponent<Wide>(random, base == 0 ? below_normal : shift + base + spread));
  fold(sum, narrow);
  fold(sum, unit.convert(Wide{}, format, narrow));
}

template <class I, class Unit>
  requires(!Floating<I>)
HOTSOAK_PORTABLE void conversions(Unit& unit, I /*format*/, Band band, Draws draws,
                                  std::uint32_t& sum) {
  using Word = I::Word;
  using F = std::conditional_t<I::bits == 64, Fp64, Fp32>;
  const Word random = draws.word<Word>(0);
  const Word magnitude = of_width<I>(width_in<I>(band) - 2, random);
  const Word real = unit.from_integer(F{}, (random & 1U) == 0 ? magnitude : 0 - magnitude);
  fold(sum, real);
  fold(sum, unit.to_integer(F{}, unit.multiply(F{}, real, near_one<F>(draws.word<Word>(1)))));
}

/// A value whose sums with 2047 others are exact in any order.
template <class F>
HOTSOAK_PORTABLE F::Word addend(Band band, Draws draws, std::uint32_t which) {
  using Word = F::Word;
  if constexpr (Floating<F>) {
    return with_exponent<F>(draws.word<Word>(which) & ~Word{0xfff},
                            base_for_sums<F>(band, draws.of_group(most_lanes)));
  } else {
    return of_width<F>(width_in<F>(band), draws.word<Word>(which));
  }
}

/// Odd lanes use the neighbour's table, so that on a CPU two threads are in each.
HOTSOAK_PORTABLE Space space_of_lane(Space space, std::uint32_t lane) {
  return space == Space::shared && lane % 2 == 1 ? Space::neighbour : space;
}

template <class F, class Unit>
HOTSOAK_PORTABLE void add_to_bins(Unit& unit, const Recipe& recipe, std::uint32_t step,
                                  Space space) {
  constexpr std::uint32_t bins = 16;
  unit.each_lane([&](std::uint32_t lane, std::uint32_t& /*sum*/) {
    if (lane < bins) unit.table(space)[lane] = 0;
  });
  unit.barrier(space);
  unit.each_lane([&](std::uint32_t lane, std::uint32_t& /*sum*/) {
    const Draws draws{.seed = recipe.seed, .step = step, .lane = lane};
    std::uint64_t* table = unit.table(space_of_lane(space, lane));
    for (std::uint32_t i = 0; i < 8; ++i)
      unit.add_atomically(F{}, table + (draws.word(8 + i) % bins),
                          addend<F>(recipe.band, draws, i));
  });
  unit.barrier(space);
  unit.each_lane(
      [&](std::uint32_t lane, std::uint32_t& sum) { fold(sum, unit.table(space)[lane % bins]); });
  unit.barrier(space);
}

/// Fills a table, and reads it all back twice in other orders. Unless `is_scattered`, it is written
/// and first read in order, as caches like it.
template <class Unit>
HOTSOAK_PORTABLE void write_and_read(Unit& unit, const Recipe& recipe, std::uint32_t step,
                                     Space space, std::uint32_t depth, bool is_scattered) {
  const Draws common{.seed = recipe.seed, .step = step, .lane = 0};
  // An odd stride visits every word of a table whose size is a power of two.
  const auto place = [&](std::uint32_t pass, std::uint32_t row, std::uint32_t lane) {
    const std::uint32_t stride = is_scattered || pass == 2 ? common.word(1 + pass) | 1U : 1;
    return ((((row * recipe.lanes) + lane) * stride) + common.word(4 + pass)) &
           ((depth * recipe.lanes) - 1);
  };
  unit.each_lane([&](std::uint32_t lane, std::uint32_t& /*sum*/) {
    for (std::uint32_t row = 0; row < depth; ++row) {
      const Draws draws{.seed = recipe.seed, .step = step, .lane = (row * most_lanes) + lane};
      unit.table(space)[place(0, row, lane)] = draws.word<std::uint64_t>(0);
    }
  });
  unit.barrier(space);
  unit.each_lane([&](std::uint32_t lane, std::uint32_t& sum) {
    for (std::uint32_t row = 0; row < depth; ++row) {
      fold(sum, unit.table(space)[place(1, row, lane)]);
      fold(sum, unit.table(space_of_lane(space, lane))[place(2, row, lane)]);
    }
  });
  unit.barrier(space);
}

template <Operator Of, class F, class Unit>
HOTSOAK_PORTABLE void take_step(Unit& unit, Band band, Draws draws, std::uint32_t& sum) {
  if constexpr (Of == Operator::fma) fma_chain(unit, F{}, band, draws, sum);
  if constexpr (Of == Operator::divide) divisions(unit, F{}, band, draws, sum);
  if constexpr (Of == Operator::exp_log) exp_of_log(unit, F{}, band, draws, sum);
  if constexpr (Of == Operator::softmax) softmax(unit, F{}, band, draws, sum);
  if constexpr (Of == Operator::norm) rms_norm(unit, F{}, band, draws, sum);
  if constexpr (Of == Operator::reduce) reduction(unit, F{}, band, draws, sum);
  if constexpr (Of == Operator::integer) integers(unit, F{}, band, draws, sum);
  if constexpr (Of == Operator::convert) conversions(unit, F{}, band, draws, sum);
}

/// How many of a recipe's steps one of the operator's counts for. That evens out their times.
HOTSOAK_PORTABLE constexpr std::uint32_t cost_of(Operator operation) {
  switch (operation) {
    case Operator::fma:
    case Operator::convert: return 1;
    case Operator::divide:
    case Operator::integer: return 2;
    case Operator::exp_log:
    case Operator::norm:
    case Operator::reduce: return 4;
    case Operator::softmax: return 8;
    case Operator::matrix: return 16;
    case Operator::scatter:
    case Operator::shared:
    case Operator::cache: return 32;
    case Operator::atomics: return 128;
  }
  return 1;
}

/// Any operator but `matrix`, which each kind of device has in a form of its own.
template <Operator Of, Type In, class Unit>
HOTSOAK_PORTABLE void compute(Unit& unit, const Recipe& recipe) {
  using F = FormatOf<In>;
  const std::uint32_t steps = one_in(cost_of(Of), recipe.steps);
  for (std::uint32_t step = 0; step < steps; ++step) {
    if constexpr (Of == Operator::atomics) {
      add_to_bins<F>(unit, recipe, step,
                     (recipe.seed + step) % 2 == 0 ? Space::shared : Space::own);
    } else if constexpr (Of == Operator::scatter || Of == Operator::shared ||
                         Of == Operator::cache) {
      write_and_read(unit, recipe, step, Of == Operator::shared ? Space::shared : Space::own,
                     Of == Operator::cache ? table_depth : shared_depth, Of != Operator::cache);
    } else {
      const Recipe own = recipe;
      unit.each_lane([&unit, own, step](std::uint32_t lane, std::uint32_t& sum) {
        take_step<Of, F>(unit, own.band, {.seed = own.seed, .step = step, .lane = lane}, sum);
      });
    }
  }
}

}  // namespace hotsoak::screen
