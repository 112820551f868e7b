// Which devices, cores, sizes and times cases get.

#include <gmock/gmock.h>

#include "plan/files/suite.hpp"
#include "plan/gpus.hpp"
#include "plan/planner.hpp"
#include "sensors/cpu/host.hpp"
#include "support/cases.hpp"
#include "support/scratch.hpp"
#include "workloads/workload.hpp"

namespace hotsoak::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

DeviceInfo cpu_of(const std::string& topology) {
  const ScratchFolder root;
  root.write("proc/meminfo", "MemTotal: 33554432 kB\nMemAvailable: 30000000 kB\n");
  return describe_cpu(Topology(topology), SystemFiles(root.path()), std::nullopt);
}

DeviceInfo gpu(int number, CpuList near, Bytes free = gibibytes(78)) {
  return {.name = "cuda:" + std::to_string(number),
          .model = "A",
          .memory = gibibytes(79),
          .free_memory = free,
          .cpus = std::move(near)};
}

std::vector<std::string> places_of(const Plan& plan) {
  std::vector<std::string> places;
  for (const Case& planned : plan.cases)
    places.push_back(std::to_string(planned.memory_node.value_or(-1)) + ':' +
                     format_cpu_list(planned.cpus));
  return places;
}

const std::string two_sockets = "pack:2 [numa(memory=16GB)] l3:1 core:4 pu:1";

TEST(Numa, EachNodeRunsOnItsOwnCores) {
  EXPECT_THAT(
      places_of(make_plan(request_of("memory numa_node=all"), {.devices = {cpu_of(two_sockets)}})),
      ElementsAre("0:0-3", "1:4-7"));
}

TEST(Numa, NodesWithNoCpusAreLeftOutOfAllAndReachedByName) {
  const DeviceInfo cpu = cpu_of("pack:1 [numa(memory=16GB)] [numa(memory=8GB)] l3:1 core:2 pu:1");
  EXPECT_THAT(places_of(make_plan(request_of("memory numa_node=all,1"), {.devices = {cpu}})),
              ElementsAre("0:0-1", "1:"));
}

TEST(Numa, AMachineNeedsNoNodeZero) {
  const DeviceInfo cpu = cpu_of("numa:2(memory=16GB indexes=2,8) core:2 pu:1");
  EXPECT_THAT(places_of(make_plan(request_of("memory numa_node=all"), {.devices = {cpu}})),
              ElementsAre("2:0-1", "8:2-3"));
  const Case absent = make_plan(request_of("memory numa_node=0"), {.devices = {cpu}}).cases.front();
  EXPECT_THAT(obstacle_to(find_workload("memory"), absent.params, cpu),
              HasSubstr("choose among 2, 8"));
}

TEST(Stress, LoadsEveryDeviceAtOnceAndLeavesEachGpuACore) {
  const Plan plan =
      make_plan(request_of("burn hash gemm"),
                {.devices = {gpu(0, {0, 1, 2, 3}), gpu(1, {4, 5, 6, 7}), cpu_of(two_sockets)},
                 .cpu_only_where_needed = true});
  std::vector<std::string> cases;
  for (const Case& planned : plan.cases)
    cases.push_back(std::to_string(planned.step) + ' ' + planned.workload + ' ' + planned.device +
                    ' ' + planned.params.text_or_empty("dtype"));
  EXPECT_THAT(cases,
              ElementsAre("0 gemm cuda:0 fp32", "0 gemm cuda:1 fp32", "1 hash cpu ", "2 hash cpu ",
                          "3 burn cuda:0 bf16", "3 burn cuda:1 bf16", "3 burn cpu fp32"));
  EXPECT_EQ(format_cpu_list(plan.cases.back().cpus), "0-2,4-6");
  EXPECT_EQ(plan.cases.back().stop.min_time, Seconds(60));
}

TEST(Host, OneCoreRunsOneCaseAndTooManyThreadsAreRefused) {
  const DeviceInfo cpu = cpu_of("numa:1(memory=16GB) core:1 pu:1");
  EXPECT_EQ(make_plan(request_of("hash"), {.devices = {cpu}}).cases.size(), 1U);
  EXPECT_THAT(refusal_of([&] { make_plan(request_of("hash threads=2"), {.devices = {cpu}}); }),
              HasSubstr("--cpu-list"));
}

