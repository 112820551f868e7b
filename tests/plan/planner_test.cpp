#include "plan/planner.hpp"

#include <gmock/gmock.h>

#include "plan/files/suite.hpp"
#include "support/cases.hpp"
#include "support/scratch.hpp"
#include "workloads/workload.hpp"

namespace hotsoak::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

const DeviceInfo planned_cpu{.name = "cpu",
                             .cores = 2,
                             .memory = gibibytes(8),
                             .free_memory = mebibytes(3000),
                             .missing_types = {"tf32"}};

Plan plan_of(const std::string& words, Command command = Command::run) {
  return make_plan(request_of(words, command), {.devices = {planned_cpu}});
}

std::vector<std::string> labels_of(const Plan& plan) {
  std::vector<std::string> labels;
  for (const Case& planned : plan.cases)
    labels.push_back(planned.params.text("dtype") + ' ' + planned.label);
  return labels;
}

Request request_from(const std::string& yaml, const std::string& flags = "gemm") {
  const ScratchFolder folder;
  folder.write("suite.yaml", yaml);
  Request request = request_of(flags);
  request.suite = read_suite(folder.path() / "suite.yaml");
  return request;
}

Plan suite_plan(const std::string& yaml, const std::string& flags = "gemm") {
  return make_plan(request_from(yaml, flags), {.devices = {planned_cpu}});
}

TEST(Planner, SweepsEveryCombination) {
  EXPECT_THAT(labels_of(plan_of("gemm dtype=float32,BF16 m=1,2 n=3 k=4")),
              ElementsAre("fp32 1x1x3x4", "fp32 1x2x3x4", "bf16 1x1x3x4", "bf16 1x2x3x4"));
  EXPECT_THAT(labels_of(plan_of("heat grid_size=8 alpha=0.5,1")),
              ElementsAre("fp32 8x8 alpha=0.5", "fp32 8x8 alpha=1"));
}

TEST(Planner, AShareOfMemoryCoversAllTheArrays) {
  EXPECT_THAT(labels_of(plan_of("memory size=50% pattern=triad,streaming")),
              ElementsAre("fp32 triad 500MiB", "fp32 streaming 1.57GB"));
}

TEST(Planner, RepeatsRestAndGetFreshSeeds) {
  const Plan plan = plan_of("gemm fft repeats=2 repeat_delay=3s seed=7");
  ASSERT_EQ(plan.cases.size(), 4U);
  EXPECT_EQ(plan.cases[2].repeat, 2U);
  EXPECT_EQ(plan.cases[2].seed, 8U);
  EXPECT_EQ(plan.cases[2].delay, Seconds(3));
  EXPECT_EQ(plan.cases[0].delay + plan.cases[3].delay, Seconds(0));
}

TEST(Planner, ASeedFixesTheShuffle) {
  const std::string words = "gemm m=1,2,3,4,5,6,7,8,9";
  const auto shuffled = labels_of(plan_of(words + " shuffle=true seed=5"));
  EXPECT_EQ(shuffled, labels_of(plan_of(words + " shuffle=true seed=5")));
  EXPECT_NE(shuffled, labels_of(plan_of(words)));
  EXPECT_THAT(shuffled, testing::UnorderedElementsAreArray(labels_of(plan_of(words))));
}

TEST(Planner, CheckLeavesOutWhatRunWouldCallUnsupported) {
  EXPECT_EQ(plan_of("gemm dtype=fp32,tf32").cases.size(), 2U);
  const Plan plan = plan_of("gemm spmm dtype=c64,tf32", Command::check);
  EXPECT_EQ(plan.cases.size(), 1U);
  EXPECT_EQ(plan.left_out.size(), 3U);
  EXPECT_THROW(plan_of("gemm dtype=tf32", Command::check), Unavailable);
}

