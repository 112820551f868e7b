#include "plan/nominal_rates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/units.hpp"
#include "judge/network/line_rates.hpp"
#include "judge/references.hpp"
#include "model/pcie.hpp"
#include "workloads/links/ends.hpp"

namespace hotsoak {
namespace {

/// In a shorter launch, its start and its end take too much of the time.
constexpr Seconds shortest_launch{200e-6};

/// The best that a published card reaches is 80% of its peak, and the worst 37%: an L4, at 72 W.
std::optional<Reference> product_reference(const Fields& params, const DeviceInfo& gpu) {
  const DeviceFacts facts = gpu.facts();
  if (!facts.boost_clock_khz || facts.compute_capability.empty() || !params.has("m") ||
      !params.has("n") || !params.has("k"))
    return std::nullopt;
  const double capability = parse_real(facts.compute_capability);
  const auto cores = static_cast<double>(gpu.cores);
  const double lanes = capability > 8 ? 128 : 64;
  const double peak = 2 * cores * lanes * *facts.boost_clock_khz * 1e3;
  // From Ampere on, matrix units make the shorter types at least as fast as fp32.
  const DType type = params.dtype();
  const bool is_as_fast =
      type == DType::fp32 ||
      (capability >= 8 && (type == DType::tf32 || type == DType::fp16 || type == DType::bf16));
  double operations = 2;
  for (const char* side : {"m", "n", "k"}) {
    // Each multiprocessor needs a tile of its own, and ragged tiles are slow.
    if (params.real(side) < 64 * std::sqrt(cores) || params.count(side) % 32 != 0)
      return std::nullopt;
    operations *= params.real(side);
  }
  if (!is_as_fast || Seconds(operations / peak) < shortest_launch) return std::nullopt;
  return Reference{.source = "from its multiprocessors and clock",
                   .unit = "GFLOP/s",
                   .expected = 0.6 * peak / 1e9,
                   .floor = 0.25 * peak / 1e9};
}

/// Published cards reach 67% to 93% of their bus's peak.
std::optional<Reference> memory_reference(const Fields& params, const DeviceInfo& gpu) {
  const DeviceFacts facts = gpu.facts();
  const std::string pattern = params.text_or_empty("pattern");
  if (!facts.memory_clock_khz || !facts.memory_bus_bits ||
      (pattern != "triad" && pattern != "copy") ||
      (params.dtype() != DType::fp32 && params.dtype() != DType::fp64))
    return std::nullopt;
  // Two transfers in each cycle.
  const double peak = 2 * *facts.memory_clock_khz * 1e3 * *facts.memory_bus_bits / 8;
  if (Seconds(2 * params.real("size") / peak) < shortest_launch) return std::nullopt;
  return Reference{.source = "from its memory's bus and clock",
                   .unit = "GB/s",
                   .expected = 0.8 * peak / 1e9,
                   .floor = 0.4 * peak / 1e9};
}

}  // namespace

std::optional<Reference> reference_from_design(const Case& planned, const DeviceInfo& gpu) {
  // The other processes on a GPU that shares the host's memory are the CPU's.
  if (!gpu.is_gpu() || gpu.identity.flag("shares_host_memory") || gpu.facts().partitions > 1)
    return std::nullopt;
  if (planned.workload == "gemm") return product_reference(planned.params, gpu);
  if (planned.workload == "memory") return memory_reference(planned.params, gpu);
  return std::nullopt;
}

std::optional<Reference> reference_from_link(const Case& planned, const DeviceInfo& gpu) {
  const Fields& params = planned.params;
  if (planned.data_path && !planned.spans_ranks()) {
    if (const Port* port = gpu.find_port(planned.data_path->port))
      return port_reference(*port, gpu.is_gpu(), {params.count("size")});
  }
  const DeviceFacts facts = gpu.facts();
  if (!is_host_copy(planned) || params.text("mode") != "alone" ||
      params.text("direction") == "both" || params.text("host_memory") != "pinned" ||
      params.count("size") < mebibytes(32).count || !facts.pcie_width ||
      !facts.pcie_max_generation || facts.c2c_links > 0 || facts.is_slice() || facts.vgpu ||
      facts.confidential)
    return std::nullopt;
  // With the lanes that it has: a narrow link has a rule of its own, which knows the slot.
  const double nominal = std::min(pcie_gb_per_second(*facts.pcie_max_generation, *facts.pcie_width),
                                  facts.pcie_path_gb_s.value_or(HUGE_VAL));
  // The way to a far socket can be slower than the link.
  return Reference{
      .kind = links::is_near_host(params, gpu) ? ReferenceKind::table : ReferenceKind::guide,
      .source = "its PCIe link's nominal rate",
      .unit = "GB/s",
      .expected = nominal,
      .floor = nominal / 2};
}

}  // namespace hotsoak
