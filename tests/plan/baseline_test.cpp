#include <gmock/gmock.h>

#include "plan/files/baseline_file.hpp"
#include "plan/planner.hpp"
#include "support/cases.hpp"
#include "support/scratch.hpp"

namespace hotsoak::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;

DeviceInfo h100(const Fields& more = {}) {
  DeviceInfo gpu{
      .name = "cuda:0",
      .backend = "cuda",
      .model = "NVIDIA H100 80GB HBM3",
      .memory = gibibytes(79),
      .free_memory = gibibytes(78),
      .identity = {{"pci_id", "2330"}, {"power_limit_w", 700.0}, {"default_power_limit_w", 700.0}}};
  gpu.identity.merge(more);
  return gpu;
}

Plan plan_with(const std::string& baseline, const std::string& words,
               const DeviceInfo& device = h100()) {
  const ScratchFolder folder;
  folder.write("b.yaml", baseline);
  Request request = request_of(words);
  request.flags["baseline"] = {.values = {folder.path() / "b.yaml"}, .origin = ""};
  return make_plan(request, {.devices = {device}});
}

/// -1 if the first case has no reference of that kind.
double floor_in(const Plan& plan, ReferenceKind kind = ReferenceKind::baseline) {
  const std::vector<Reference>& references = plan.cases.front().references;
  return references.size() == 1 && references[0].kind == kind ? references[0].floor : -1;
}

double table_floor(const std::string& words, const DeviceInfo& device = h100()) {
  return floor_in(make_plan(request_of(words), {.devices = {device}}), ReferenceKind::table);
}

TEST(Table, AppliesOnlyToSizesThatCanReachIt) {
  EXPECT_NEAR(table_floor("gemm dtype=bf16"), 511000, 1);
  EXPECT_NEAR(table_floor("memory"), 2320, 0.1);
  for (const char* words : {"gemm dtype=bf16 m=1024", "gemm dtype=bf16 k=8191", "gemm dtype=c128",
                            "memory size=64MiB", "memory pattern=random", "heat grid_size=16385",
                            "schrodinger grid_size=1048576", "fill dtype=fp8"})
    EXPECT_EQ(table_floor(words), -1) << words;
}

TEST(Table, JudgesAnH100sMemoryAndProductsInEveryRealType) {
  for (const char* words : {"fill", "heat", "heat dtype=fp64", "schrodinger", "gemm dtype=fp64",
                            "gemm dtype=fp32", "gemm dtype=tf32", "gemm dtype=fp16"})
    EXPECT_GT(table_floor(words), 0) << words;
}

TEST(Table, JudgesAnA100sFp16ByTheRatePublishedForIt) {
  const auto floor_of = [](const char* pci_id) {
    return table_floor("gemm dtype=fp16", h100({{"pci_id", pci_id}}));
  };
  EXPECT_NEAR(floor_of("20b2"), 0.7 * 254000, 1);
  EXPECT_NEAR(floor_of("20b0"), 0.7 * 270000, 1);
  EXPECT_GT(table_floor("gemm dtype=fp16 m=4096 n=4096 k=4096", h100({{"pci_id", "20b2"}})), 0);
}

TEST(Table, AllowsForPowerAndMigAndSaysNothingOfTheUnknown) {
  EXPECT_NEAR(table_floor("gemm dtype=bf16", h100({{"power_limit_w", 420.0}})), 0.6 * 511000, 1);
  EXPECT_NEAR(table_floor("memory", h100({{"mig", true}, {"mig_slices", std::int64_t{2}}})),
              2320.0 / 4, 0.1);
  for (const Fields& odd : {Fields{{"power_limit_w", 200.0}}, Fields{{"mig", true}},
                            Fields{{"vgpu", true}}, Fields{{"pci_id", "0001"}}})
    EXPECT_EQ(table_floor("memory", h100(odd)), -1) << to_text(odd);
}

TEST(Table, AllowsForTheLinksThatJoinAPair) {
  const auto floor_with = [](std::size_t nvlinks) {
    DeviceInfo gpu = h100();
    gpu.peers = {{.name = "cuda:1", .accessible = true, .nvlinks = nvlinks}};
    return table_floor("transfer to=peer direction=write", gpu);
  };
  EXPECT_NEAR(floor_with(18), 0.7 * 396, 1e-6);
  EXPECT_NEAR(floor_with(6), 0.7 * 132, 1e-6);
  EXPECT_EQ(floor_with(0), -1);
}

