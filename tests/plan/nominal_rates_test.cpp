// Floors for GPUs that the table lacks, and for copies to the host.

#include <gmock/gmock.h>

#include "plan/planner.hpp"
#include "support/cases.hpp"

namespace hotsoak::test {
namespace {

/// Built as an L4 is, which of all published cards falls furthest below its peak.
DeviceInfo unlisted_gpu(const Fields& more = {}) {
  DeviceInfo gpu{.name = "cuda:0",
                 .backend = "cuda",
                 .model = "Made Up",
                 .cores = 58,
                 .memory = gibibytes(22),
                 .free_memory = gibibytes(22),
                 .numa_nodes = {{.cpus = {0}, .memory = gibibytes(64), .has_cpus = true}},
                 .identity = {{"pci_id", "fffe"},
                              {"compute_capability", "8.9"},
                              {"power_limit_w", 72.0},
                              {"default_power_limit_w", 72.0},
                              {"boost_clock_khz", 2'040'000.0},
                              {"memory_clock_khz", 6'251'000.0},
                              {"memory_bus_bits", 192.0},
                              {"pcie_width", 16.0},
                              {"pcie_max_generation", 4.0}}};
  gpu.identity.merge(more);
  return gpu;
}

/// The floor below which the case fails, or with `guide` only warns. 0 if it has none.
double planned_floor(const std::string& words, const Fields& more = {},
                     ReferenceKind kind = ReferenceKind::table) {
  const Plan plan = make_plan(request_of(words), {.devices = {unlisted_gpu(more)}});
  const std::vector<Reference>& references = plan.cases.at(0).references;
  const auto found = std::ranges::find(references, kind, &Reference::kind);
  return found == references.end() ? 0 : found->floor;
}

TEST(NominalRates, AGpuOutsideTheTableIsHeldToAShareOfItsPeaks) {
  // NVIDIA gives 30.3 TFLOP/s and 300 GB/s.
  EXPECT_NEAR(planned_floor("gemm dtype=fp32"), 0.25 * 30'300, 10);
  EXPECT_NEAR(planned_floor("memory pattern=triad"), 0.4 * 300, 1);
  EXPECT_NEAR(
      planned_floor("gemm dtype=fp32", {{"power_limit_w", 36.0}, {"default_power_limit_w", 72.0}}),
      0.125 * 30'300, 10);
}

TEST(NominalRates, DoNotApplyToWorkThatCannotReachThem) {
  for (const char* words : {"gemm dtype=fp64", "gemm dtype=fp32 m=64", "gemm dtype=fp32 k=4097",
                            "memory pattern=random", "memory size=1MiB", "transfer size=1MiB"})
    EXPECT_EQ(planned_floor(words), 0) << words;
  for (const char* setting : {"vgpu", "shares_host_memory"})
    EXPECT_EQ(planned_floor("memory pattern=triad", {{setting, true}}), 0) << setting;
}

TEST(NominalRates, AHostCopyFailsBelowHalfOfItsLinkAndOthersFloorsOnlyWarn) {
  const std::string copy = "transfer to=host direction=read mode=alone size=256MiB";
  EXPECT_NEAR(planned_floor(copy), 31.5 / 2, 0.1);
  EXPECT_NEAR(planned_floor(copy, {{"pcie_path_gb_s", 15.75}}), 15.75 / 2, 0.1);
  EXPECT_EQ(planned_floor(copy, {{"c2c_links", 10.0}}), 0);
  // Our one real, healthy H100 copied at 36 GB/s.
  const Fields h100{{"pci_id", "2330"},
                    {"pcie_max_generation", 5.0},
                    {"power_limit_w", 700.0},
                    {"default_power_limit_w", 700.0}};
  EXPECT_NEAR(planned_floor(copy, h100), 31.5, 0.1);
  EXPECT_NEAR(planned_floor(copy, h100, ReferenceKind::guide), 48, 0.1);
}

TEST(NominalRates, BurnHasNoFloorWhereTheCpuSharesItsModulesPower) {
  Fields gh200{{"pci_id", "2342"}, {"power_limit_w", 900.0}, {"default_power_limit_w", 900.0}};
  EXPECT_GT(planned_floor("burn", gh200), 0);
  gh200.set("module_power_limit_w", 660.0);
  EXPECT_EQ(planned_floor("burn", gh200), 0);
}

}  // namespace
}  // namespace hotsoak::test
