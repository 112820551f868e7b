#pragma once

#include <cstdint>

/// IEEE 754 arithmetic in integer instructions, rounded to the nearest. It gives the right bits on
/// a core whose floating-point units are wrong. Operands are never NaN, and neither are results.
namespace hotsoak::soft {

struct Layout {
  unsigned exponent_bits;
  unsigned fraction_bits;
};

using Bits = std::uint64_t;

Bits fma(Layout layout, Bits a, Bits b, Bits c);
Bits divide(Layout layout, Bits a, Bits b);
Bits root(Layout layout, Bits a);
Bits larger(Layout layout, Bits a, Bits b);
Bits convert(Layout to, Layout from, Bits value);
Bits from_integer(Layout layout, std::int64_t whole);
/// Rounds towards zero.
std::int64_t to_integer(Layout layout, Bits value);

/// By shifts and additions, for a core whose multiplier or divider is wrong.
__uint128_t long_product(std::uint64_t a, std::uint64_t b);

struct Division {
  __uint128_t quotient;
  std::uint64_t remainder;
};

Division long_division(__uint128_t dividend, std::uint64_t divisor);

}  // namespace hotsoak::soft
