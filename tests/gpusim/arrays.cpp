#include "gpusim/arrays.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "gpusim/context.hpp"

namespace gpusim {
namespace {

using hotsoak::DType;

struct Format {
  DType part;
  std::size_t parts;
};

bool is_fnuz([[maybe_unused]] DataType type) {
#ifdef __HIP_PLATFORM_AMD__
  return type == HIP_R_8F_E4M3_FNUZ;
#else
  return false;
#endif
}

/// By its definition: a bias of 8, no -0, and one NaN in its place.
Number fnuz_value(std::byte stored) {
  const auto code = static_cast<unsigned>(stored);
  if (code == 0x80) return NAN;
  const auto exponent = static_cast<int>((code >> 3U) & 15U);
  const double magnitude =
      std::ldexp((code & 7U) + (exponent == 0 ? 0 : 8), std::max(exponent, 1) - 11);
  return code > 0x80 ? -magnitude : magnitude;
}

Format format_of(DataType type) {
  if (is_fnuz(type)) return {DType::fp8, 1};
  if (is_fp4(type)) return {DType::fp4, 1};
  if (type == GPU_TYPE(R_8I)) return {DType::int8, 1};
  static const std::map<DataType, Format> formats{
      {GPU_TYPE(R_64F), {DType::fp64, 1}},    {GPU_TYPE(C_64F), {DType::fp64, 2}},
      {GPU_TYPE(R_32F), {DType::fp32, 1}},    {GPU_TYPE(C_32F), {DType::fp32, 2}},
      {GPU_TYPE(R_16F), {DType::fp16, 1}},    {GPU_TYPE(C_16F), {DType::fp16, 2}},
      {GPU_TYPE(R_16BF), {DType::bf16, 1}},   {GPU_TYPE(C_16BF), {DType::bf16, 2}},
      {GPU_TYPE(R_8F_E4M3), {DType::fp8, 1}}, {GPU_TYPE(R_32I), {DType::i32, 1}}};
  require(formats.contains(type), "only the types that hotsoak offers are simulated");
  return formats.at(type);
}

std::vector<Number> numbers_in(std::span<const std::byte> bytes, Format format) {
  std::vector<double> parts(2 * bytes.size() / size_of(format.part, 2));
  decode(format.part, bytes, parts);
  std::vector<Number> numbers(parts.size() / format.parts);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    numbers[i] = format.parts == 1 ? parts[i] : Number(parts[2 * i], parts[(2 * i) + 1]);
  }
  return numbers;
}

}  // namespace

Array::Array(const void* address, std::size_t count, DataType type)
    : part_(format_of(type).part),
      parts_(format_of(type).parts),
      is_fnuz_(is_fnuz(type)),
      bytes_(Context::current()->memory().range(address, size_of(part_, count * parts_))) {}

std::vector<Number> Array::read() const {
  if (!is_fnuz_) return numbers_in(bytes_, {part_, parts_});
  std::vector<Number> numbers(bytes_.size());
  std::ranges::transform(bytes_, numbers.begin(), fnuz_value);
  return numbers;
}

void Array::write(std::span<const Number> values) const {
  std::vector<double> parts;
  for (const Number value : values) {
    parts.push_back(value.real());
    if (parts_ == 2) parts.push_back(value.imag());
  }
  encode(part_, parts, bytes_);
}

Number scalar_at(const void* address, DataType type) {
  const Format format = format_of(type);
  return numbers_in({static_cast<const std::byte*>(address), format.parts * size_of(format.part)},
                    format)
      .front();
}

void round_to_tf32(std::span<Number> values) {
  const auto shorten = [](double part) {
    return std::bit_cast<float>(std::bit_cast<std::uint32_t>(static_cast<float>(part)) &
                                0xffffe000U);
  };
  for (Number& value : values) value = {shorten(value.real()), shorten(value.imag())};
}

}  // namespace gpusim
