#include "workloads/screening/exact_answer.hpp"

#include "device/screen/host_matrices.hpp"
#include "device/screen/host_unit.hpp"
#include "workloads/screening/soft_float.hpp"

namespace hotsoak::screen {
namespace {

template <class F>
constexpr soft::Layout layout_of{.exponent_bits = F::exponent_bits,
                                 .fraction_bits = F::fraction_bits};

struct SoftMath {
  template <class F, class Word>
  static Word fma(F /*format*/, Word a, Word b, Word c) {
    return static_cast<Word>(soft::fma(layout_of<F>, a, b, c));
  }
  template <class F, class Word>
  static Word add(F format, Word a, Word b) {
    return fma(format, a, F::one, b);
  }
  /// Adding -0 changes nothing, not even the sign of a zero.
  template <class F, class Word>
  static Word multiply(F format, Word a, Word b) {
    return fma(format, a, b, F::sign);
  }
  template <class F, class Word>
  static Word divide(F /*format*/, Word a, Word b) {
    return static_cast<Word>(soft::divide(layout_of<F>, a, b));
  }
  template <class F, class Word>
  static Word root(F /*format*/, Word a) {
    return static_cast<Word>(soft::root(layout_of<F>, a));
  }
  template <class F, class Word>
  static Word larger(F /*format*/, Word a, Word b) {
    return static_cast<Word>(soft::larger(layout_of<F>, a, b));
  }

  template <class To, class From>
  static To::Word convert(To /*to*/, From /*from*/, From::Word value) {
    return static_cast<To::Word>(soft::convert(layout_of<To>, layout_of<From>, value));
  }
  template <class F, class Word>
  static Word from_integer(F /*format*/, Word whole) {
    return static_cast<Word>(
        soft::from_integer(layout_of<F>, static_cast<std::make_signed_t<Word>>(whole)));
  }
  template <class F, class Word>
  static Word to_integer(F /*format*/, Word value) {
    return static_cast<Word>(soft::to_integer(layout_of<F>, value));
  }

  template <class Word>
  static Word product(Word a, Word b) {
    return static_cast<Word>(soft::long_product(a, b));
  }
  template <class Word>
  static Word high_product(Word a, Word b) {
    return static_cast<Word>(soft::long_product(a, b) >> (8 * sizeof(Word)));
  }
  template <class Word>
  static Word quotient(Word a, Word b) {
    return static_cast<Word>(soft::long_division(a, b).quotient);
  }
  template <class Word>
  static Word remainder(Word a, Word b) {
    return static_cast<Word>(soft::long_division(a, b).remainder);
  }

  template <class F>
  static void add_atomically(F format, std::uint64_t* bin, F::Word value) {
    const auto old = static_cast<F::Word>(*bin);
    if constexpr (Floating<F>) {
      *bin = add(format, old, value);
    } else {
      *bin = old + value;
    }
  }
};

/// `multiply_add(left, right, sum)` gives the next sum.
template <class Element, class MultiplyAdd>
Answer product_by(const Recipe& recipe, MultiplyAdd multiply_add) {
  return matrix_checksums<Element>(recipe, [&](const auto& factors, std::span<std::uint32_t> out) {
    for (std::size_t i = 0; i < out.size(); ++i) {
      const std::size_t row = i / matrix_columns;
      const std::size_t column = i % matrix_columns;
      out[i] = 0;
      for (std::size_t k = 0; k < matrix_depth; ++k)
        out[i] = multiply_add(factors.left[(row * matrix_depth) + k],
                              factors.right[(k * matrix_columns) + column], out[i]);
    }
  });
}

Answer exact_product(const Recipe& recipe) {
  if (recipe.type == Type::bf16) {
    return product_by<std::uint16_t>(recipe,
                                     [](std::uint32_t a, std::uint32_t b, std::uint32_t sum) {
                                       return SoftMath::fma(Fp32{}, a << 16U, b << 16U, sum);
                                     });
  }
  return product_by<std::uint8_t>(recipe, [](std::uint8_t a, std::uint8_t b, std::uint32_t sum) {
    return sum + static_cast<std::uint32_t>(a * static_cast<std::int8_t>(b));
  });
}

}  // namespace

std::optional<Answer> exact_answer(const Recipe& recipe, bool on_gpu) {
  using Operator::exp_log;
  using Operator::matrix;
  const Operator operation = recipe.operation;
  if (on_gpu && (operation == matrix || operation == exp_log || operation == Operator::softmax))
    return std::nullopt;
  if (operation == matrix) return exact_product(recipe);
  std::vector<std::uint64_t> table(table_words(recipe.lanes));
  HostUnit<SoftMath> unit(recipe.lanes, table.data());
  with_pairing(recipe, [&](auto index) {
    constexpr Pairing pairing = pairings[index()];
    if constexpr (pairing.operation != Operator::matrix)
      compute<pairing.operation, pairing.type>(unit, recipe);
  });
  return Answer(unit.checksums().begin(), unit.checksums().end());
}

}  // namespace hotsoak::screen
