#pragma once

#include "backends/cpu/cpu_device.hpp"

namespace hotsoak::cpu {

/// Where the rows of a product's left operand lie, in real elements. A matrix is one line of rows,
/// each a single run. A convolution's rows are the windows of its images, which overlap.
struct RowLayout {
  /// From one row to the next in a line, and what is skipped at the end of a line and of an image.
  std::size_t step, after_line = 0, after_image = 0;
  std::size_t rows_in_line, lines_in_image = 1;
  /// A row is made of runs of this length, `run_step` apart.
  std::size_t run, run_step = 0;
};

/// c = a·b + bias on real views, for each of `batch` matrices. A complex product is a real one of
/// twice the `n` and `k`, with each element of b standing for the block [re im; -im re].
struct Product {
  View a, b, c;
  /// One for each column; may be empty.
  View bias{};
  std::size_t batch, m, n, k;
  bool b_transposed, is_complex = false;
  RowLayout rows;
};

Product product_of(const problem::Gemm& gemm);
Product product_of(const problem::Conv& conv);

struct ProductStyle {
  /// Whether to write the output past the cache, where that is aligned.
  bool past_cache = false;
  /// The most of B that a thread packs at once.
  Bytes block{CpuDevice::core_cache().count / 2};
};

/// Our own blocked product, for every type that the CPU has.
Kernel own_product(CpuDevice& device, const Product& product, ProductStyle style);

/// A faster kernel for many small fp32 products with B transposed. Nothing for any other problem.
std::optional<Kernel> small_products(CpuDevice& device, const problem::Gemm& gemm, bool past_cache);

}  // namespace hotsoak::cpu