TEST(Planner, RefusesBadInputWithTheCauseAndTheMend) {
  const std::vector<std::pair<std::string, std::string>> refusals{
      {"gemm m=0", "--m (gemm): 0 is too small; give at least 1"},
      {"gemm m=-4", "too small"},
      {"gemm k=3e9", "give at most 2147483647"},
      {"gemm m=2e9 n=2e9 batch=2e9", "choose a smaller size"},
      {"memory size=1TiB", "needs 3TiB of memory and cpu has 3.15GB free"},
      {"gemm dtype=fp33", "did you mean 'fp32'?"},
      {"atomics dtype=c64", "choose from: fp64, fp32, fp16, bf16"},
      {"gemm nx=4", "--nx is not an option of the chosen workloads"},
      {"heat alpha=2", "above 0.25 the solver is unstable; lower delta_t to 0.125"},
      {"conv height=2", "make it at most 2"},
      {"spmm density=0", "above 0"},
      {"fft nx=1 ny=1 nz=1", "make an axis longer"},
      {"gemm iterations=0", "give at least 1"},
      {"gemm repeats=1e6", "the limit is 20000"},
      {"gemn", "did you mean 'gemm'?"}};
  for (const auto& [words, message] : refusals) {
    EXPECT_THAT(refusal_of([&] { plan_of(words); }), HasSubstr(message));
  }
}

TEST(Suite, FlagsOutrankAnEntryWhichOutranksTheSettings) {
  const std::string yaml =
      "settings: {warmup: 5, iterations: 2, seed: 4}\ncases:\n- {workload: gemm, m: 8, n: 8, "
      "warmup: 6}\n";
  const Case planned = suite_plan(yaml, "n=9 duration=1m").cases.at(0);
  EXPECT_EQ(planned.label, "1x8x9x2048");
  EXPECT_EQ(planned.seed, 4U);
  EXPECT_EQ(planned.stop.warmup_samples, 6U);
  EXPECT_EQ(planned.stop.min_time, Seconds(60));
  EXPECT_FALSE(planned.stop.max_samples);
}

TEST(Suite, ReadsAsPeopleSaveIt) {
  const std::string clean = "cases:\n- {workload: heat, grid_size: 1000, dtype: [fp32, bf16]}\n";
  std::string utf16 = "\xff\xfe";
  for (const char letter : clean) utf16 += {letter, '\0'};
  for (
      const std::string& yaml :
      {utf16,
       std::string("cases:\n-\u00a0{workload:\u00a0heat, grid_size: 1000, dtype: [fp32, bf16]}\n"),
       std::string("\xef\xbb\xbf"
                   "Cases:\r\n- Workload: HEAT\r\n  Grid-Size: '1e3'\r\n  precision: float32, "
                   "bfloat16\r\n"),
       std::string("---\ncases:\n- <<: {workload: heat, grid_size: 5}\n  grid_size: 1_000\n  "
                   "dtype: fp32,bf16\n---\n"),
       std::string(
           R"({"cases": [{"workload": "heat", "grid_size": 1000.0, "dtype": ["fp32", "bf16"]}]})")}) {
    EXPECT_EQ(labels_of(suite_plan(yaml, "seed=1")), labels_of(suite_plan(clean, "seed=1")));
  }
}

TEST(Suite, ErrorsGiveTheFileAndTheLine) {
  const std::vector<std::pair<std::string, std::string>> refusals{
      {"cases:\n- workload: heat\n  gridsize: 8\n",
       ":3: unknown key 'gridsize'; did you mean 'grid_size'?"},
      {"setings: {}\n", ":1: unknown key 'setings'; did you mean 'settings'?"},
      {"cases:\n- gemn\n", ":2: unknown workload"},
      {"cases:\n- workload: gemm\n  m: 0\n", ":3: m (gemm): 0 is too small"},
      {"cases:\n- workload: gemm\n  m: 8,192\n", ":3: m: '8,192' could be one number or several"},
      {"cases:\n- workload: gemm\n  m: 1\n  M: 2\n", ":4: 'm' is given twice"},
      {"cases:\n- workload: gemm\n  m:\n", ":3: m needs a value"},
      {"cases:\n- m: 1\n", ":2: this case names no workload"},
      {"cases:\n- workload: heat\n  alpha: 9\n", ":2: heat: alpha * delta_t"},
      {"settings:\n  warmup: [1, 2]\ncases: [gemm]\n", ":2: warmup: give one value"},
      {"cases: [gemm\n", "not valid YAML"},
      {"cases:\n- &a {<<: *a}\n", "an alias is inside its own anchor"},
      {"version: 2\n", "upgrade it"},
      {"cases: []\n", "has no cases"},
      {"", "is empty"}};
  for (const auto& [yaml, message] : refusals) {
    EXPECT_THAT(refusal_of([&] { suite_plan(yaml); }),
                AllOf(HasSubstr("suite.yaml"), HasSubstr(message)));
  }
}

}  // namespace
}  // namespace hotsoak::test