TEST(MissingGpu, GetsNoHostWorkloadAndNoShareOfMemory) {
  const Selection selection{.devices = {GpuInventory().broken_gpu(
                                "missing", {.reason = "", .cause = Fault::Cause::too_few})}};
  const Plan plan = make_plan(request_of("memtest hash", Command::check), selection);
  ASSERT_EQ(plan.cases.size(), 1U);
  EXPECT_EQ(plan.cases[0].label, "all 256KiB");
  // With no other case, this one must carry the fault.
  EXPECT_FALSE(make_plan(request_of("hash", Command::check), selection).cases.empty());
}

TEST(FillMemory, SizesEveryWorkloadOfAGpuToMostOfWhatIsFree) {
  for (const Workload& workload : catalogue()) {
    if (workload.runs_on == RunsOn::host || workload.fills_memory_by.empty()) continue;
    const DeviceInfo small = gpu(0, {}, gibibytes(8));
    // The default model is for this GPU's whole memory, of which little is free.
    const std::string model = workload.name == "train-llm" ? " model=22m" : "";
    const Case planned =
        make_plan(request_of(std::string(workload.name) + " fill_memory=true" + model),
                  {.devices = {small}})
            .cases.front();
    const double share = workload.footprint(planned.params).real() * (1 + workload.workspace) /
                         small.free_memory.real();
    EXPECT_GT(share, 0.6) << workload.name;
    EXPECT_LE(share, 0.8) << workload.name;
  }
  EXPECT_THAT(refusal_of([] { assignment_of("gemm fill_memory=true batch=2"); }),
              HasSubstr("drop one"));
}

TEST(FillMemory, LikeGpusGetOneSizeAndACrowdedOneItsOwn) {
  const Plan plan =
      make_plan(request_of("memtest"),
                {.devices = {gpu(0, {}), gpu(1, {}, mebibytes(79500)), gpu(2, {}, gibibytes(20))}});
  EXPECT_EQ(plan.cases[0].params, plan.cases[1].params);
  EXPECT_LT(plan.cases[2].params.count("size"), gibibytes(20).count);
}

Plan profile_plan(const std::string& name, const std::string& flags = "gemm") {
  Request request = request_of(flags, Command::check);
  request.suite = read_profile(name);
  std::vector<DeviceInfo> devices{gpu(0, {0}), gpu(1, {4}), cpu_of(two_sockets)};
  for (const std::size_t i : {0U, 1U}) {
    devices[i].backend = "cuda";
    devices[i].numa_nodes = devices[2].numa_nodes;
    devices[i].peers = {{.name = devices[1 - i].name, .accessible = true}};
  }
  return make_plan(request, {.devices = devices});
}

TEST(Profiles, EachCoversTheWorkloadsOfOneNodeAndEveryTermOfTheScore) {
  for (const char* name : {"quick", "standard", "burn-in"}) {
    const Plan plan = profile_plan(name);
    for (const Workload& workload : catalogue()) {
      const bool is_long =
          workload.name == "contended-copy" || workload.name == "screen-gemm" ||
          (find_option(workload.options, "members") != nullptr && workload.name != "allreduce");
      // This node has no ports.
      if (workload.name.starts_with("remote") || workload.name == "nic" ||
          workload.backend == "torch" || (is_long && name == std::string("quick")))
        continue;
      EXPECT_GT(std::ranges::count(plan.cases, workload.name, &Case::workload), 0)
          << name << workload.name;
    }
    for (const ScoreTerm& term : plan.score_terms)
      EXPECT_FALSE(term.cases.at(0).empty()) << name << term.name;
  }
}

TEST(Profiles, ADurationIsTheWholeBurnInsAndSizesItsMemoryTest) {
  const Plan plan = profile_plan("burn-in", "gemm duration=90s");
  EXPECT_EQ(plan.settings.real("total_time"), 90);
  EXPECT_EQ(plan.cases.back().stop.max_time, Seconds(5));
  EXPECT_FALSE(plan.cases.front().stop.has_duration());
  const auto memory_tested = [](const Plan& whole) {
    return std::ranges::find(whole.cases.rbegin(), whole.cases.rend(), "memtest", &Case::workload)
        ->params.count("size");
  };
  EXPECT_LT(memory_tested(plan), memory_tested(profile_plan("burn-in")));
}

}  // namespace
}  // namespace hotsoak::test
