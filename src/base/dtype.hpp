#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace hotsoak {

/// `tf32` is stored as fp32, `fp8` is E4M3, and complex types interleave real and imaginary parts.
/// `fp4` is E2M1, two to a byte with the first in the low half. It and `int8` are only the inputs
/// of matrix products. The wider integer types are for indices, and for the sums of `int8`.
enum class DType : std::uint8_t {
  fp64,
  fp32,
  tf32,
  fp16,
  bf16,
  fp8,
  c64,
  c128,
  int8,
  fp4,
  i32,
  i64
};

struct DTypeTraits {
  std::string_view name;
  /// Rounded up.
  std::size_t bytes;
  /// Significant bits of a real part, the implied one included.
  int precision;
  /// The type of a real or imaginary part.
  DType part;
};

inline constexpr std::array<DTypeTraits, 12> dtype_traits{{{"fp64", 8, 53, DType::fp64},
                                                           {"fp32", 4, 24, DType::fp32},
                                                           {"tf32", 4, 11, DType::tf32},
                                                           {"fp16", 2, 11, DType::fp16},
                                                           {"bf16", 2, 8, DType::bf16},
                                                           {"fp8", 1, 4, DType::fp8},
                                                           {"c64", 8, 24, DType::fp32},
                                                           {"c128", 16, 53, DType::fp64},
                                                           {"int8", 1, 7, DType::int8},
                                                           {"fp4", 1, 2, DType::fp4},
                                                           {"i32", 4, 31, DType::i32},
                                                           {"i64", 8, 63, DType::i64}}};

constexpr const DTypeTraits& traits(DType type) {
  return dtype_traits.at(static_cast<std::size_t>(type));
}
constexpr std::string_view name_of(DType type) { return traits(type).name; }
constexpr std::size_t size_of(DType type) { return traits(type).bytes; }
constexpr std::size_t size_of(DType type, std::size_t count) {
  return type == DType::fp4 ? (count + 1) / 2 : count * size_of(type);
}
constexpr DType part_of(DType type) { return traits(type).part; }
constexpr bool is_complex(DType type) { return part_of(type) != type; }
constexpr bool is_half(DType type) { return type == DType::fp16 || type == DType::bf16; }
constexpr std::size_t parts_in(DType type) { return is_complex(type) ? 2 : 1; }

/// Whether matrix units take it only with both operands laid out along k, and give a wider type.
constexpr bool is_quantized(DType type) {
  return type == DType::fp8 || type == DType::int8 || type == DType::fp4;
}

/// The real type in which sums of `type` are formed.
constexpr DType accumulator_of(DType type) {
  return part_of(type) == DType::fp64 ? DType::fp64 : DType::fp32;
}

/// The type holds every whole number up to this one exactly.
constexpr double exact_integer_limit(DType type) {
  return static_cast<double>(std::uint64_t{1} << static_cast<unsigned>(traits(type).precision));
}

/// The largest relative error of one rounding to the type.
constexpr double unit_roundoff(DType type) { return 1 / exact_integer_limit(type); }

/// Takes our names and NumPy's (`float32`, `complex64`), in any letter case.
DType parse_dtype(std::string_view name);

/// Reads stored values exactly. A complex element gives two.
void decode(DType type, std::span<const std::byte> stored, std::span<double> values);

/// Stores values, rounding to nearest even.
void encode(DType type, std::span<const double> values, std::span<std::byte> stored);

}  // namespace hotsoak
