// A whole back end: fp32 loops on one thread of the host. In hotsoak itself it would be
// src/backends/plain/plain.cpp.

#include <algorithm>
#include <cmath>
#include <cstring>

#include "device/backend.hpp"
#include "device/digest.hpp"
#include "device/plugin.hpp"
#include "model/case_error.hpp"
#include "platform/limits.hpp"
#include "platform/pages.hpp"

namespace hotsoak {
namespace {

class PlainDevice : public Device {
 public:
  PlainDevice();

  Bytes free_memory() override {
    const auto budget = memory_budget(SystemFiles());
    return budget ? budget->free : Bytes::from(HUGE_VAL);
  }
  Buffer allocate(Bytes size) override {
    require_memory(size, free_memory());
    const auto pages = std::make_shared<Pages>(size);
    return {pages, pages->bytes().data()};
  }
  void set_bytes(View target, std::byte value) override {
    std::fill_n(target.address, target.bytes(), value);
  }
  void upload(std::span<const std::byte> source, View target) override {
    std::ranges::copy(source, target.address);
  }
  void download(View source, std::span<std::byte> target) override {
    std::copy_n(source.address, target.size(), target.begin());
  }
  Seconds time(const std::function<void()>& enqueue) override {
    const Stopwatch stopwatch;
    enqueue();
    return stopwatch.elapsed();
  }
  Paths& paths() override {
    throw CaseError(Outcome::unsupported, "the plain back end reaches no memory but its own");
  }
};

std::span<float> floats(View array) {
  if (array.type != DType::fp32) throw unsupported_type("the plain back end", array.type);
  return {array.as<float>(), array.count};
}

Kernel plain_kernel(std::function<void()> launch) {
  return {.launch = std::move(launch), .implementation = "plain loops"};
}

/// Workloads make their inputs with this.
Kernel prepare_fill(PlainDevice& /*device*/, const problem::Fill& fill) {
  return plain_kernel([out = floats(fill.out), pattern = fill.pattern] {
    with_shape(pattern.shape, [&](auto shape) {
      for (std::size_t i = 0; i < out.size(); ++i)
        out[i] = pattern_value<shape(), float>(pattern, position_of(i));
    });
  });
}

/// The measuring loop checks every sample with this.
Kernel prepare_digest(PlainDevice& /*device*/, const problem::Digest& digest) {
  return plain_kernel([=] {
    constexpr std::size_t word_bytes = sizeof(std::uint64_t);
    const std::span sums(digest.out.as<std::uint64_t>(), digest_blocks(digest.in.bytes()));
    std::ranges::fill(sums, 0);
    for (std::size_t at = 0; at < digest.in.bytes(); at += word_bytes) {
      std::uint64_t word = 0;
      std::memcpy(&word, digest.in.address + at, std::min(word_bytes, digest.in.bytes() - at));
      sums[at / digest_block_bytes] += digest_term(word, at % digest_block_bytes / word_bytes);
    }
  });
}

Kernel prepare_triad(PlainDevice& /*device*/, const problem::Triad& triad) {
  return plain_kernel([first = floats(triad.first), second = floats(triad.second),
                       out = floats(triad.out), factor = static_cast<float>(triad.factor)] {
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = first[i] + (factor * second[i]);
  });
}

PlainDevice::PlainDevice() {
  handle(*this, prepare_fill);
  handle(*this, prepare_digest);
  handle(*this, prepare_triad);
}

constexpr Backend backend{.open = [](const DeviceInfo&) -> std::unique_ptr<Device> {
  return std::make_unique<PlainDevice>();
}};

}  // namespace
}  // namespace hotsoak

HOTSOAK_PLUGIN(hotsoak::backend)
