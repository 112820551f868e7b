// What a health check makes of its memory of earlier ones.

#include <gmock/gmock.h>

#include "judge/judge.hpp"
#include "model/health_state.hpp"
#include "support/evidence.hpp"

namespace hotsoak::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// A node with two GPUs, an adapter with one port, and a drive, which is checked again and again.
class HealthChecks : public testing::Test {
 protected:
  HealthChecks() {
    node.plan.cases.clear();
    node.records.clear();
    for (DeviceInfo& gpu : node.plan.devices) {
      gpu.identity.merge({{"uuid", "GPU-" + gpu.id().serial},
                          {"errors.nvlink_replays", std::int64_t{7}},
                          {"errors.ecc_corrected", std::int64_t{100}}});
      node.windows.push_back(
          {.device = gpu.name, .telemetry = {.gauges = {{"temperature_c", {}}}}});
      bus().push_back({{"pci_address", gpu.id().pci_address},
                       {"kind", "gpu"},
                       {"id", "10de:1"},
                       {"driver", "nvidia"}});
    }
    for (const auto& [address, kind] :
         {std::pair{"0000:41:00.0", "network"}, {"0000:61:00.0", "storage"}})
      bus().push_back({{"pci_address", address},
                       {"kind", kind},
                       {"id", kind},
                       {"driver", "any"},
                       {"link_width", std::int64_t{16}}});
    node.system.tables["rdma_ports"] = {{{"name", "mlx5_0:1"},
                                         {"state", "ACTIVE"},
                                         {"rate_gbps", 400.0},
                                         {"pci_address", "0000:41:00.0"}}};
    EXPECT_THAT(after(Seconds(0)), IsEmpty());
  }

  std::vector<Fields>& bus() { return node.system.tables["pci_devices"]; }
  Fields& port() { return node.system.tables["rdma_ports"].front(); }
  Fields& gpu(std::size_t number) { return node.plan.devices.at(number).identity; }

  std::vector<std::string> after(Seconds wait) {
    std::vector<Fields>& gpus = node.system.tables["gpus"] = {};
    for (const DeviceInfo& device : node.plan.devices) {
      gpus.push_back({{"name", device.name}, {"model", device.model}});
      gpus.back().merge(device.identity);
    }
    state = state_after(state, node.system, state.time + wait);
    node.plan.look_back = {.parts = state.lacking, .errors = state.errors};
    return found_in(node);
  }

  void remove_second_gpu() {
    node.plan.devices.pop_back();
    node.windows.pop_back();
  }

  Evidence node = healthy_node(2);
  HealthState state;
};

TEST_F(HealthChecks, OldErrorsAreNoneAndANewOneStandsForAnHour) {
  EXPECT_THAT(after(Seconds(30)), IsEmpty());
  gpu(1).set("errors.nvlink_replays", std::int64_t{8});
  EXPECT_THAT(after(Seconds(30)), ElementsAre("cuda:1 nvlink.replays"));
  EXPECT_THAT(after(Seconds(3500)), ElementsAre("cuda:1 nvlink.replays"));
  EXPECT_THAT(after(Seconds(200)), IsEmpty());
}