TEST(Table, GivesPeaksInTheUnitOfTheRate) {
  const Plan plan = make_plan(request_of("spmm heat gemm dtype=fp64"), {.devices = {h100()}});
  EXPECT_NEAR(plan.cases[0].peak.value_or(Peak{}).rate, 33500, 1e-6);
  EXPECT_FALSE(plan.cases[2].peak);
  // 16 bytes an update.
  EXPECT_NEAR(plan.cases[1].peak.value_or(Peak{}).rate, 3350e3 / 16, 1e-6);
}

/// Zero where no peak bounds the rate.
double share_of_peak(const ExpectedRate& rate, const ModelBaseline& model) {
  if (rate.nvlinks || !rate.filter.params.contains("dtype")) return 0;
  const std::string& type = rate.filter.params.at("dtype").front();
  const bool is_product = rate.unit == "TFLOP/s";
  // The peak of fp64 is the vector units'.
  if (is_product && type == "fp64") return 0;
  const auto peak = model.peaks.find(is_product ? type : "memory");
  if (peak == model.peaks.end()) return 0;
  const bool has_wide_sites = type == "fp64" || rate.filter.workload == "schrodinger";
  double scale = is_product ? 1000 : 1;
  if (rate.unit == "MLUPS") scale = has_wide_sites ? 16e-3 : 8e-3;
  return rate.rate * scale / peak->second.rate;
}

TEST(Table, HasASourceForEveryValueAndNoRateAboveItsPeak) {
  for (const ModelBaseline& model :
       read_baseline(HOTSOAK_SOURCE_DIR "/references/gpus.yaml").models) {
    for (const auto& [limit, peak] : model.peaks)
      EXPECT_THAT(peak.source, testing::Not(HasSubstr("baseline")));
    for (const ExpectedRate& rate : model.rates) {
      EXPECT_NE(rate.source, "");
      EXPECT_LT(share_of_peak(rate, model), 1) << rate.origin;
    }
  }
}

// The prolog multiplies in fp16. The floor from a GPU's design would let it pass at 3% of its rate.
TEST(Table, JudgesFp16WhereItJudgesBf16OnNvidia) {
  for (const ModelBaseline& model :
       read_baseline(HOTSOAK_SOURCE_DIR "/references/gpus.yaml").models) {
    const auto has = [&](const char* type) {
      return std::ranges::any_of(model.rates, [&](const ExpectedRate& rate) {
        return rate.filter.workload == "gemm" &&
               std::ranges::count(rate.filter.params.at("dtype"), type) > 0;
      });
    };
    // AMD's ids start so.
    if (!model.pci_ids.front().starts_with('7')) {
      EXPECT_EQ(has("fp16"), has("bf16")) << model.pci_ids.front();
    }
  }
}

const std::string own_form = R"(
models:
  - model: nvidia h100*
    rates:
      - {workload: gemm, rate: 1, unit: TFLOP/s}
      - {workload: gemm, params: {dtype: bfloat16, m: 4096}, rate: 600, unit: TFLOP/s, floor_percent: 50}
      - {workload: conv, backend: cpu, rate: 9, unit: images/s}
)";

TEST(Baseline, TheMostSpecificRateAppliesInPlaceOfTheTable) {
  EXPECT_EQ(floor_in(plan_with(own_form, "gemm dtype=bf16 m=4096")), 300000);
  EXPECT_EQ(floor_in(plan_with(own_form, "gemm dtype=bf16")), 850);
  EXPECT_EQ(floor_in(plan_with(own_form, "conv")), -1);
  EXPECT_NEAR(floor_in(plan_with(own_form, "memory"), ReferenceKind::table), 2320, 0.1);
}

TEST(Baseline, AWholeHostsRateIsNotHeldAgainstOneNumaNode) {
  const std::string whole =
      "models: [{model: '*', rates: [{workload: memory, rate: 100, unit: GB/s}]}]";
  EXPECT_EQ(floor_in(plan_with(whole, "memory", small_cpu())), 85);
  EXPECT_EQ(floor_in(plan_with(whole, "memory numa_node=all", small_cpu())), -1);
}

TEST(Baseline, TheExampleApplies) {
  const Plan plan = plan_with(ScratchFolder().read(HOTSOAK_SOURCE_DIR "/examples/baseline.yaml"),
                              "gemm dtype=bf16");
  EXPECT_EQ(floor_in(plan), 552500);
  EXPECT_THAT(plan.notices, IsEmpty());
}

