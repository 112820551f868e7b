// Highway includes a kernel's file once for each instruction set, and this header with it.
#if defined(HOTSOAK_SIMD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HOTSOAK_SIMD_INL
#undef HOTSOAK_SIMD_INL
#else
#define HOTSOAK_SIMD_INL
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include "backends/cpu/cpu_device.hpp"
#include "backends/cpu/elements.hpp"
#include "backends/cpu/team.hpp"

HWY_BEFORE_NAMESPACE();
namespace hotsoak::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;  // NOLINT(misc-unused-alias-decls)

template <class Element>
using FullTag = hn::ScalableTag<RealFor<Element>>;
/// A vector of one lane, for the ends of a loop. Using the same code there gives the same bits.
template <class Element>
using SingleTag = hn::CappedTag<RealFor<Element>, 1>;

inline constexpr std::size_t cache_line = 64;
template <class Element>
inline constexpr std::size_t per_line = cache_line / sizeof(Element);

/// The address `ahead` elements after `from`. It may be beyond the array.
template <class Element>
HWY_INLINE const void* address_of(const Element* from, std::size_t ahead) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not be moved past its array.
  return reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(from) +
                                       (ahead * sizeof(Element)));
}

template <class Element>
HWY_INLINE void fetch_to_second_level(const Element* from, std::size_t ahead = 0) {
  __builtin_prefetch(address_of(from, ahead), 0, 2);
}

/// Prefetches far enough beyond `at` to cover the latency of main memory.
template <class Element>
HWY_INLINE void fetch_ahead(const Element* at) {
  __builtin_prefetch(address_of(at, 2048 / sizeof(Element)));
}

template <class Tag, class Element>
HWY_INLINE hn::Vec<Tag> load(Tag tag, const Element* from) {
  if constexpr (sizeof(Element) == 2) {
    return hn::PromoteTo(tag, hn::LoadU(hn::Rebind<Element, Tag>(), from));
  } else {
    return hn::LoadU(tag, from);
  }
}

/// `past_cache` needs `to` aligned to the vector, and a call of hwy::FlushStream before others
/// read.
template <class Tag, class Element>
HWY_INLINE void store(Tag /*tag*/, hn::Vec<Tag> values, Element* to, bool past_cache = false) {
  using Bits = hwy::MakeUnsigned<Element>;
  const hn::Rebind<Bits, Tag> bits_tag;
  hn::Vec<decltype(bits_tag)> bits;
  if constexpr (sizeof(Element) == 2) {
    bits = hn::BitCast(bits_tag, hn::DemoteTo(hn::Rebind<Element, Tag>(), values));
  } else {
    bits = hn::BitCast(bits_tag, values);
  }
  auto* target = reinterpret_cast<Bits*>(to);
  if constexpr (HWY_MAX_LANES_D(Tag) * sizeof(Element) >= 16) {
    if (past_cache) {
      hn::Stream(bits, bits_tag, target);
      return;
    }
  }
  hn::StoreU(bits, bits_tag, target);
}

/// out[i] = value(tag, i) over a share that starts aligned. `value` reads the `inputs` at i.
template <class Element, class Value, class... Inputs>
HWY_INLINE void write_each(Share share, Element* out, AccessMode access, Value value,
                           const Inputs*... inputs) {
  const FullTag<Element> full;
  const SingleTag<Element> single;
  const std::size_t lanes = hn::Lanes(full);
  std::size_t i = share.first;
  if (access.prefetches) {
    // Two streams, since a core's own prefetcher keeps only so much of one in flight. They are an
    // odd number of granules apart, and so in different cache sets.
    const std::size_t granules = (share.last - i) / vector_granule / 2;
    const std::size_t half = (granules == 0 ? 0 : (granules - 1) | 1U) * vector_granule;
    for (const std::size_t end = i + half; i < end; i += lanes) {
      for (const std::size_t at : {i, i + half}) {
        (fetch_ahead(inputs + at), ...);
        if (!access.past_cache) fetch_ahead(out + at);
        store(full, value(full, at), out + at, access.past_cache);
      }
    }
    i += half;
  }
  for (; i + lanes <= share.last; i += lanes)
    store(full, value(full, i), out + i, access.past_cache);
  for (; i < share.last; ++i) store(single, value(single, i), out + i);
  if (access.past_cache) hwy::FlushStream();
}

/// A Kernel that runs `work(Element{}, share)` over the shares of `count`.
template <class Work>
Kernel shared_kernel(DType type, std::size_t count, std::size_t granule, Work work) {
  return with_element(type, [&](auto element) {
    return own_kernel(hwy::TargetName(HWY_TARGET), type, [=] {
      share_out(count, granule, [&](Share share) { work(element, share); });
    });
  });
}

/// As shared_kernel, for `work(Element{}, share, access)` in this CPU's fastest AccessMode.
template <class Work>
Kernel streaming_kernel(CpuDevice& device, const StreamShape& shape, Work work) {
  const AccessMode access = with_element(shape.out.type, [&](auto element) {
    return device.access_tuner().fastest(
        shape, [&](Share share, AccessMode tried) { work(element, share, tried); });
  });
  Kernel kernel = shared_kernel(shape.out.type, shape.count, shape.granule,
                                [=](auto element, Share share) { work(element, share, access); });
  kernel.details.set("sweep", name_of(access));
  return kernel;
}

}  // namespace hotsoak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

#ifndef HOTSOAK_DISPATCH
/// Defines `name` as the variant of it that suits the CPU that runs it.
#define HOTSOAK_DISPATCH(name, Problem)                  \
  HWY_EXPORT(name);                                      \
  Kernel name(CpuDevice& device, const Problem& given) { \
    return HWY_DYNAMIC_DISPATCH(name)(device, given);    \
  }
#endif
