#include "backends/cpu/cpu_device.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "backends/cpu/limits.hpp"
#include "backends/cpu/team.hpp"
#include "device/backend.hpp"
#include "device/plugin.hpp"
#include "system/limits.hpp"
#include "system/pages.hpp"

namespace hotsoak::cpu {

CpuDevice::CpuDevice(const DeviceInfo& info)
    : threads_(info.cpus.size()), cache_(info.cache), paths_(info.cpus) {
  start_team(info.cpus);
  handle(*this, prepare_fill);
  handle(*this, prepare_permutation);
  handle(*this, prepare_bins);
  handle(*this, prepare_digest);
  handle(*this, prepare_gemm);
  handle(*this, prepare_conv);
#ifdef HOTSOAK_HAS_FFTW
  handle(*this, prepare_fft);
#endif
  handle(*this, prepare_spmm);
  handle(*this, prepare_stencil);
  handle(*this, prepare_wave_step);
  handle(*this, prepare_update);
  handle(*this, prepare_scatter);
  handle(*this, prepare_copy);
  handle(*this, prepare_triad);
  handle(*this, prepare_histogram);
  handle(*this, prepare_march);
  handle(*this, prepare_host_task);
  handle(*this, prepare_warp_copy);
  handle(*this, prepare_engine_copy);
  handle(*this, prepare_probe);
  handle(*this, prepare_all_reduce);
}

Bytes CpuDevice::free_memory() {
  const auto budget = memory_budget(SystemFiles());
  return budget ? budget->free : Bytes::from(HUGE_VAL);
}

Buffer CpuDevice::allocate(Bytes size) {
  if (size >= mebibytes(1)) require_memory(size, free_memory());
  // Arrays that all started on a huge page would compete for the same cache sets.
  constexpr std::size_t stagger = 4096 + 512;
  const std::size_t offset = allocations_++ % 8 * stagger;
  const auto pages = std::make_shared<Pages>(Bytes{size.count + offset});
  const View array{
      .address = pages->bytes().subspan(offset).data(), .count = size.count, .type = DType::fp8};
  // Kernels share an array out in the same way, so each page is near the thread that will use it.
  set_bytes(array, std::byte{0});
  return {pages, array.address};
}

void CpuDevice::set_bytes(View target, std::byte value) {
  share_out(target.bytes(), 4096, [&](Share share) {
    std::memset(target.address + share.first, static_cast<int>(value), share.last - share.first);
  });
}

void CpuDevice::upload(std::span<const std::byte> source, View target) {
  std::memcpy(target.address, source.data(), source.size());
}

void CpuDevice::download(View source, std::span<std::byte> target) {
  std::memcpy(target.data(), source.address, target.size());
}

Seconds CpuDevice::time(const std::function<void()>& enqueue) {
  const Stopwatch stopwatch;
  enqueue();
  return stopwatch.elapsed();
}

std::optional<Peak> CpuDevice::measure_limit(const std::string& name) {
  const auto best_of = [&](std::string_view loop, Bytes memory, int passes) {
    return std::ranges::max(time_loop(limit_loop(loop), threads_, memory, passes));
  };
  double& limit = limits_[name];
  if (name == "memory") {
    const Bytes memory = std::max(Bytes{8 * cache_.count}, mebibytes(128));
    if (memory > free_memory()) return std::nullopt;
    if (limit == 0) limit = std::max(best_of("update", memory, 5), best_of("copy", memory, 5));
    return Peak{.source = "the measured bandwidth limit", .rate = limit};
  }
  // Matrix units go far beyond what vectors can do.
  if (name == "bf16" &&
      SystemFiles().field("/proc/cpuinfo", "flags").value_or("").find("amx_bf16") !=
          std::string::npos)
    return std::nullopt;
  if (name != "fp32" && name != "fp64" && name != "bf16") return std::nullopt;
  limit = std::max(limit, best_of(name, {}, 5));
  return Peak{.source = "the measured " + name + " multiply-add limit", .rate = limit};
}

namespace {

constexpr Backend backend{.open = [](const DeviceInfo& info) -> std::unique_ptr<Device> {
  return std::make_unique<CpuDevice>(info);
}};

}  // namespace
}  // namespace hotsoak::cpu

HOTSOAK_PLUGIN(hotsoak::cpu::backend)