TEST(Baseline, OneThatFitsNothingWarnsWithTheDevicesName) {
  EXPECT_THAT(plan_with("H200: {fp32_tflops: 60}", "gemm").notices.at(0).text,
              HasSubstr("'NVIDIA H100 80GB HBM3'"));
  EXPECT_THAT(plan_with(own_form, "fft").notices.at(0).text,
              HasSubstr("no rate for any of its cases"));
}

TEST(Baseline, TakesTorchHammersTargets) {
  const std::string targets = R"({"H100": {"benchmarks": {
      "batched_gemm": {"float32": {"target_gflops": 50000}, "tf32": {"target_gflops": 300000, "min_efficiency": 90}},
      "3d_fft": {"complex64": {"target_gflops": 1000}},
      "convolution": {"float32": {"target_imgps": 5000000}},
      "heat_equation": {"float32": {"target_gbps": 3000}}}}, "NVIDIA": {"fp32_tflops": 1}})";
  EXPECT_EQ(floor_in(plan_with(targets, "gemm")), 35000);
  EXPECT_EQ(floor_in(plan_with(targets, "gemm dtype=tf32")), 270000);
  EXPECT_EQ(floor_in(plan_with(targets, "fft dtype=c64")), 700);
  EXPECT_EQ(floor_in(plan_with(targets, "conv")), 3500);
  EXPECT_EQ(plan_with(targets, "conv").cases[0].references[0].unit, "images/s");
  const Plan heat = plan_with(targets, "heat");
  EXPECT_EQ(floor_in(heat), -1);
  EXPECT_THAT(heat.notices,
              testing::Contains(testing::Field(
                  &Notice::text, AllOf(HasSubstr("b.yaml:5"), HasSubstr("is not target_mlups")))));
}

TEST(Baseline, TakesTorchHammersPeaksOnlyWhereTheUnitsAgreeAndThePeakIsInReach) {
  const std::string peaks =
      "H100:\n  fp16_tflops: 900\n  fp32_tflops: 60\n  memory_bandwidth_gbps: 3000\n  tdp_watts: "
      "700\n";
  EXPECT_EQ(floor_in(plan_with(peaks, "gemm dtype=bf16")), 630000);
  EXPECT_EQ(floor_in(plan_with(peaks, "memory")), 1470);
  for (const char* words : {"heat", "schrodinger", "fft", "memory pattern=random"})
    EXPECT_EQ(floor_in(plan_with(peaks, words)), -1) << words;
  const std::string architecture = small_cpu().identity.text("architecture");
  EXPECT_EQ(floor_in(plan_with(architecture + ": {fp32_tflops: 1}", "gemm", small_cpu())), 700);
}

TEST(Baseline, ABadOneIsRefusedWithItsPlace) {
  const auto with_rate = [](const std::string& rate) {
    return "models:\n  - model: '*'\n    rates:\n      - {" + rate + "}\n";
  };
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {with_rate("workload: gemm, rate: 5, unit: GB/s"), "b.yaml:4: the rate is in GB/s"},
           {with_rate("workload: memory, rate: 5, unit: Gb/s"), "the rate is in Gb/s"},
           {with_rate("workload: gemm, rate: .nan, unit: GFLOP/s"), "b.yaml:4: rate"},
           {with_rate("workload: gemm, rate: 0, unit: GFLOP/s"), "too small"},
           {with_rate("workload: gemm, rate: 5"), "has no 'unit'"},
           {with_rate("workload: gem, rate: 5, unit: GFLOP/s"), "did you mean 'gemm'?"},
           {with_rate("workload: gemm, rate: 5, unit: GFLOP/s, params: {dtyp: fp32}"),
            "did you mean 'dtype'?"},
           {"modles:\n  - model: a\n", "did you mean 'models'?"},
           {"version: 2\nmodels: []\nnew: 1\n", "upgrade it"},
           {"H100: {fp32_tflop: 60}\n", "'fp32_tflop' is not known"},
           {"H100: {fp32_tflops: fast}\n", "b.yaml:1: fp32_tflops"},
           {"{\"H100\": ", "not valid YAML"},
           {"", "is empty"}}) {
    EXPECT_THAT(refusal_of([&] { plan_with(text, "gemm memory"); }), HasSubstr(message));
  }
}

}  // namespace
}  // namespace hotsoak::test
