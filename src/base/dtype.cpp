#include "base/dtype.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "base/errors.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"

namespace hotsoak {
namespace {

/// A binary floating-point format of at most 16 bits.
struct SmallFloat {
  unsigned exponent_bits;
  unsigned fraction_bits;
  /// E4M3 has no infinity, and only its last code is NaN.
  bool has_infinity;

  [[nodiscard]] constexpr int bias() const {
    return static_cast<int>(1U << (exponent_bits - 1)) - 1;
  }
  [[nodiscard]] constexpr unsigned sign() const { return 1U << (exponent_bits + fraction_bits); }
  [[nodiscard]] constexpr unsigned nan() const { return sign() - 1; }
  [[nodiscard]] constexpr unsigned overflow() const {
    return has_infinity ? sign() - (1U << fraction_bits) : nan();
  }

  [[nodiscard]] double value(unsigned code) const {
    const unsigned magnitude = code & nan();
    // Shifted into a double, the code gives its value, apart from the difference in exponent bias.
    const bool normal = magnitude >> fraction_bits != 0;
    const std::uint64_t rebias = static_cast<std::uint64_t>(1023 - bias()) << 52U;
    double result =
        normal ? std::bit_cast<double>((std::uint64_t{magnitude} << (52 - fraction_bits)) + rebias)
               : std::ldexp(magnitude, 1 - bias() - static_cast<int>(fraction_bits));
    if (magnitude >= overflow()) {
      const bool infinite = has_infinity && magnitude == overflow();
      result = infinite ? HUGE_VAL : std::numeric_limits<double>::quiet_NaN();
    }
    return std::copysign(result, (code & sign()) != 0 ? -1.0 : 1.0);
  }

  [[nodiscard]] unsigned code(double value) const {
    if (std::isnan(value)) return nan();
    const unsigned sign_bit = std::signbit(value) ? sign() : 0;
    if (std::isinf(value)) return sign_bit | overflow();
    const int exponent = value == 0 ? 1 - bias() : std::max(std::ilogb(value), 1 - bias());
    const double steps =
        std::nearbyint(std::ldexp(std::abs(value), static_cast<int>(fraction_bits) - exponent));
    const auto below = static_cast<unsigned>(exponent + bias() - 1) << fraction_bits;
    return sign_bit | std::min(below + static_cast<unsigned>(steps), overflow());
  }
};

constexpr SmallFloat fp16_format{.exponent_bits = 5, .fraction_bits = 10, .has_infinity = true};
constexpr SmallFloat bf16_format{.exponent_bits = 8, .fraction_bits = 7, .has_infinity = true};
constexpr SmallFloat fp8_format{.exponent_bits = 4, .fraction_bits = 3, .has_infinity = false};

template <class Stored>
struct NativeCodec {
  using Code = Stored;
  static double value(Stored stored) { return static_cast<double>(stored); }
  static Stored code(double value) { return static_cast<Stored>(value); }
};

template <class Stored, const SmallFloat& Format>
struct SmallCodec {
  using Code = Stored;
  static double value(Stored stored) { return Format.value(stored); }
  static Stored code(double value) { return static_cast<Stored>(Format.code(value)); }
};

void with_codec(DType type, auto use) {
  switch (part_of(type)) {
    case DType::fp64: use(NativeCodec<double>{}); break;
    case DType::fp16: use(SmallCodec<std::uint16_t, fp16_format>{}); break;
    case DType::bf16: use(SmallCodec<std::uint16_t, bf16_format>{}); break;
    case DType::fp8: use(SmallCodec<std::uint8_t, fp8_format>{}); break;
    case DType::int8: use(NativeCodec<std::int8_t>{}); break;
    case DType::i32: use(NativeCodec<std::int32_t>{}); break;
    case DType::i64: use(NativeCodec<std::int64_t>{}); break;
    default: use(NativeCodec<float>{});
  }
}

/// By their codes. It has no infinity and no NaN.
constexpr std::array fp4_magnitudes{0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0};
constexpr unsigned fp4_sign = 8;

void decode_fp4(std::span<const std::byte> stored, std::span<double> values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    const unsigned code = std::to_integer<unsigned>(stored[i / 2]) >> (4 * (i % 2));
    values[i] = fp4_magnitudes.at(code % fp4_sign) * ((code & fp4_sign) == 0 ? 1 : -1);
  }
}

void encode_fp4(std::span<const double> values, std::span<std::byte> stored) {
  std::ranges::fill(stored, std::byte{0});
  for (std::size_t i = 0; i < values.size(); ++i) {
    unsigned code = 0;
    for (const double size = std::abs(values[i]); code + 1 < fp4_sign; ++code) {
      const double middle = (fp4_magnitudes.at(code) + fp4_magnitudes.at(code + 1)) / 2;
      if (size < middle || (size == middle && code % 2 == 0)) break;
    }
    stored[i / 2] |=
        static_cast<std::byte>((code | (values[i] < 0 ? fp4_sign : 0)) << (4 * (i % 2)));
  }
}

void require_same_length(DType type, std::size_t values, std::size_t bytes) {
  if (size_of(part_of(type), values) != bytes) throw std::length_error("values and bytes differ");
}

}  // namespace

DType parse_dtype(std::string_view name) {
  constexpr std::array<std::pair<std::string_view, DType>, 11> aliases{
      {{"float64", DType::fp64},
       {"double", DType::fp64},
       {"float32", DType::fp32},
       {"float", DType::fp32},
       {"float16", DType::fp16},
       {"half", DType::fp16},
       {"bfloat16", DType::bf16},
       {"float8", DType::fp8},
       {"float4", DType::fp4},
       {"complex64", DType::c64},
       {"complex128", DType::c128}}};
  const std::string wanted = lower_case(trim(name));
  for (const auto& [alias, type] : aliases) {
    if (alias == wanted) return type;
  }
  std::vector<std::string> known;
  for (std::size_t index = 0; index <= static_cast<std::size_t>(DType::fp4); ++index) {
    known.emplace_back(dtype_traits.at(index).name);
    if (known.back() == wanted) return static_cast<DType>(index);
  }
  throw InputError(fmt::format("unknown type '{}'; {}", name, suggest(wanted, known)));
}

void decode(DType type, std::span<const std::byte> stored, std::span<double> values) {
  require_same_length(type, values.size(), stored.size());
  if (type == DType::fp4) {
    decode_fp4(stored, values);
    return;
  }
  with_codec(type, [&]<class Codec>(Codec) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      typename Codec::Code code{};
      std::memcpy(&code, &stored[i * sizeof code], sizeof code);
      values[i] = Codec::value(code);
    }
  });
}

void encode(DType type, std::span<const double> values, std::span<std::byte> stored) {
  require_same_length(type, values.size(), stored.size());
  if (type == DType::fp4) {
    encode_fp4(values, stored);
    return;
  }
  with_codec(type, [&]<class Codec>(Codec) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto code = Codec::code(values[i]);
      std::memcpy(&stored[i * sizeof code], &code, sizeof code);
    }
  });
}

}  // namespace hotsoak
