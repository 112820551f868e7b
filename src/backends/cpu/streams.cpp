// Sweeps through arrays in order.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/streams.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hotsoak::cpu::HWY_NAMESPACE {
namespace {

template <class Element>
void update_share(const problem::Update& update, Share share) {
  auto* data = update.data.as<Element>();
  const auto factor = static_cast<RealFor<Element>>(update.factor);
  const auto addend = static_cast<RealFor<Element>>(update.addend);
  write_each(share, data, false, [=](auto tag, std::size_t i) HWY_ATTR {
    return hn::MulAdd(hn::Set(tag, factor), load(tag, data + i), hn::Set(tag, addend));
  });
}

template <class Element>
void triad_share(const problem::Triad& triad, bool past_cache, Share share) {
  const auto* first = triad.first.as<Element>();
  const auto* second = triad.second.as<Element>();
  const auto factor = static_cast<RealFor<Element>>(triad.factor);
  write_each(share, triad.out.as<Element>(), past_cache, [=](auto tag, std::size_t i) HWY_ATTR {
    return hn::MulAdd(hn::Set(tag, factor), load(tag, second + i), load(tag, first + i));
  });
}

void copy_share(const problem::Copy& copy, bool past_cache, Share bytes) {
  // Loads and stores keep every bit, so any type can be moved as floats.
  const Share words{.thread = bytes.thread, .first = bytes.first / 4, .last = bytes.last / 4};
  const auto* in = copy.in.as<float>();
  write_each(words, copy.out.as<float>(), past_cache,
             [=](auto tag, std::size_t i) HWY_ATTR { return load(tag, in + i); });
  for (std::size_t i = words.last * 4; i < bytes.last; ++i)
    copy.out.address[i] = copy.in.address[i];
}

Kernel prepare_update(CpuDevice& /*device*/, const problem::Update& update) {
  return shared_kernel(
      update.data.type, update.data.count, vector_granule,
      [=](auto element, Share share) { update_share<decltype(element)>(update, share); });
}

Kernel prepare_triad(CpuDevice& device, const problem::Triad& triad) {
  const bool past_cache = device.outgrows_cache(triad.out);
  return shared_kernel(
      triad.out.type, triad.out.count, vector_granule,
      [=](auto element, Share share) { triad_share<decltype(element)>(triad, past_cache, share); });
}

Kernel prepare_copy(CpuDevice& device, const problem::Copy& copy) {
  const bool past_cache = device.outgrows_cache(copy.out);
  return shared_kernel(DType::fp32, copy.out.bytes(), 4 * vector_granule,
                       [=](auto /*element*/, Share share) { copy_share(copy, past_cache, share); });
}

}  // namespace
}  // namespace hotsoak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hotsoak::cpu {
HOTSOAK_DISPATCH(prepare_update, problem::Update)
HOTSOAK_DISPATCH(prepare_copy, problem::Copy)
HOTSOAK_DISPATCH(prepare_triad, problem::Triad)
}  // namespace hotsoak::cpu
#endif
