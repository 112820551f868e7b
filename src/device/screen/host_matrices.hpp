#pragma once

#include <algorithm>
#include <vector>

#include "device/screen/operators.hpp"

/// The operator `matrix` on a CPU. Each step multiplies a matrix with a row for each lane by
/// another, and each lane folds its row of the product. The sums are exact in any order.
namespace hotsoak::screen {

inline constexpr std::uint32_t matrix_depth = 32;
inline constexpr std::uint32_t matrix_columns = 16;

/// Elements as they are stored: bf16 in 16 bits, or else 8 bits, unsigned on the left.
template <class Element>
struct Factors {
  std::vector<Element> left, right;

  Factors(const Recipe& recipe, std::uint32_t step)
      : left(std::size_t{recipe.lanes} * matrix_depth),
        right(std::size_t{matrix_depth} * matrix_columns) {
    const auto word = [&](std::size_t index, std::uint32_t which) {
      return Draws{.seed = recipe.seed, .step = step, .lane = static_cast<std::uint32_t>(index)}
          .word(which);
    };
    constexpr bool is_real = sizeof(Element) == 2;
    const std::uint32_t base =
        base_for_sums<Fp32>(recipe.band, {.seed = recipe.seed, .step = step, .lane = 0});
    // Without VNNI, a pair of products saturates at 16 bits. So the left has at most 7.
    const unsigned width = std::min(width_in<Int8>(recipe.band), 7U);
    for (std::size_t i = 0; i < left.size(); ++i)
      left[i] = static_cast<Element>(is_real ? with_exponent<Bf16>(word(i, 0), base)
                                             : of_width<Int8>(width, word(i, 0)));
    for (std::size_t i = 0; i < right.size(); ++i)
      right[i] = static_cast<Element>(is_real ? near_one<Bf16>(word(i, 1)) : word(i, 1));
  }
};

/// `multiply(factors, product)` fills the product with the bits of fp32 or int32 values.
template <class Element, class Multiply>
std::vector<std::uint32_t> matrix_checksums(const Recipe& recipe, Multiply multiply) {
  std::vector<std::uint32_t> sums(recipe.lanes);
  std::vector<std::uint32_t> product(sums.size() * matrix_columns);
  for (std::uint32_t step = 0; step < one_in(cost_of(Operator::matrix), recipe.steps); ++step) {
    Factors<Element> factors(recipe, step);
    multiply(factors, std::span(product));
    for (std::size_t i = 0; i < product.size(); ++i) fold(sums[i / matrix_columns], product[i]);
  }
  return sums;
}

}  // namespace hotsoak::screen
