// PCIe, NVLink and the fabric against what they should be, on healthy and on broken machines.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "judge/judge.hpp"
#include "support/evidence.hpp"

namespace hotsoak::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::EndsWith;
using testing::IsEmpty;

void set_link(Evidence& node, std::size_t gpu, const char* gauge, std::int64_t value) {
  const auto real = static_cast<double>(value);
  node.records[gpu].telemetry.gauges[gauge] = {real, real, real};
  node.plan.devices[gpu].identity.set(gauge, value);
}

/// The same findings for every one of that many GPUs.
auto on_each_of(std::size_t gpus, const char* code) {
  return testing::AllOf(testing::SizeIs(gpus), Each(EndsWith(code)));
}

Evidence pcie5_at(const std::vector<std::int64_t>& generations) {
  Evidence node = healthy_node(generations.size());
  for (std::size_t gpu = 0; gpu < generations.size(); ++gpu) {
    node.plan.devices[gpu].identity.set("pcie_max_generation", std::int64_t{5});
    set_link(node, gpu, "pcie_generation", generations[gpu]);
  }
  return node;
}

TEST(Pcie, AnOlderGenerationFailsAgainstSiblingsOrWhenItIsFarBelow) {
  EXPECT_THAT(found_in(pcie5_at({5, 5, 5})), IsEmpty());
  EXPECT_THAT(found_in(pcie5_at({5, 4, 5})), ElementsAre("cuda:1 pcie.slow"));
  EXPECT_THAT(found_in(pcie5_at({4})), ElementsAre("cuda:0 pcie.below-max"));
  EXPECT_THAT(found_in(pcie5_at({1})), ElementsAre("cuda:0 pcie.slow"));
}

TEST(Pcie, NoGpuIsBlamedForItsSlotItsHypervisorOrSavingPower) {
  for (const Fields& facts : {Fields{{"pcie_max_generation", std::int64_t{3}}},
                              Fields{{"c2c_links", std::int64_t{10}}}}) {
    Evidence node = pcie5_at({5, 3, 5});
    node.plan.devices[1].identity.merge(facts);
    EXPECT_THAT(found_in(node), IsEmpty());
  }
  Evidence node = pcie5_at({5, 1, 5});
  set_link(node, 1, "pstate", 8);
  EXPECT_THAT(found_in(node), IsEmpty());
  node = healthy_node(3);
  set_link(node, 1, "pcie_width", 8);
  node.plan.devices[1].identity.set("pcie_max_width", std::int64_t{8});
  EXPECT_THAT(found_in(node), IsEmpty());
}

/// Each GPU copies to the host at `rate`, twice, over PCIe 5 x16.
Evidence host_copies_at(double rate, std::size_t gpus, std::size_t on_node, bool is_virtual) {
  Evidence node = healthy_node(gpus);
  node.system.facts.set("virtual_machine", is_virtual);
  for (std::size_t gpu = 0; gpu < gpus; ++gpu) {
    node.plan.devices[gpu].identity.set("gpus_on_node", static_cast<std::int64_t>(on_node));
    Case& planned = node.plan.cases[gpu];
    planned.workload = "transfer";
    planned.params.set("to", "host");
    planned.references = {
        {.kind = ReferenceKind::table, .unit = "GB/s", .expected = 63, .floor = 31.5}};
    set_rate(node.records[gpu], rate);
    node.records.push_back(node.records[gpu]);
  }
  return node;
}

// A healthy H100, alone in a virtual machine on a busy host, wrote 25.2 GB/s.
TEST(Pcie, ASlowCopyToTheHostOnlyWarnsWhereNeighboursCanTakeTheBandwidth) {
  EXPECT_THAT(found_in(host_copies_at(25.2, 1, 1, true)), ElementsAre("cuda:0 speed.trails"));
  EXPECT_THAT(found_in(host_copies_at(25.2, 2, 8, false)), on_each_of(2, "speed.trails"));
  EXPECT_THAT(found_in(host_copies_at(50, 1, 1, true)), IsEmpty());
  EXPECT_THAT(found_in(host_copies_at(25.2, 1, 1, false)), ElementsAre("cuda:0 speed.slow"));
  EXPECT_THAT(found_in(host_copies_at(25.2, 8, 8, true)), on_each_of(8, "speed.slow"));
  EXPECT_THAT(found_in(host_copies_at(8, 1, 1, true)), ElementsAre("cuda:0 speed.slow"));
}

