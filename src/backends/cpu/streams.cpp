// Kernels that stream through arrays in order.

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/streams.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hotsoak::cpu::HWY_NAMESPACE {
namespace {

template <class Element>
void update_share(const problem::Update& update, Share share, AccessMode access) {
  auto* data = update.data.as<Element>();
  const auto factor = static_cast<RealFor<Element>>(update.factor);
  const auto addend = static_cast<RealFor<Element>>(update.addend);
  write_each(share, data, access, [=](auto tag, std::size_t i) HWY_ATTR {
    return hn::MulAdd(hn::Set(tag, factor), load(tag, data + i), hn::Set(tag, addend));
  });
}

template <class Element>
void triad_share(const problem::Triad& triad, Share share, AccessMode access) {
  const auto* first = triad.first.as<Element>();
  const auto* second = triad.second.as<Element>();
  const auto factor = static_cast<RealFor<Element>>(triad.factor);
  const auto sum = [=](auto tag, std::size_t i) HWY_ATTR {
    return hn::MulAdd(hn::Set(tag, factor), load(tag, second + i), load(tag, first + i));
  };
  write_each(share, triad.out.as<Element>(), access, sum, first, second);
}

/// Loads and stores keep every bit, so any type can be moved as floats.
StreamShape stream_of_bytes(std::string_view kernel, View out) {
  return {.kernel = kernel,
          .out = {.address = out.address, .count = out.bytes() / 4, .type = DType::fp32},
          .count = out.bytes(),
          .granule = 4 * vector_granule};
}

void copy_share(const problem::Copy& copy, Share bytes, AccessMode access) {
  const Share words{.thread = bytes.thread, .first = bytes.first / 4, .last = bytes.last / 4};
  const auto* in = copy.in.as<float>();
  const auto word = [=](auto tag, std::size_t i) HWY_ATTR { return load(tag, in + i); };
  write_each(words, copy.out.as<float>(), access, word, in);
  for (std::size_t i = words.last * 4; i < bytes.last; ++i)
    copy.out.address[i] = copy.in.address[i];
}

void set_share(std::byte* target, std::byte value, Share bytes, AccessMode access) {
  // Only an aligned array can be written past the cache.
  const bool is_aligned = reinterpret_cast<std::uintptr_t>(target) % vector_granule == 0;
  const Share words{.thread = bytes.thread,
                    .first = bytes.first / 4,
                    .last = (is_aligned ? bytes.last : bytes.first) / 4};
  const std::uint32_t word = static_cast<std::uint32_t>(value) * 0x01010101U;
  write_each(words, reinterpret_cast<float*>(target), access, [=](auto tag, std::size_t) HWY_ATTR {
    return hn::BitCast(tag, hn::Set(hn::RebindToUnsigned<decltype(tag)>(), word));
  });
  std::fill(target + (words.last * 4), target + bytes.last, value);
}

void write_bytes(CpuDevice& device, View target, std::byte value) {
  streaming_kernel(device, stream_of_bytes("set", target),
                   [=](auto /*element*/, Share share, AccessMode access) {
                     set_share(target.address, value, share, access);
                   })
      .launch();
}

Kernel prepare_update(CpuDevice& device, const problem::Update& update) {
  return streaming_kernel(
      device,
      {.kernel = "update", .out = update.data, .count = update.data.count, .in_place = true},
      [=]<class Element>(Element, Share share, AccessMode access) {
        update_share<Element>(update, share, access);
      });
}

Kernel prepare_triad(CpuDevice& device, const problem::Triad& triad) {
  return streaming_kernel(device, {.kernel = "triad", .out = triad.out, .count = triad.out.count},
                          [=]<class Element>(Element, Share share, AccessMode access) {
                            triad_share<Element>(triad, share, access);
                          });
}

Kernel prepare_copy(CpuDevice& device, const problem::Copy& copy) {
  return streaming_kernel(
      device, stream_of_bytes("copy", copy.out),
      [=](auto /*element*/, Share share, AccessMode access) { copy_share(copy, share, access); });
}

}  // namespace
}  // namespace hotsoak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hotsoak::cpu {
HWY_EXPORT(write_bytes);
void write_bytes(CpuDevice& device, View target, std::byte value) {
  HWY_DYNAMIC_DISPATCH(write_bytes)(device, target, value);
}
HOTSOAK_DISPATCH(prepare_update, problem::Update)
HOTSOAK_DISPATCH(prepare_copy, problem::Copy)
HOTSOAK_DISPATCH(prepare_triad, problem::Triad)
}  // namespace hotsoak::cpu
#endif
