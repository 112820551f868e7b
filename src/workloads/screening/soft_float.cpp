#include "workloads/screening/soft_float.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace hotsoak::soft {
namespace {

using Wide = __uint128_t;

/// ±significand·2^exponent.
struct Number {
  bool is_negative = false;
  Wide significand = 0;
  int exponent = 0;
  bool is_infinite = false;
};

int width_of(Wide value) {
  const auto high = static_cast<std::uint64_t>(value >> 64U);
  return high == 0 ? 64 - std::countl_zero(static_cast<std::uint64_t>(value))
                   : 128 - std::countl_zero(high);
}

Bits sign_bit(Layout layout) { return Bits{1} << (layout.exponent_bits + layout.fraction_bits); }

Bits infinity(Layout layout) { return sign_bit(layout) - (Bits{1} << layout.fraction_bits); }

/// That of a subnormal's last bit.
int least_exponent(Layout layout) {
  return 2 - (1 << (layout.exponent_bits - 1)) - static_cast<int>(layout.fraction_bits);
}

Number unpack(Layout layout, Bits value) {
  const Bits magnitude = value & (sign_bit(layout) - 1);
  const Bits above_least = std::max<Bits>(magnitude >> layout.fraction_bits, 1) - 1;
  return {.is_negative = magnitude != value,
          .significand = magnitude - (above_least << layout.fraction_bits),
          .exponent = least_exponent(layout) + static_cast<int>(above_least),
          .is_infinite = magnitude == infinity(layout)};
}

/// Keeps in the last bit whether anything was lost, which is all that rounding needs.
Wide shift_right_sticky(Wide value, int places) {
  if (places >= 128) return value == 0 ? 0 : 1;
  return (value >> places) | ((value & ((Wide{1} << places) - 1)) == 0 ? 0 : 1);
}

Bits pack(Layout layout, const Number& number) {
  const Bits sign = number.is_negative ? sign_bit(layout) : 0;
  if (number.is_infinite) return sign | infinity(layout);
  if (number.significand == 0) return sign;
  const int last_bit = std::max(
      number.exponent + width_of(number.significand) - 1 - static_cast<int>(layout.fraction_bits),
      least_exponent(layout));
  // With two more bits: the half, and the sticky one.
  const int excess = last_bit - 2 - number.exponent;
  const auto kept = static_cast<Bits>(excess > 0 ? shift_right_sticky(number.significand, excess)
                                                 : number.significand << -excess);
  const Bits rounded = (kept + 1 + ((kept >> 2U) & 1U)) >> 2U;
  const int above_least = std::min(last_bit - least_exponent(layout), 1 << layout.exponent_bits);
  // The leading bit, and a carry out of it, add to the exponent.
  return sign | std::min(infinity(layout),
                         (static_cast<Bits>(above_least) << layout.fraction_bits) + rounded);
}

/// The same value with a significand of that many bits.
Number widened(Number number, int width) {
  const int places = width - width_of(number.significand);
  number.significand <<= places;
  number.exponent -= places;
  return number;
}

Number sum_of(Number a, Number b) {
  if (a.is_infinite || b.is_infinite) return a.is_infinite ? a : b;
  if (a.significand == 0 && b.significand == 0)
    return {.is_negative = a.is_negative && b.is_negative};
  if (a.significand == 0 || b.significand == 0) return a.significand == 0 ? b : a;
  a = widened(a, 126);
  b = widened(b, 126);
  if (std::pair(a.exponent, a.significand) < std::pair(b.exponent, b.significand)) std::swap(a, b);
  const Wide smaller = shift_right_sticky(b.significand, a.exponent - b.exponent);
  a.significand =
      a.is_negative == b.is_negative ? a.significand + smaller : a.significand - smaller;
  return a.significand == 0 ? Number{} : a;
}

}  // namespace

Bits fma(Layout layout, Bits a, Bits b, Bits c) {
  const Number x = unpack(layout, a);
  const Number y = unpack(layout, b);
  const Number product{.is_negative = x.is_negative != y.is_negative,
                       .significand = x.significand * y.significand,
                       .exponent = x.exponent + y.exponent,
                       .is_infinite = x.is_infinite || y.is_infinite};
  return pack(layout, sum_of(product, unpack(layout, c)));
}

Bits divide(Layout layout, Bits a, Bits b) {
  const Number x = widened(unpack(layout, a), 120);
  const Number y = unpack(layout, b);
  Number quotient{.is_negative = x.is_negative != y.is_negative,
                  .exponent = x.exponent - y.exponent,
                  .is_infinite = x.is_infinite || y.significand == 0};
  if (!quotient.is_infinite && !y.is_infinite) {
    const Division done = long_division(x.significand, static_cast<std::uint64_t>(y.significand));
    quotient.significand = done.quotient | (done.remainder == 0 ? 0 : 1);
  }
  return pack(layout, quotient);
}

Bits root(Layout layout, Bits a) {
  Number x = widened(unpack(layout, a), 120);
  if (x.exponent % 2 != 0) x = widened(x, 121);
  Wide rest = x.significand;
  Wide found = 0;
  for (Wide bit = Wide{1} << 120U; bit != 0; bit >>= 2U) {
    const bool fits = rest >= found + bit;
    if (fits) rest -= found + bit;
    found = (found >> 1U) + (fits ? bit : 0);
  }
  x.significand = found | (rest == 0 ? 0 : 1);
  x.exponent /= 2;
  return pack(layout, x);
}

Bits larger(Layout layout, Bits a, Bits b) {
  const auto rank = [sign = sign_bit(layout)](Bits value) {
    const auto magnitude = static_cast<std::int64_t>(value & (sign - 1));
    return (value & sign) == 0 ? magnitude : -magnitude;
  };
  return rank(a) > rank(b) ? a : b;
}

Bits convert(Layout to, Layout from, Bits value) { return pack(to, unpack(from, value)); }

Bits from_integer(Layout layout, std::int64_t whole) {
  const auto bits = static_cast<Bits>(whole);
  return pack(layout, {.is_negative = whole < 0, .significand = whole < 0 ? 0 - bits : bits});
}

std::int64_t to_integer(Layout layout, Bits value) {
  const Number x = unpack(layout, value);
  const auto magnitude = static_cast<std::int64_t>(
      x.exponent < 0 ? x.significand >> std::min(-x.exponent, 127) : x.significand << x.exponent);
  return x.is_negative ? -magnitude : magnitude;
}

Wide long_product(std::uint64_t a, std::uint64_t b) {
  Wide sum = 0;
  for (; b != 0; b &= b - 1) sum += Wide{a} << std::countr_zero(b);
  return sum;
}

Division long_division(Wide dividend, std::uint64_t divisor) {
  Wide quotient = 0;
  for (int place = width_of(dividend) - width_of(divisor); place >= 0; --place) {
    const bool fits = (dividend >> place) >= divisor;
    if (fits) dividend -= Wide{divisor} << place;
    quotient = (quotient << 1U) | (fits ? 1 : 0);
  }
  return {.quotient = quotient, .remainder = static_cast<std::uint64_t>(dividend)};
}

}  // namespace hotsoak::soft
