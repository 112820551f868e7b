#include <gmock/gmock.h>

#include "support/program.hpp"

namespace hotsoak::test {
namespace {

using testing::HasSubstr;
using testing::Not;

void odd_machine(const ScratchFolder& folder) {
  folder.write("root/sys/class/dmi/id/bios_version", "2.1\033[31m\n");
  folder.write("root/proc/uptime", "7200.9 1.0\n");
  folder.write("root/proc/loadavg", "0.50 0.25 1.00 1/100 77\n");
  folder.write("root/proc/stat", "cpu 1 2\nintr 41 1 40\nctxt 42\n");
  folder.write(
      "root/proc/self/mounts",
      "/dev/sda1 /my\\040disk ext4 rw 0 0\nproc /proc proc rw 0 0\nserver:/x /home nfs rw 0 0\n");
  folder.write("root/sys/class/net/lo/mtu", "65536\n");
  folder.write("root/sys/class/net/hs0/speed", "-1\n");
  folder.write("root/sys/class/net/hs0/device/uevent", "DRIVER=cxi\n");
  folder.write("root/sys/bus/pci/devices/0000:41:00.0/class", "0x020000\n");
  folder.write("root/sys/bus/pci/devices/0000:41:00.0/numa_node", "-1\n");
}

TEST(Info, GivesWhatIsKnownAndLeavesOutWhatIsNot) {
  Program info("info --json", "env OPENBLAS_L2_SIZE=7 HOTSOAK_TOKEN=secret CUDA_API_KEY=secret",
               odd_machine);
  const Document system = info.json();
  EXPECT_EQ(system.at("uptime_seconds"), 7200);
  EXPECT_EQ(system.at("load_5m"), 0.25);
  EXPECT_EQ(system.at("context_switches"), 42);
  EXPECT_EQ(system.at("memory_bytes"), 512000000);
  EXPECT_FALSE(system.contains("swap_bytes"));
  EXPECT_EQ(system.at("partitions"),
            Document::parse(R"([{"device": "/dev/sda1", "mount": "/my disk", "type": "ext4"}])"));
  EXPECT_EQ(system.at("network_links"), Document::parse(R"([{"name": "hs0", "driver": "cxi"}])"));
  EXPECT_EQ(system.at("pci_devices"),
            Document::parse(R"([{"pci_address": "0000:41:00.0", "kind": "network"}])"));
  EXPECT_TRUE(system.at("libraries").contains("hwloc"));
  EXPECT_EQ(system.at("environment").at("OPENBLAS_L2_SIZE"), "7");
  EXPECT_THAT(info.out(), Not(HasSubstr("secret")));
}

TEST(Info, IsATableOfPlainTextAndIsInEveryResult) {
  EXPECT_THAT(Program("info", "", odd_machine).out(),
              testing::ContainsRegex("bios version +2.1\\?\\[31m\n.*uptime +2h"));
  Program run("run fill --iterations 1 --json -", "", odd_machine);
  EXPECT_EQ(run.json().at("system").at("context_switches"), 42);
  EXPECT_EQ(run.journal().at(1).at("context_switches"), 42);
}

TEST(Info, AnOddTopologyStillRuns) {
  Program run("run memory --numa-node all --iterations 1 --json -",
              "env HWLOC_THISSYSTEM=1 HWLOC_SYNTHETIC='pack:1 [numa(memory=1GB indexes=3,5)] "
              "[numa(memory=1GB)] core:1 pu:1'");
  EXPECT_THAT(outcomes_of(run.json()), testing::ElementsAre("passed")) << run.err();
  EXPECT_EQ(run.json().at("system").at("numa_nodes").size(), 2U);
}

}  // namespace
}  // namespace hotsoak::test
