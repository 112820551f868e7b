// Many small fp32 products A·Bᵀ, as in attention. Their time goes as much to memory as to
// arithmetic, and a library that sees one matrix at a time cannot overlap the two. This fetches the
// next matrices while it multiplies, and writes results past the cache.

#include "backends/cpu/libraries.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/small_products.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hotsoak::cpu::HWY_NAMESPACE {
namespace {

constexpr std::size_t tile_rows = 4;
constexpr std::size_t floats_in_line = 16;

std::size_t tile_columns() { return 2 * hn::Lanes(FullTag<float>()); }

/// `panel` holds the tile's columns of B for one k after another.
HWY_INLINE void multiply_tile(const float* a, const float* panel, float* c, std::size_t n,
                              std::size_t k, bool past_cache) {
  const FullTag<float> tag;
  const std::size_t lanes = hn::Lanes(tag);
  // Scalable vectors cannot be held in an array.
  const auto multiply = [&](auto... sum) HWY_ATTR {
    for (std::size_t i = 0; i < k; ++i, panel += 2 * lanes) {
      std::size_t at = 0;
      ((sum = hn::MulAdd(hn::Set(tag, a[(at / 2 * k) + i]), hn::Load(tag, panel + (at % 2 * lanes)),
                         sum),
        ++at),
       ...);
    }
    std::size_t at = 0;
    ((store(tag, sum, c + (at / 2 * n) + (at % 2 * lanes), past_cache), ++at), ...);
  };
  const auto zero = hn::Zero(tag);
  multiply(zero, zero, zero, zero, zero, zero, zero, zero);
}

/// Transposes a tile's rows of B, four by four.
void pack_panel(const float* rows, std::size_t k, float* panel) {
  const hn::FixedTag<float, 4> four;
  const std::size_t width = tile_columns();
  for (std::size_t j = 0; j < width; j += 4, rows += 4 * k) {
    std::size_t i = 0;
    for (; i + 4 <= k; i += 4) {
      const auto row = [&](std::size_t which)
                           HWY_ATTR { return hn::LoadU(four, rows + (which * k) + i); };
      const auto put = [&](std::size_t at, auto even_rows, auto odd_rows) HWY_ATTR {
        hn::Store(hn::InterleaveLower(four, even_rows, odd_rows), four, panel + (at * width) + j);
        hn::Store(hn::InterleaveUpper(four, even_rows, odd_rows), four,
                  panel + ((at + 1) * width) + j);
      };
      put(i, hn::InterleaveLower(four, row(0), row(2)), hn::InterleaveLower(four, row(1), row(3)));
      put(i + 2, hn::InterleaveUpper(four, row(0), row(2)),
          hn::InterleaveUpper(four, row(1), row(3)));
    }
    for (; i < k; ++i) {
      for (std::size_t which = 0; which < 4; ++which)
        panel[(i * width) + j + which] = rows[(which * k) + i];
    }
  }
}

void multiply_share(const problem::Gemm& gemm, View packed, bool past_cache, Share items) {
  const std::size_t m = gemm.m;
  const std::size_t n = gemm.n;
  const std::size_t k = gemm.k;
  const std::size_t width = tile_columns();
  const std::size_t tiles = m / tile_rows * (n / width);
  const std::size_t fetch_each_tile = (std::max(m, n) * k / tiles) + 1;
  float* panels = packed.as<float>() + (items.thread * n * k);
  for (std::size_t item = items.first; item < items.last; ++item) {
    const float* a = gemm.a.as<float>() + (item * m * k);
    const float* b = gemm.b.as<float>() + (item * n * k);
    float* c = gemm.c.as<float>() + (item * m * n);
    for (std::size_t column = 0; column < n; column += width)
      pack_panel(b + (column * k), k, panels + (column * k));
    std::size_t fetched = 0;
    for (std::size_t tile = 0; tile < tiles; ++tile) {
      for (; item + 1 < items.last && fetched < (tile + 1) * fetch_each_tile;
           fetched += floats_in_line) {
        if (fetched < m * k) __builtin_prefetch(a + (m * k) + fetched, 0, 2);
        if (fetched < n * k) __builtin_prefetch(b + (n * k) + fetched, 0, 2);
      }
      const std::size_t row = tile % (m / tile_rows) * tile_rows;
      const std::size_t column = tile / (m / tile_rows) * width;
      multiply_tile(a + (row * k), panels + (column * k), c + (row * n) + column, n, k, past_cache);
    }
  }
  hwy::FlushStream();
}

std::optional<Kernel> small_products(CpuDevice& device, const problem::Gemm& gemm) {
  // Two pairs of matrices must fit in any core's second-level cache.
  constexpr std::size_t most_floats = 32768;
  const bool suits = gemm.a.type == DType::fp32 && gemm.b_transposed &&
                     gemm.batch >= 4 * device.threads() &&
                     (gemm.m + gemm.n) * gemm.k <= most_floats && gemm.m % tile_rows == 0 &&
                     gemm.n % tile_columns() == 0;
  if (!suits) return std::nullopt;
  const Scratch packed = allocate_array(device, device.threads() * gemm.n * gemm.k, DType::fp32);
  const bool past_cache = device.outgrows_cache(gemm.c);
  return shared_kernel(DType::fp32, gemm.batch, 1, [=](auto /*element*/, Share items) {
    multiply_share(gemm, packed.view, past_cache, items);
  });
}

}  // namespace
}  // namespace hotsoak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hotsoak::cpu {
HWY_EXPORT(small_products);
std::optional<Kernel> small_products(CpuDevice& device, const problem::Gemm& gemm) {
  return HWY_DYNAMIC_DISPATCH(small_products)(device, gemm);
}
}  // namespace hotsoak::cpu
#endif
