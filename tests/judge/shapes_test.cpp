// A host's hardware against that of its fleet, and against the good node of --expect.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "judge/fleet/builder.hpp"
#include "judge/fleet/judge_fleet.hpp"
#include "support/evidence.hpp"

namespace hotsoak::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

struct NodeShape {
  std::size_t gpus = 4;
  /// How many of them the job was granted.
  std::size_t granted = gpus;
  std::size_t ports = 4;
  std::size_t ports_down = 0;
  double gbps = 400;
  double ethernet_mbps = 100'000;
  std::int64_t cores = 64;
  std::int64_t offline = 0;
  double gibibytes = 1024;
  const char* product = "Server";
};

Evidence node_of_shape(const NodeShape& shape) {
  Evidence node = healthy_node(shape.granted);
  Inventory& system = node.system;
  system.facts.merge({{"product", shape.product},
                      {"online_cores", shape.cores - shape.offline},
                      {"online_threads", shape.cores - shape.offline},
                      {"offline_threads", shape.offline},
                      {"memory_bytes", shape.gibibytes * gibibytes(1).real()}});
  if (shape.granted < shape.gpus) system.environment.set("CUDA_VISIBLE_DEVICES", "0");
  std::vector<Fields>& bus = system.tables["pci_devices"];
  std::vector<Fields>& ports = system.tables["rdma_ports"];
  for (std::size_t gpu = 0; gpu < shape.gpus; ++gpu) {
    bus.push_back({{"kind", "gpu"}, {"id", "10de:fff0"}});
    if (gpu < shape.granted) system.tables["gpus"].push_back({{"model", "Made Up"}});
  }
  for (std::size_t port = 0; port < shape.ports; ++port) {
    bus.push_back({{"kind", "network"}, {"driver", "mlx5_core"}});
    ports.push_back({{"name", fmt::format("mlx5_{}:1", port)},
                     {"state", port < shape.ports_down ? "DOWN" : "ACTIVE"},
                     {"rate_gbps", shape.gbps}});
  }
  bus.push_back({{"kind", "network"}, {"driver", "ice"}, {"pci_address", "0000:01:00.0"}});
  system.tables["network_links"] = {
      {{"pci_address", "0000:01:00.0"}, {"state", "up"}, {"speed_mbps", shape.ethernet_mbps}}};
  return node;
}

/// `odd1 CODE` for each finding about `count` hosts of that shape, beside six usual ones.
std::vector<std::string> found_beside_usual(const NodeShape& odd, int count = 1) {
  fleet::Builder builder({});
  for (int host = -5; host <= count; ++host) {
    Evidence node = node_of_shape(host > 0 ? odd : NodeShape{});
    node.plan.host = node.plan.run_id = fmt::format("{}{}", host > 0 ? "odd" : "n", std::abs(host));
    for (DeviceInfo& device : node.plan.devices) device.identity.erase("serial");
    builder.add_run(std::move(node));
  }
  std::vector<std::string> found;
  for (const fleet::Host& host : judge_fleet(std::move(builder).finish()).hosts) {
    for (const Finding& finding : host.findings) found.push_back(host.name + ' ' + finding.code);
  }
  return found;
}

const std::vector<NodeShape> lesser_shapes{{.gpus = 3},   {.gpus = 0},
                                           {.ports = 3},  {.ports = 0},
                                           {.gbps = 200}, {.ethernet_mbps = 1000},
                                           {.cores = 32}, {.gibibytes = 992}};

TEST(Shapes, ALoneHostWithLessOfAnythingHasOneFinding) {
  for (const NodeShape& shape : lesser_shapes)
    EXPECT_THAT(found_beside_usual(shape), ElementsAre("odd1 inventory.short"));
  for (const NodeShape& shape : {NodeShape{.ports_down = 4}, NodeShape{.offline = 8}})
    EXPECT_THAT(found_beside_usual(shape), ElementsAre("odd1 inventory.down"));
  EXPECT_THAT(found_beside_usual({.ports_down = 1}), ElementsAre("odd1 port.down"));
}

TEST(Shapes, OneThatSeveralHostsShareIsATypeOfNodeUnlessPartsAreDown) {
  for (const NodeShape& shape : lesser_shapes) EXPECT_THAT(found_beside_usual(shape, 2), IsEmpty());
  for (const NodeShape& shape : {NodeShape{.ports_down = 4}, NodeShape{.offline = 8}})
    EXPECT_THAT(found_beside_usual(shape, 2),
                ElementsAre("odd1 inventory.down", "odd2 inventory.down"));
}

TEST(Shapes, ALittleMemoryMoreHardwareOrAnotherProductIsNoFinding) {
  for (const NodeShape& shape :
       {NodeShape{.gibibytes = 1008}, NodeShape{.ports = 8}, NodeShape{.gibibytes = 2048},
        NodeShape{.gpus = 0, .ports = 1, .product = "Login"}})
    EXPECT_THAT(found_beside_usual(shape), IsEmpty());
}

TEST(Shapes, AGrantOfOneGpuIsTooLittleTestingAndNotTooLittleHardware) {
  EXPECT_THAT(found_beside_usual({.granted = 1}), ElementsAre("odd1 missing.work"));
}

TEST(Shapes, LessOfAnythingThanTheGoodNodeFails) {
  const auto found_with = [](const NodeShape& shape) {
    Evidence node = node_of_shape(shape);
    node.plan.policy.expect = hardware_in(node_of_shape({}).system);
    return found_in(node);
  };
  for (const NodeShape& shape : lesser_shapes)
    EXPECT_THAT(found_with(shape), ElementsAre("expect.hardware"));
  EXPECT_THAT(found_with({.granted = 1}), ElementsAre("expect.hardware"));
  for (const NodeShape& shape : {NodeShape{}, NodeShape{.gpus = 8}, NodeShape{.gibibytes = 1008}})
    EXPECT_THAT(found_with(shape), IsEmpty());
}

}  // namespace
}  // namespace hotsoak::test
