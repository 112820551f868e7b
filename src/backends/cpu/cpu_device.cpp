#include "backends/cpu/cpu_device.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "backends/cpu/limits.hpp"
#include "backends/cpu/team.hpp"
#include "device/backend.hpp"
#include "device/plugin.hpp"
#include "platform/limits.hpp"
#include "platform/pages.hpp"
#include "platform/write_watch.hpp"

namespace hotsoak::cpu {
namespace {

/// For a kernel that was rewritten since the first release, and has another rate.
template <auto Prepare, class Problem>
Kernel revised(CpuDevice& device, const Problem& given) {
  Kernel kernel = Prepare(device, given);
  kernel.details.set("revision", std::int64_t{2});
  return kernel;
}

Kernel revised_if_private(CpuDevice& device, const problem::Histogram& given) {
  return given.contended ? prepare_histogram(device, given)
                         : revised<prepare_histogram>(device, given);
}

}  // namespace

CpuDevice::CpuDevice(const DeviceInfo& info)
    : cpus_(info.cpus), cache_(info.cache), access_tuner_(info.cache), paths_(info.cpus) {
  start_team(info.cpus);
  handle(*this, revised<prepare_fill, problem::Fill>);
  handle(*this, prepare_permutation);
  handle(*this, prepare_bins);
  handle(*this, prepare_digest);
  handle(*this, prepare_gemm);
  handle(*this, prepare_conv);
  handle(*this, revised<prepare_fft, problem::Fft>);
  handle(*this, revised<prepare_spmm, problem::Spmm>);
  handle(*this, prepare_stencil);
  handle(*this, revised<prepare_wave_step, problem::WaveStep>);
  handle(*this, prepare_update);
  handle(*this, prepare_scatter);
  handle(*this, prepare_copy);
  handle(*this, prepare_triad);
  handle(*this, revised_if_private);
  handle(*this, prepare_march);
  handle(*this, prepare_screen);
  handle(*this, prepare_host_task);
  handle(*this, prepare_warp_copy);
  handle(*this, prepare_engine_copy);
  handle(*this, prepare_probe);
  handle(*this, prepare_collective);
}

Bytes CpuDevice::core_cache() {
#ifdef _SC_LEVEL2_CACHE_SIZE
  if (const long size = sysconf(_SC_LEVEL2_CACHE_SIZE); size > 0)
    return {std::min(static_cast<std::size_t>(size), mebibytes(2).count)};
#endif
  // Arm servers do not report the size, and have at least this much.
  return mebibytes(1);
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
  share_out(array.bytes(), 4096, [&](Share share) {
    std::memset(array.address + share.first, 0, share.last - share.first);
  });
  return {pages, array.address};
}

void CpuDevice::set_bytes(View target, std::byte value) { write_bytes(*this, target, value); }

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

std::optional<int> CpuDevice::find_writer(View element, const std::function<void()>& launches,
                                          Seconds length) {
  return cpu_that_writes({element.address, element.bytes()}, launches, 2 * length + Seconds(0.03));
}

std::optional<Peak> CpuDevice::measure_limit(const std::string& name) {
  const auto best_of = [&](std::string_view loop, Bytes memory, int passes) {
    double best = 0;
    for (const auto& rates : time_loops(limit_loops(loop), threads(), memory, passes))
      best = std::max(best, std::ranges::max(rates));
    return best;
  };
  double& limit = limits_[name];
  if (name == "memory") {
    const Bytes memory = std::max(Bytes{8 * cache_.count}, mebibytes(128));
    if (memory > free_memory()) return std::nullopt;
    if (limit == 0) limit = std::max(best_of("update", memory, 3), best_of("copy", memory, 2));
    return Peak{.source = "the measured bandwidth limit", .rate = limit};
  }
  // AMX is far faster than our vector loop, so that loop would not measure the real limit.
  if (name == "bf16" &&
      SystemFiles().field("/proc/cpuinfo", "flags").value_or("").find("amx_bf16") !=
          std::string::npos)
    return std::nullopt;
  if (name != "fp32" && name != "fp64" && name != "bf16") return std::nullopt;
  limit = std::max(limit, best_of(name, {}, 6));
  return Peak{.source = "the measured " + name + " multiply-add limit", .rate = limit};
}

namespace {

constexpr Backend backend{.open = [](const DeviceInfo& info) -> std::unique_ptr<Device> {
  return std::make_unique<CpuDevice>(info);
}};

}  // namespace
}  // namespace hotsoak::cpu

HOTSOAK_PLUGIN(hotsoak::cpu::backend)
