// What the profiles give to stress, screening and memory.

#include <gmock/gmock.h>

#include "plan/files/suite.hpp"
#include "plan/planner.hpp"
#include "sensors/cpu/host.hpp"
#include "support/cases.hpp"
#include "support/program.hpp"
#include "workloads/workload.hpp"

namespace hotsoak::test {
namespace {

using testing::UnorderedElementsAre;

/// Two terabytes, and 112 cores with two threads each.
DeviceInfo large_host() {
  const ScratchFolder root;
  root.write("proc/meminfo", "MemTotal: 2147483648 kB\nMemAvailable: 2100000000 kB\n");
  return describe_cpu(Topology("pack:2 numa:1(memory=1099511627776) core:56 pu:2"),
                      SystemFiles(root.path()), std::nullopt);
}

DeviceInfo large_gpu() {
  return {.name = "cuda:0",
          .backend = "cuda",
          .model = "A",
          .cores = 132,
          .memory = gibibytes(79),
          .free_memory = gibibytes(78),
          .cpus = {0, 1, 2, 3}};
}

std::vector<Case> cases_of(const std::string& profile, const std::string& workload,
                           std::vector<DeviceInfo> devices) {
  Request request{.suite = read_profile(profile)};
  std::erase_if(request.suite.entries,
                [&](const Entry& entry) { return entry.workload != &find_workload(workload); });
  return make_plan(request, {.devices = std::move(devices)}).cases;
}

TEST(Memtest, KeepsItsBreadthAndDropsTestsInstead) {
  for (const auto& [profile, device, test] : {std::tuple{"standard", large_host(), "random"},
                                              {"standard", large_gpu(), "all"},
                                              {"quick", large_gpu(), "random"}}) {
    const Fields params = cases_of(profile, "memtest", {device}).at(0).params;
    EXPECT_GE(params.real("size"), 0.8 * device.free_memory.real()) << profile;
    EXPECT_EQ(params.text("test"), test) << profile;
  }
}

TEST(Stress, LoadsBothThreadsOfItsCoresAndAScreenTakesThemAll) {
  const std::vector devices{large_gpu(), large_host()};
  // One core is left to the GPU's worker.
  EXPECT_EQ(format_cpu_list(cases_of("quick", "burn", devices).at(1).cpus), "0-1,4-223");
  EXPECT_EQ(format_cpu_list(cases_of("quick", "screen", devices).at(1).cpus), "0-223");
  EXPECT_TRUE(cases_of("quick", "gemm", {large_host()}).at(0).cpus.empty());
}

TEST(Stress, KeepsToAQuotaAndToChosenCpus) {
  const ScratchFolder root;
  const Topology topology("core:2 pu:2");
  EXPECT_EQ(describe_cpu(topology, SystemFiles(root.path()), std::nullopt).core_threads.size(), 2U);
  EXPECT_TRUE(describe_cpu(topology, SystemFiles(root.path()), CpuList{0, 2}).core_threads.empty());
  root.write("proc/self/cgroup", "0::/\n");
  root.write("sys/fs/cgroup/cpu.max", "200000 100000\n");
  EXPECT_TRUE(describe_cpu(topology, SystemFiles(root.path()), std::nullopt).core_threads.empty());
}

TEST(Stress, RunsOnceInEachType) {
  for (const char* profile : {"standard", "burn-in"}) {
    for (const char* workload : {"burn", "pulse"}) {
      const auto types_on = [&](const DeviceInfo& device) {
        std::vector<std::string> types;
        for (const Case& planned : cases_of(profile, workload, {device}))
          types.push_back(planned.params.text("dtype"));
        return types;
      };
      EXPECT_THAT(types_on(large_gpu()),
                  UnorderedElementsAre("bf16", "fp16", "fp8", "tf32", "fp32", "fp64"));
      EXPECT_THAT(types_on(large_host()), UnorderedElementsAre("fp32", "fp64", "fp16", "bf16"));
    }
  }
}

TEST(Stress, EachScreenOfEachRunHasOtherDataAndSomeStartCool) {
  std::set<std::uint64_t> seeds;
  Seconds screening{};
  Seconds cooling{};
  for (int run = 0; run < 2; ++run) {
    for (const Case& planned : cases_of("burn-in", "screen", {large_host()})) {
      EXPECT_TRUE(seeds.insert(planned.seed).second);
      screening += planned.stop.max_time / 2;
      cooling += planned.delay;
    }
  }
  EXPECT_EQ(screening, Seconds(1200));
  EXPECT_GT(cooling, Seconds(60));
}

TEST(Stress, RanksOfOneLaunchShareAFreshSeedThatCanBeGivenAgain) {
  const auto seed_with = [](const std::string& variables, const std::string& options = "") {
    return Program("check --profile sdc --dry-run --json - " + options, "env " + variables)
        .json()
        .at("cases")
        .back()
        .at("seed");
  };
  const std::string slurm = "SLURM_JOB_ID=7 SLURM_STEP_NUM_TASKS=2 SLURM_STEP_ID=";
  EXPECT_EQ(seed_with(slurm + "0 SLURM_PROCID=0"), seed_with(slurm + "0 SLURM_PROCID=1"));
  EXPECT_NE(seed_with(slurm + "0 SLURM_PROCID=0"), seed_with(slurm + "1 SLURM_PROCID=0"));
  const std::string mpirun = "OMPI_COMM_WORLD_SIZE=2 PMIX_NAMESPACE=a@1 OMPI_COMM_WORLD_RANK=";
  EXPECT_EQ(seed_with(mpirun + "0 SLURM_JOB_ID=7"),
            seed_with(mpirun + "1 SLURM_JOB_ID=7 SLURM_STEP_ID=3"));
  // A batch script's own runs are no launch.
  EXPECT_NE(seed_with("SLURM_JOB_ID=7"), seed_with("SLURM_JOB_ID=7"));

  const Document plan = Program("check --profile sdc --dry-run --json -").json();
  const std::string option = "--seed " + plan.at("cases").front().at("seed").dump();
  EXPECT_THAT(plan.at("notes").dump(), testing::HasSubstr(option));
  EXPECT_EQ(seed_with("", option), plan.at("cases").back().at("seed"));
}

}  // namespace
}  // namespace hotsoak::test
