#include <gmock/gmock.h>

#include "platform/limits.hpp"
#include "platform/run_to_end.hpp"
#include "platform/threads.hpp"
#include "sensors/cpu/host.hpp"
#include "support/cases.hpp"
#include "support/scratch.hpp"

namespace hotsoak::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Machine : public testing::Test {
 protected:
  Machine() {
    root.write("proc/meminfo", "MemTotal:  8388608 kB\nMemFree: 1 kB\nMemAvailable: 4194304 kB\n");
  }

  ScratchFolder root;
  SystemFiles files{root.path()};
  Topology two_sockets{"pack:2 [numa(memory=8GiB)] l3:1(size=32MiB) core:4 pu:2"};
};

TEST_F(Machine, TakesOneThreadForEachCore) {
  const DeviceInfo cpu = describe_cpu(two_sockets, files, std::nullopt);
  EXPECT_THAT(cpu.cpus, ElementsAre(0, 2, 4, 6, 8, 10, 12, 14));
  EXPECT_EQ(cpu.cache, mebibytes(64));
  EXPECT_EQ(cpu.memory, gibibytes(8));
  EXPECT_EQ(cpu.free_memory, gibibytes(4));
}

TEST_F(Machine, ACpuListOverridesButCannotLeaveTheCpuset) {
  const DeviceInfo cpu = describe_cpu(two_sockets, files, CpuList{0, 1, 2});
  EXPECT_EQ(cpu.cores, 3U);
  EXPECT_EQ(cpu.cache, mebibytes(32));
  EXPECT_THAT(refusal_of([&] { describe_cpu(two_sockets, files, CpuList{16}); }),
              HasSubstr("among 0-15"));
}

TEST_F(Machine, ALimitOnAnAncestorGroupBinds) {
  root.write("proc/self/cgroup", "0::/jobs/7\n");
  root.write("sys/fs/cgroup/jobs/7/cpu.max", "max 100000\n");
  root.write("sys/fs/cgroup/jobs/7/memory.max", "max\n");
  root.write("sys/fs/cgroup/jobs/cpu.max", "250000 100000\n");
  root.write("sys/fs/cgroup/jobs/memory.max", "1000\n");
  root.write("sys/fs/cgroup/jobs/memory.current", "600\n");
  root.write("sys/fs/cgroup/jobs/memory.stat", "anon 400\ninactive_file 200\n");
  const DeviceInfo cpu = describe_cpu(two_sockets, files, std::nullopt);
  EXPECT_EQ(cpu.cores, 2U);
  EXPECT_EQ(cpu.memory.count, 1000U);
  EXPECT_EQ(cpu.free_memory.count, 600U);
}

TEST_F(Machine, TheTightestOfNestedGroupsBindsAndAThrottleCountsAsALimit) {
  root.write("proc/self/cgroup", "0::/job/step/task\n");
  // The job's other steps have taken most of its memory.
  root.write("sys/fs/cgroup/job/memory.max", "9000\n");
  root.write("sys/fs/cgroup/job/memory.high", "max\n");
  root.write("sys/fs/cgroup/job/memory.current", "8500\n");
  root.write("sys/fs/cgroup/job/step/memory.max", "5000\n");
  root.write("sys/fs/cgroup/job/step/memory.high", "4000\n");
  root.write("sys/fs/cgroup/job/step/memory.current", "1000\n");
  EXPECT_EQ(memory_budget(files)->total.count, 4000U);
  EXPECT_EQ(memory_budget(files)->free.count, 500U);
  // A throttle can be overrun.
  root.write("sys/fs/cgroup/job/step/memory.current", "4500\n");
  EXPECT_EQ(memory_budget(files)->free.count, 0U);
}