TEST(Pcie, ADriveIsComparedWithItsSlotAndWithIdenticalOnes) {
  const auto found_with = [](int others, const Fields& changes, bool is_virtual = false) {
    Evidence node = healthy_node(1);
    node.system.facts.set("virtual_machine", is_virtual);
    std::vector<Fields>& drives = node.system.tables["pci_devices"];
    for (int i = 0; i <= others; ++i)
      drives.push_back({{"pci_address", fmt::format("0000:6{}:00.0", i)},
                        {"kind", "storage"},
                        {"id", "144d:a826"},
                        {"driver", "nvme"},
                        {"link_width", 4.0},
                        {"max_link_width", 4.0},
                        {"link_gt_s", 32.0},
                        {"max_link_gt_s", 32.0}});
    drives.front().merge(changes);
    return found_in(node);
  };
  EXPECT_THAT(found_with(2, {}), IsEmpty());
  EXPECT_THAT(found_with(2, {{"link_width", 2.0}}), ElementsAre("drive 0000:60:00.0 pcie.narrow"));
  EXPECT_THAT(found_with(2, {{"link_gt_s", 8.0}}), ElementsAre("drive 0000:60:00.0 pcie.slow"));
  EXPECT_THAT(found_with(2, {{"link_gt_s", 8.0}, {"slot_gt_s", 8.0}}), IsEmpty());
  EXPECT_THAT(found_with(0, {{"link_width", 2.0}}),
              ElementsAre("drive 0000:60:00.0 pcie.below-max"));
  EXPECT_THAT(found_with(0, {{"link_width", 2.0}}, true), IsEmpty());
}

Evidence modules(std::size_t gpus, const char* pci_id, std::int64_t nvlinks) {
  Evidence node = healthy_node(gpus);
  for (std::size_t gpu = 0; gpu < gpus; ++gpu) {
    DeviceInfo& device = node.plan.devices[gpu];
    device.identity.merge({{"pci_id", pci_id},
                           {"gpus_on_node", static_cast<std::int64_t>(gpus)},
                           {"nvlink_ends", "switch"},
                           {"fabric", "up"}});
    set_link(node, gpu, "nvlinks_active", nvlinks);
    for (const DeviceInfo& other : node.plan.devices) {
      if (&other != &device)
        device.peers.push_back(
            {.name = other.name, .accessible = true, .nvlinks = static_cast<std::size_t>(nvlinks)});
    }
  }
  return node;
}

TEST(Nvlink, AWholeBoardMustHaveItsModelsFullCount) {
  for (const auto& [pci_id, full] :
       {std::pair{"20b2", 12}, {"2324", 8}, {"2330", 18}, {"2342", 18}, {"31c2", 18}}) {
    SCOPED_TRACE(pci_id);
    EXPECT_THAT(found_in(modules(4, pci_id, full)), IsEmpty());
    EXPECT_THAT(found_in(modules(4, pci_id, full - 2)), on_each_of(4, "nvlink.down"));
    // A virtual machine with a part of the board, and with or without its switches.
    Evidence part = modules(2, pci_id, 0);
    EXPECT_THAT(found_in(part), on_each_of(2, "nvlink.down"));
    for (DeviceInfo& gpu : part.plan.devices)
      gpu.identity.merge({{"fabric", ""}, {"nvlink_ends", ""}});
    EXPECT_THAT(found_in(part), IsEmpty());
  }
}

TEST(Nvlink, AVirtualMachineWithHalfABoardMayHaveFewer) {
  const auto found_in_guest = [](Evidence node) {
    node.system.facts.set("virtual_machine", true);
    return found_in(node);
  };
  EXPECT_THAT(found_in_guest(modules(4, "20b2", 6)), IsEmpty());
  EXPECT_THAT(found_in_guest(modules(8, "20b2", 6)), on_each_of(8, "nvlink.down"));
  Evidence v100s = modules(4, "1db1", 5);
  set_link(v100s, 0, "nvlinks_active", 4);
  EXPECT_THAT(found_in_guest(v100s), IsEmpty());
}

TEST(Nvlink, MigAndConfidentialComputingMayTurnTheLinksOff) {
  for (const char* setting : {"mig", "confidential"}) {
    Evidence node = modules(4, "2330", 0);
    for (DeviceInfo& gpu : node.plan.devices) gpu.identity.set(setting, true);
    EXPECT_EQ(judge(node, node.plan.policy).verdict, Verdict::pass) << setting;
  }
}

TEST(Fabric, ActiveLinksWithNoPeerAccessNameTheGpuThatIsCutOff) {
  Evidence node = modules(4, "2330", 18);
  for (DeviceInfo& gpu : node.plan.devices) {
    for (Peer& peer : gpu.peers) peer.accessible = gpu.name != "cuda:2" && peer.name != "cuda:2";
  }
  EXPECT_THAT(found_in(node), ElementsAre("cuda:2 fabric.no-peer-access"));
  for (DeviceInfo& gpu : node.plan.devices) {
    for (Peer& peer : gpu.peers) peer.accessible = false;
  }
  EXPECT_THAT(found_in(node), on_each_of(1, "fabric.no-peer-access"));
}

TEST(Fabric, ATrayOutsideItsRacksFabricFailsAndIsNotToldToStartAManager) {
  for (const char* state : {"failed", ""}) {
    Evidence node = modules(4, "2941", 18);
    for (DeviceInfo& gpu : node.plan.devices) gpu.identity.set("fabric", state);
    EXPECT_THAT(found_in(node), on_each_of(4, "fabric.down"));
    EXPECT_THAT(judge(node, node.plan.policy).findings.at(0).advice,
                testing::HasSubstr("switch trays"));
  }
}

}  // namespace
}  // namespace hotsoak::test
