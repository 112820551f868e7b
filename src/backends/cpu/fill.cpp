#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/fill.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hotsoak::cpu::HWY_NAMESPACE {
namespace {

/// Makes a batch at a time, in a loop that the compiler vectorises for this instruction set. A
/// batch never crosses a multiple of 2^32, and is short enough that its stores overlap the next
/// one's work.
template <Shape Kind, class Element>
void fill_share(const problem::Fill& fill, Share share, AccessMode access) {
  using Real = RealFor<Element>;
  constexpr std::uint32_t size = 64;
  constexpr std::uint32_t in_word = Kind == Shape::packed ? 2 : 1;
  const Pattern pattern = specialised<Kind, Element>(fill.pattern);
  std::array<Real, size> batch{};
  Real* values = batch.data();
  const hn::CappedTag<Real, size> full;
  const SingleTag<Element> single;
  for (std::size_t first = share.first; first < share.last; first += size) {
    const Position start = position_of(first);
    for (std::uint32_t word = 0; word < size / in_word; ++word) {
      const std::uint32_t low = ((start.low / in_word) + word) * in_word;
      for (std::uint32_t i = 0; i < in_word; ++i)
        values[(word * in_word) + i] =
            pattern_value<Kind, Real>(pattern, {.high = start.high, .low = low | i});
    }
    Element* out = fill.out.as<Element>() + first;
    if (first + size <= share.last) {
      for (std::size_t i = 0; i < size; i += hn::Lanes(full)) {
        if (access.prefetches && !access.past_cache) fetch_ahead(out + i);
        store(full, load(full, values + i), out + i, access.past_cache);
      }
    } else {
      for (std::size_t i = 0; first + i < share.last; ++i)
        store(single, load(single, values + i), out + i);
    }
  }
  hwy::FlushStream();
}

Kernel prepare_fill(CpuDevice& device, const problem::Fill& fill) {
  return streaming_kernel(device, {.kernel = "fill", .out = fill.out, .count = fill.out.count},
                          [=]<class Element>(Element, Share share, AccessMode access) {
                            with_shape(fill.pattern.shape, [&](auto shape) {
                              fill_share<shape(), Element>(fill, share, access);
                            });
                          });
}

}  // namespace
}  // namespace hotsoak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hotsoak::cpu {
HOTSOAK_DISPATCH(prepare_fill, problem::Fill)
}  // namespace hotsoak::cpu
#endif
