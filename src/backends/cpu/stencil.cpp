#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/stencil.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hotsoak::cpu::HWY_NAMESPACE {
namespace {

template <class Tag, class Element>
HWY_INLINE hn::Vec<Tag> relaxed(Tag tag, const Element* at, std::size_t n, RealFor<Element> rate) {
  const auto centre = load(tag, at);
  const auto around = hn::Add(hn::Add(load(tag, at - 1), load(tag, at + 1)),
                              hn::Add(load(tag, at - n), load(tag, at + n)));
  return hn::MulAdd(hn::Set(tag, rate), hn::NegMulAdd(hn::Set(tag, 4), centre, around), centre);
}

/// Rows are counted through all planes.
template <class Element>
void stencil_rows(const problem::Stencil& stencil, Share rows, AccessMode access) {
  const FullTag<Element> full;
  const SingleTag<Element> single;
  const std::size_t lanes = hn::Lanes(full);
  const std::size_t n = stencil.n;
  const auto rate = static_cast<RealFor<Element>>(stencil.rate);
  const auto* in = stencil.in.as<Element>();
  auto* out = stencil.out.as<Element>();
  for (std::size_t row = rows.first; row < rows.last; ++row) {
    const std::size_t left = row * n;
    const std::size_t right = left + n - 1;
    if (row % n == 0 || row % n == n - 1) {
      std::copy_n(in + left, n, out + left);
      continue;
    }
    out[left] = in[left];
    std::size_t i = left + 1;
    for (; i < right && i % lanes != 0; ++i)
      store(single, relaxed(single, in + i, n, rate), out + i);
    for (; i + lanes <= right; i += lanes) {
      // Only the row below comes from memory.
      fetch_ahead(in + i + n);
      if (access.prefetches && !access.past_cache) fetch_ahead(out + i);
      store(full, relaxed(full, in + i, n, rate), out + i, access.past_cache);
    }
    for (; i < right; ++i) store(single, relaxed(single, in + i, n, rate), out + i);
    out[right] = in[right];
  }
  hwy::FlushStream();
}

Kernel prepare_stencil(CpuDevice& device, const problem::Stencil& stencil) {
  return streaming_kernel(
      device,
      {.kernel = "stencil", .out = stencil.out, .count = stencil.planes * stencil.n, .granule = 1},
      [=]<class Element>(Element, Share rows, AccessMode access) {
        stencil_rows<Element>(stencil, rows, access);
      });
}

}  // namespace
}  // namespace hotsoak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hotsoak::cpu {
HOTSOAK_DISPATCH(prepare_stencil, problem::Stencil)
}  // namespace hotsoak::cpu
#endif
