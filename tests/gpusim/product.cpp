#include "gpusim/product.hpp"

#include <algorithm>

#include "gpusim/context.hpp"

namespace gpusim {
namespace {

void multiply(const Product& product, Number alpha, std::span<const Number> left,
              std::span<const Number> right, std::span<Number> out) {
  const auto& [operation, a, b, c] = product;
  const bool transposed = product.transposed();
  for (std::size_t item = 0; std::cmp_less(item, c.batch); ++item) {
    for (std::size_t column = 0; column < c.columns; ++column) {
      for (std::size_t row = 0; row < c.rows; ++row) {
        Number sum;
        for (std::size_t i = 0; i < b.rows; ++i)
          sum += left[transposed ? a.at(item, i, row) : a.at(item, row, i)] *
                 right[b.at(item, i, column)];
        out[c.at(item, row, column)] = alpha * sum;
      }
    }
  }
}

}  // namespace

bool Product::has_fitting_sizes() const {
  const auto [rows, depth] =
      transposed() ? std::pair(a.columns, a.rows) : std::pair(a.rows, a.columns);
  return rows == c.rows && depth == b.rows && b.columns == c.columns && a.batch == c.batch &&
         b.batch == c.batch && a.leading >= a.rows && b.leading >= b.rows && c.leading >= c.rows;
}

void Product::enqueue(Stream stream, double cost, Number alpha, const void* left, const void* right,
                      void* out) const {
  const auto context = Context::current();
  const std::array arrays{Array(left, a.extent(), a.type), Array(right, b.extent(), b.type),
                          Array(out, c.extent(), c.type)};
  const double flops = 2 * static_cast<double>(c.extent() * b.rows);
  std::vector<std::span<std::byte>> scales;
  for (std::size_t operand = 0; operand < 2 && is_fp4(a.type); ++operand) {
    // Tiles of 128 rows and 4 scales.
    const std::size_t rows = ((operand == 0 ? c.rows : c.columns) + 127) / 128 * 128;
    const std::size_t blocks = ((b.rows / fp4_scale_format().block) + 3) / 4 * 4;
    scales.push_back(context->memory().range(operation.scales.at(operand),
                                             static_cast<std::size_t>(c.batch) * rows * blocks));
  }
  const auto work = [=, *this, is_skewed = context->gpu().has("bad-product")] {
    for (const std::span<std::byte> own : scales)
      require(std::ranges::count(own, fp4_scale_format().one) == std::ssize(own),
              "only scales of 1 are simulated");
    std::array inputs{arrays[0].read(), arrays[1].read()};
    if (operation.compute == BLAS_CONSTANT(_COMPUTE_32F_FAST_TF32))
      std::ranges::for_each(inputs, round_to_tf32);
    std::vector<Number> result = arrays[2].read();
    multiply(*this, alpha, inputs[0], inputs[1], result);
    arrays[2].write(result);
    // The last bit of one sum, unless that is a whole number.
    if (is_skewed && result[0].real() != std::round(result[0].real()))
      *static_cast<std::byte*>(out) ^= std::byte{1};
  };
  context->enqueue(stream, cost * flops / flops_per_second, out, work);
}

}  // namespace gpusim