TEST_F(HealthChecks, TheSameCountIsAStormInAMinuteAndAWarningInAnHour) {
  gpu(0).set("errors.ecc_corrected", std::int64_t{20'100});
  EXPECT_THAT(after(Seconds(3000)), ElementsAre("cuda:0 ecc.corrected"));
  gpu(0).set("errors.ecc_corrected", std::int64_t{40'100});
  EXPECT_THAT(after(Seconds(30)), ElementsAre("cuda:0 ecc.corrected-storm"));
}

TEST_F(HealthChecks, FrequentChecksKeepFewStretchesAndLoseNoError) {
  for (std::int64_t check = 1; check <= 600; ++check) {
    gpu(0).set("errors.ecc_corrected", 100 + check);
    after(Seconds(1));
  }
  EXPECT_LE(state.errors.size(), 45U);
  EXPECT_EQ(judge(node, node.plan.policy).findings.at(0).values.at("count"), 600);
}

TEST_F(HealthChecks, AResetARebootAndAFailedReadingMakeNoErrors) {
  gpu(0).erase("errors.nvlink_replays");
  EXPECT_THAT(after(Seconds(30)), IsEmpty());
  gpu(0).set("errors.nvlink_replays", std::int64_t{7});
  EXPECT_THAT(after(Seconds(30)), IsEmpty());
  gpu(0).set("errors.nvlink_replays", std::int64_t{9});
  EXPECT_THAT(after(Seconds(30)), ElementsAre("cuda:0 nvlink.replays"));
  gpu(0).set("errors.nvlink_replays", std::int64_t{0});
  EXPECT_THAT(after(Seconds(3700)), IsEmpty());
  gpu(1).set("errors.nvlink_replays", std::int64_t{50});
  node.system.facts.set("boot_id", "another");
  EXPECT_THAT(after(Seconds(30)), IsEmpty());
}

TEST_F(HealthChecks, APortThatFlappedFailsUnlessItIsWaived) {
  port().set("errors.link_downed", std::int64_t{2});
  EXPECT_THAT(after(Seconds(30)), ElementsAre("mlx5_0:1 port.flapped", "mlx5_0:1 port.errors"));
  for (const char* waiver : {"counters", "mlx5_0:1"}) {
    node.plan.policy.waived = {waiver};
    EXPECT_EQ(judge(node, node.plan.policy).verdict, Verdict::pass);
  }
}

TEST_F(HealthChecks, ACounterThatIsClearedHidesNoErrorOfItsOwnOrOfAnother) {
  const auto flaps = [&] {
    return judge(node, node.plan.policy).findings.at(0).values.at("count");
  };
  port().merge({{"errors.link_downed", std::int64_t{9}}, {"errors.symbol_error", std::int64_t{5}}});
  after(Seconds(30));
  port().erase("errors.symbol_error");
  port().erase("errors.link_downed");
  after(Seconds(30));
  EXPECT_EQ(flaps(), 9);
  port().set("errors.link_downed", std::int64_t{2});
  after(Seconds(30));
  EXPECT_EQ(flaps(), 11);
}

TEST_F(HealthChecks, APortThatIsDownJustAfterBootIsUnknownAndOneThatVanishedIsAFault) {
  port().set("state", "INIT");
  node.system.facts.set("uptime_seconds", std::int64_t{20});
  EXPECT_THAT(after(Seconds(300)), ElementsAre("mlx5_0:1 port.starting"));
  node.system.facts.set("uptime_seconds", std::int64_t{320});
  EXPECT_THAT(after(Seconds(300)), ElementsAre("mlx5_0:1 port.down"));
  node.system.tables["rdma_ports"].clear();
  EXPECT_THAT(after(Seconds(30)), ElementsAre("mlx5_0:1 port.down"));
}

TEST_F(HealthChecks, ALonePortFailsForAsLongAsItIsSlowerOrDown) {
  port().set("rate_gbps", 100.0);
  EXPECT_THAT(after(Seconds(30)), ElementsAre("mlx5_0:1 port.slow"));
  port().set("state", "DOWN");
  EXPECT_THAT(after(Seconds(86'400)), testing::Contains("mlx5_0:1 port.down"));
  port().merge({{"state", "ACTIVE"}, {"rate_gbps", 400.0}});
  EXPECT_THAT(after(Seconds(30)), IsEmpty());
}

TEST_F(HealthChecks, AGpuThatVanishedIsNamedEvenAfterAReboot) {
  const DeviceInfo old = node.plan.devices.back();
  remove_second_gpu();
  EXPECT_THAT(after(Seconds(30)), ElementsAre("GPU 0000:11:00.0 gpu.not-started"));
  bus().erase(bus().begin() + 1);
  node.system.facts.set("boot_id", "another");
  EXPECT_THAT(after(Seconds(300)), ElementsAre("GPU 0000:11:00.0 gpu.lost"));
  EXPECT_EQ(judge(node, node.plan.policy).findings.front().subject.serial, "S1");

  node.plan.devices.push_back(old);
  node.windows.push_back({.device = old.name, .telemetry = node.windows.front().telemetry});
  gpu(1).merge(
      {{"serial", "NEW"}, {"uuid", "GPU-NEW"}, {"errors.nvlink_replays", std::int64_t{99}}});
  EXPECT_THAT(after(Seconds(300)), IsEmpty());
}

TEST_F(HealthChecks, AGpuThatWentToAVirtualMachineAndACardAtANewAddressAreNotLost) {
  remove_second_gpu();
  bus()[1].set("driver", "vfio-pci");
  bus().back().set("pci_address", "0000:62:00.0");
  EXPECT_THAT(after(Seconds(30)), IsEmpty());
}

TEST_F(HealthChecks, ACardThatLeftOrNarrowedAndLostNvlinksFailButNotInACloud) {
  bus().pop_back();
  bus().back().set("link_width", std::int64_t{4});
  for (const std::size_t number : {0U, 1U}) gpu(number).set("nvlinks_active", std::int64_t{2});
  EXPECT_THAT(after(Seconds(30)),
              ElementsAre("cuda:0 nvlink.down", "cuda:1 nvlink.down",
                          "adapter 0000:41:00.0 pcie.narrow", "drive 0000:61:00.0 pci.lost"));
  node.system.facts.set("virtual_machine", true);
  EXPECT_THAT(after(Seconds(30)), ElementsAre("cuda:0 nvlink.down", "cuda:1 nvlink.down"));
}

TEST_F(HealthChecks, SilenceIsAFaultOnlyWhenItLastsOrTheLogHasACause) {
  node.plan.notices = {{.kind = Notice::Kind::silent_driver, .text = "no answer"}};
  node.plan.look_back = {.driver_silence = Seconds(179)};
  EXPECT_THAT(found_in(node), ElementsAre("driver.silent"));
  node.plan.look_back = {.driver_silence = Seconds(180)};
  EXPECT_THAT(found_in(node), ElementsAre("driver.hung"));

  node.plan.look_back.emplace();
  Fields xid{{"kind", "Xid"}, {"code", 119.0}, {"count", 1.0}, {"cured", true}};
  node.system.tables["logged_gpu_errors"] = {xid};
  EXPECT_EQ(found_in(node).front(), "driver.silent");
  xid.set("cured", false);
  node.system.tables["logged_gpu_errors"] = {xid};
  EXPECT_EQ(found_in(node).front(), "driver.hung");
}

TEST_F(HealthChecks, ANarrowLinkCountsOnlyWhileAJobKeepsTheGpuBusy) {
  Telemetry& seen = node.windows.back().telemetry;
  seen.readings = 2;
  seen.gauges["pcie_width"] = {8, 8, 8};
  seen.gauges["utilisation_percent"] = {0, 0, 0};
  EXPECT_THAT(after(Seconds(30)), IsEmpty());
  seen.gauges["utilisation_percent"] = {90, 95, 100};
  EXPECT_THAT(after(Seconds(30)), ElementsAre("cuda:1 pcie.narrow"));
}

}  // namespace
}  // namespace hotsoak::test
