// Many small fp32 products A·Bᵀ, as in attention. They spend as much time on memory as on
// arithmetic. So, unlike the general product, this code does not pack A or track blocks. The last
// tile of a row or a column may overlap the one before.

#include "backends/cpu/product.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/small_products.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/packing-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hotsoak::cpu::HWY_NAMESPACE {
namespace {

constexpr std::size_t small_rows = 4;

/// `panel` holds the tile's columns of B for one k after another.
HWY_INLINE void multiply_small_tile(const float* a, const float* panel, float* c, std::size_t n,
                                    std::size_t k, bool past_cache) {
  const FullTag<float> tag;
  const std::size_t lanes = hn::Lanes(tag);
  with_zeros<float, small_rows * tile_vectors>([&](auto... sum) HWY_ATTR {
#pragma GCC unroll 2
    for (std::size_t i = 0; i < k; ++i, panel += tile_vectors * lanes) {
      std::size_t at = 0;
      ((sum = hn::MulAdd(hn::Set(tag, a[(at / tile_vectors * k) + i]),
                         hn::Load(tag, panel + (at % tile_vectors * lanes)), sum),
        ++at),
       ...);
    }
    std::size_t at = 0;
    ((store(tag, sum, c + (at / tile_vectors * n) + (at % tile_vectors * lanes), past_cache), ++at),
     ...);
  });
}

/// The output two tiles below `out`, whose rows are `n` apart.
HWY_INLINE void fetch_later_tile(const float* out, std::size_t n) {
  for (std::size_t row = 2 * small_rows; row < 3 * small_rows; ++row) {
    for (std::size_t i = 0; i < tile_columns<float>(); i += per_line<float>)
      fetch_to_second_level(out, (row * n) + i);
  }
}

HWY_INLINE void pack_item(const Product& product, std::size_t item, float* panels) {
  const std::size_t width = tile_columns<float>();
  const std::size_t whole = product.n / width * width;
  Block block{.item = item, .rows = {}, .columns = {0, whole}, .depth = {0, product.k}};
  pack_panels<float>(product, block, panels);
  if (whole == product.n) return;
  block.columns = {product.n - width, product.n};
  pack_panels<float>(product, block, panels + (whole * product.k));
}

HWY_FLATTEN void multiply_share(const Product& product, View packed, bool past_cache, Share items) {
  const std::size_t m = product.m;
  const std::size_t n = product.n;
  const std::size_t k = product.k;
  const std::size_t width = tile_columns<float>();
  const std::size_t fetch_each_tile = (std::max(m, n) * k / (m / small_rows * (n / width))) + 1;
  float* panels = packed.as<float>() + (items.thread * hwy::RoundUpTo(n, width) * k);
  for (std::size_t item = items.first; item < items.last; ++item) {
    const float* a = product.a.as<float>() + (item * m * k);
    const float* b = product.b.as<float>() + (item * n * k);
    float* c = product.c.as<float>() + (item * m * n);
    pack_item(product, item, panels);
    std::size_t fetched = 0;
    std::size_t due = 0;
    for (std::size_t column = 0; column < n; column += width) {
      for (std::size_t row = 0; row < m; row += small_rows) {
        for (due += fetch_each_tile; fetched < due; fetched += per_line<float>) {
          if (fetched < m * k) fetch_to_second_level(a, (m * k) + fetched);
          if (fetched < n * k) fetch_to_second_level(b, (n * k) + fetched);
        }
        const std::size_t top = std::min(row, m - small_rows);
        float* out = c + (top * n) + std::min(column, n - width);
        if (!past_cache) fetch_later_tile(out, n);
        multiply_small_tile(a + (top * k), panels + (column * k), out, n, k, past_cache);
      }
    }
  }
  hwy::FlushStream();
}

std::optional<Kernel> small_products(CpuDevice& device, const problem::Gemm& gemm,
                                     bool past_cache) {
  // Two pairs of matrices must fit in any core's second-level cache.
  constexpr std::size_t most_floats = 32768;
  const bool suits =
      gemm.a.type == DType::fp32 && gemm.b_transposed && gemm.batch >= 4 * device.threads() &&
      (gemm.m + gemm.n) * gemm.k <= most_floats && gemm.m >= small_rows &&
      gemm.n >= tile_columns<float>() && (!past_cache || gemm.n % hn::Lanes(FullTag<float>()) == 0);
  if (!suits) return std::nullopt;
  const Scratch packed = allocate_array(
      device, device.threads() * hwy::RoundUpTo(gemm.n, tile_columns<float>()) * gemm.k,
      DType::fp32);
  const Product product = product_of(gemm);
  return shared_kernel(DType::fp32, gemm.batch, 1, [=](auto /*element*/, Share items) {
    multiply_share(product, packed.view, past_cache, items);
  });
}

}  // namespace
}  // namespace hotsoak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hotsoak::cpu {
HWY_EXPORT(small_products);
std::optional<Kernel> small_products(CpuDevice& device, const problem::Gemm& gemm,
                                     bool past_cache) {
  return HWY_DYNAMIC_DISPATCH(small_products)(device, gemm, past_cache);
}
}  // namespace hotsoak::cpu
#endif