TEST_F(Machine, AContainerFullOfCachesHasMemoryAndOneFullOfSharedMemoryHasNone) {
  root.write("proc/self/cgroup", "0::/\n");
  root.write("sys/fs/cgroup/memory.max", "1000000000\n");
  root.write("sys/fs/cgroup/memory.current", "1000000000\n");
  root.write("sys/fs/cgroup/memory.stat",
             "file 3000\ninactive_file 1000\nactive_file 2000\nslab_reclaimable 900000000\n"
             "slab_unreclaimable 500\n");
  EXPECT_EQ(memory_budget(files)->free.count, 900003000U);
  EXPECT_FALSE(is_out_of_memory(files));
  root.write("sys/fs/cgroup/memory.stat",
             "file 900000000\nshmem 900000000\ninactive_file 0\nactive_file 0\n");
  EXPECT_TRUE(is_out_of_memory(files));
}

TEST_F(Machine, KillsForMemoryAreThoseOfTheInnermostGroupThatCountsThem) {
  root.write("proc/self/cgroup", "0::/job/step/task\n");
  root.write("proc/vmstat", "oom_kill 90\n");
  EXPECT_EQ(memory_kill_count(files), 90U);
  root.write("sys/fs/cgroup/job/memory.events", "oom 8\noom_kill 7\n");
  root.write("sys/fs/cgroup/job/step/memory.events",
             "low 0\nhigh 4\nmax 5\noom 3\noom_kill 2\noom_group_kill 1\n");
  EXPECT_EQ(memory_kill_count(files), 2U);
}

TEST_F(Machine, CountsTheHostsCoresOnlyIfItHasNotAllOfThem) {
  const auto add_core = [&](int core) {
    const std::string threads = format_cpu_list(CpuList{2 * core, (2 * core) + 1});
    for (const int cpu : {2 * core, (2 * core) + 1})
      root.write(
          "sys/devices/system/cpu/cpu" + std::to_string(cpu) + "/topology/thread_siblings_list",
          threads);
  };
  const auto host_cores = [&](const std::optional<CpuList>& chosen) {
    return describe_cpu(two_sockets, files, chosen).identity.text_or_empty("host_cores");
  };
  EXPECT_EQ(host_cores(CpuList{0}), "");
  for (int core = 0; core < 8; ++core) add_core(core);
  // An offline CPU has no topology.
  root.write("sys/devices/system/cpu/cpu99/online", "0");
  EXPECT_EQ(host_cores(std::nullopt), "");
  EXPECT_EQ(host_cores(CpuList{0, 2}), "8");
  // Outside the cpuset.
  add_core(8);
  EXPECT_EQ(host_cores(std::nullopt), "9");
}

TEST_F(Machine, ReadsVersionOneGroups) {
  root.write("proc/self/cgroup", "4:cpu,cpuacct:/docker/x\n3:memory:/docker/x\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "2048\n");
  root.write("sys/fs/cgroup/memory/memory.oom_control", "oom_kill_disable 0\noom_kill 3\n");
  EXPECT_EQ(describe_cpu(two_sockets, files, std::nullopt).cores, 1U);
  EXPECT_EQ(memory_budget(files)->total.count, 2048U);
  EXPECT_EQ(memory_kill_count(files), 3U);
}

TEST(RunToEnd, GivesBothOutputsAndTheStatusAndReportsWhileItWaits) {
  int reports = 0;
  const EndedProgram ended =
      run_to_end("/bin/sh", {"-c", "echo out; echo err >&2; sleep 1; exit 7"}, [&] { ++reports; });
  EXPECT_EQ(ended.said, "out\nerr\n");
  EXPECT_EQ(ended.status.code, 7);
  EXPECT_FALSE(ended.succeeded());
  EXPECT_GT(reports, 0);
  EXPECT_TRUE(run_to_end("/bin/sh", {"-c", "true"}).succeeded());
}

TEST(Threads, TheLowestFailingPieceIsReported) {
  const auto fail_from_50 = [](std::size_t first, std::size_t) {
    if (first >= 50) throw InputError(std::to_string(first));
  };
  EXPECT_EQ(refusal_of([&] { for_each_piece(small_cpu().cpus, 1000, 10, fail_from_50); }), "50");
}

}  // namespace
}  // namespace hotsoak::test
