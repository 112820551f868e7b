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
/// One lane, for the ends of a loop: the same code then gives the same bits.
template <class Element>
using SingleTag = hn::CappedTag<RealFor<Element>, 1>;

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

/// out[i] = value(tag, i) over a share that starts aligned.
template <class Element, class Value>
HWY_INLINE void write_each(Share share, Element* out, bool past_cache, Value value) {
  const FullTag<Element> full;
  const SingleTag<Element> single;
  const std::size_t lanes = hn::Lanes(full);
  std::size_t i = share.first;
  for (; i + lanes <= share.last; i += lanes) store(full, value(full, i), out + i, past_cache);
  for (; i < share.last; ++i) store(single, value(single, i), out + i);
  if (past_cache) hwy::FlushStream();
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
