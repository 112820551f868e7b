#include "device/pattern.hpp"

#include <algorithm>
#include <cmath>

namespace hotsoak {
namespace {

constexpr int float_precision = 24;

int narrow_precision(DType type) { return std::min(traits(type).precision, float_precision); }

}  // namespace

Pattern Pattern::uniform(DType type, std::uint64_t seed, double scale) {
  // Finer than the type's precision, so that small values use all their bits too, and coarse
  // enough that the smallest is not lost to underflow.
  const int precision = narrow_precision(type);
  int grid_bits = precision == float_precision ? precision : 14;
  if (type == DType::fp8) grid_bits = 9;
  if (type == DType::int8) grid_bits = 7;
  if (type == DType::fp4) grid_bits = 4;
  return {.shape = Shape::uniform,
          .seed = seed,
          .wide = part_of(type) == DType::fp64,
          .shift = static_cast<unsigned>(32 - grid_bits),
          .step = static_cast<float>(std::ldexp(scale, -grid_bits)),
          .mask = ~0U << static_cast<unsigned>(float_precision - precision)};
}

Pattern Pattern::packed(DType type, std::uint64_t seed) {
  Pattern pattern = uniform(type, seed);
  if (size_of(type) >= sizeof(std::uint32_t)) return pattern;
  pattern.shape = Shape::packed;
  pattern.shift = size_of(type) == 1 ? 2 : 1;
  pattern.step = std::ldexp(1.0F, -8 * static_cast<int>(size_of(type)));
  return pattern;
}

Pattern Pattern::banded(DType type, std::uint64_t seed) {
  const int precision = narrow_precision(type);
  return {.shape = Shape::banded,
          .seed = seed,
          .wide = part_of(type) == DType::fp64,
          .shift = static_cast<unsigned>(34 - precision),
          .step = std::ldexp(1.0F, 1 - precision)};
}

Pattern Pattern::integers(std::uint64_t seed, unsigned largest, double density, double scale) {
  return {.shape = Shape::integers,
          .seed = seed,
          .step = static_cast<float>(scale),
          .mask = largest - 1,
          .density = static_cast<std::uint32_t>(std::ldexp(std::min(density, 1.0), 28))};
}

}  // namespace hotsoak
