#include <gmock/gmock.h>

#include "support/cases.hpp"
#include "support/scratch.hpp"
#include "system/host.hpp"
#include "system/limits.hpp"
#include "system/threads.hpp"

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

TEST(Threads, TheLowestFailingPieceIsReported) {
  const auto fail_from_50 = [](std::size_t first, std::size_t) {
    if (first >= 50) throw InputError(std::to_string(first));
  };
  EXPECT_EQ(refusal_of([&] { for_each_piece(small_cpu().cpus, 1000, 10, fail_from_50); }), "50");
}

}  // namespace
}  // namespace hotsoak::test
