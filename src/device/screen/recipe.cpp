#include "device/screen/recipe.hpp"

#include <algorithm>

namespace hotsoak::screen {

std::span<const std::string_view> names_of(Operator /*any*/) {
  static constexpr std::array<std::string_view, 13> names{
      "fma",     "matrix",  "divide",  "exp-log", "softmax", "norm", "reduce",
      "scatter", "integer", "convert", "atomics", "shared",  "cache"};
  return names;
}

std::span<const std::string_view> names_of(Type /*any*/) {
  static constexpr std::array<std::string_view, 9> names{"fp64", "fp32", "tf32",  "fp16", "bf16",
                                                         "fp8",  "int8", "int32", "int64"};
  return names;
}

std::span<const std::string_view> names_of(Band /*any*/) {
  static constexpr std::array<std::string_view, 6> names{"subnormal", "tiny",  "small",
                                                         "medium",    "large", "huge"};
  return names;
}

bool is_on_cpu(const Recipe& recipe) {
  return std::ranges::any_of(pairings, [&](const Pairing& any) {
    return any.operation == recipe.operation && any.type == recipe.type && any.is_on_cpu;
  });
}

}  // namespace hotsoak::screen
