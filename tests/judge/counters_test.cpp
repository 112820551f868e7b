// Each counter at its limit and just over it, and what is seen of the host during a run.

#include <gmock/gmock.h>

#include "judge/judge.hpp"
#include "support/evidence.hpp"

namespace hotsoak::test {
namespace {

using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::IsEmpty;

struct CounterLimit {
  const char* counter;
  double limit;
  /// What is found at the limit, if anything, and over it.
  std::string at;
  std::string over;
};

void expect_limits(const std::vector<CounterLimit>& limits, const std::string& part,
                   const std::function<Evidence(const char*, double)>& node_with) {
  for (const CounterLimit& one : limits) {
    SCOPED_TRACE(one.counter);
    std::vector<std::string> at_limit;
    if (!one.at.empty()) at_limit.push_back(part + ' ' + one.at);
    EXPECT_THAT(found_in(node_with(one.counter, one.limit)), ElementsAreArray(at_limit));
    EXPECT_THAT(found_in(node_with(one.counter, one.limit + 1)),
                ElementsAre(part + ' ' + one.over));
  }
}

Evidence gpu_that_counted(const char* counter, double count, Seconds length = Seconds(1)) {
  Evidence node = healthy_node(3);
  Record& record = node.records[1];
  record.telemetry.increases[counter] = count;
  record.seconds = length;
  record.ended_at = length;
  return node;
}

TEST(Counters, OfAGpuFailJustOverTheirLimits) {
  expect_limits({{"ecc_corrected", 14'000, "ecc.corrected", "ecc.corrected-storm"},
                 {"pcie_replays", 80, "pcie.replays", "pcie.replay-storm"},
                 {"pcie_corrected", 480, "pcie.errors", "pcie.error-storm"},
                 {"pcie_fatal", 0, "", "pcie.fatal"},
                 {"nvlink_errors", 6000, "nvlink.errors", "nvlink.error-storm"},
                 {"nvlink_replays", 0, "", "nvlink.replays"},
                 {"nvlink_recoveries", 0, "", "nvlink.recoveries"},
                 {"nvlink_symbol_errors", 0, "", "nvlink.symbol-errors"},
                 {"c2c_errors", 6000, "grace.link-errors", "grace.link-error-storm"}},
                "cuda:1",
                [](const char* counter, double count) { return gpu_that_counted(counter, count); });
}

TEST(Counters, ALongCaseCountsAtItsRateAndShortOnesAddUp) {
  EXPECT_THAT(found_in(gpu_that_counted("pcie_replays", 4000, Seconds(3600))),
              ElementsAre("cuda:1 pcie.replays"));
  EXPECT_THAT(found_in(gpu_that_counted("pcie_replays", 5000, Seconds(3600))),
              ElementsAre("cuda:1 pcie.replay-storm"));
  for (const auto& [until, code] :
       {std::pair{30, "cuda:1 pcie.replay-storm"}, {300, "cuda:1 pcie.replays"}}) {
    Evidence node = gpu_that_counted("pcie_replays", 50);
    node.windows.push_back({.device = "cuda:1",
                            .until = Seconds(until),
                            .telemetry = {.increases = {{"pcie_replays", 50}}}});
    EXPECT_THAT(found_in(node), ElementsAre(code));
  }
}

/// A node with a port, an adapter and a memory controller, and later readings of them.
class WatchedHost {
 public:
  WatchedHost() {
    node_.system.tables.merge(
        decltype(Inventory::tables){{"rdma_ports",
                                     {{{"name", "mlx5_0:1"},
                                       {"pci_address", "0000:41:00.0"},
                                       {"state", "ACTIVE"},
                                       {"rate_gbps", 400.0}}}},
                                    {"pci_devices",
                                     {{{"pci_address", "0000:41:00.0"},
                                       {"kind", "network"},
                                       {"driver", "mlx5_core"},
                                       {"link_width", std::int64_t{16}}}}},
                                    {"memory_controllers", {Fields{{"name", "mc0"}}}}});
    seen = node_.system;
    changes_ = HostChanges(seen);
  }

  WatchedHost& read(const char* table, const Fields& changes, Seconds when = Seconds(1)) {
    if (!changes.empty()) seen.tables[table].front().merge(changes);
    if (const auto window = changes_.add(seen, when)) node_.host_windows.push_back(*window);
    return *this;
  }

  Evidence& end() {
    if (const auto window = changes_.take()) node_.host_windows.push_back(*window);
    return node_;
  }

  Inventory seen;

 private:
  Evidence node_ = healthy_node(1);
  HostChanges changes_{Inventory{}};
};

auto part_that_counted(const char* table) {
  return [=](const char* counter, double count) {
    return WatchedHost().read(table, {{std::string("errors.") + counter, count}}).end();
  };
}

TEST(Counters, OfTheHostsPartsFailJustOverTheirLimits) {
  expect_limits({{"link_downed", 0, "", "port.flapped"},
                 {"local_link_integrity_errors", 0, "", "port.integrity"},
                 {"excessive_buffer_overrun_errors", 0, "", "port.integrity"},
                 {"symbol_error", 120, "", "port.symbol-errors"},
                 {"link_error_recovery", 5, "", "port.errors"},
                 {"port_xmit_discards", 6000, "", "port.errors"},
                 {"rnr_nak_retry_err", 0, "", "port.errors"}},
                "mlx5_0:1", part_that_counted("rdma_ports"));
  expect_limits(
      {{"corrected", 480, "pcie.errors", "pcie.error-storm"}, {"fatal", 0, "", "pcie.fatal"}},
      "adapter 0000:41:00.0", part_that_counted("pci_devices"));
  expect_limits({{"corrected", 14'000, "ecc.corrected", "ecc.corrected-storm"},
                 {"uncorrected", 0, "", "ecc.uncorrected"}},
                "cpu", part_that_counted("memory_controllers"));
}

TEST(HostDuringRun, APortThatFallsOrSlowsFailsEvenIfItComesBack) {
  for (const auto& [change, code] : {std::pair{Fields{{"state", "DOWN"}}, "mlx5_0:1 port.down"},
                                     {Fields{{"rate_gbps", 100.0}}, "mlx5_0:1 port.slow"}}) {
    WatchedHost host;
    host.read("rdma_ports", change)
        .read("rdma_ports", {{"state", "ACTIVE"}, {"rate_gbps", 400.0}}, Seconds(2));
    EXPECT_THAT(found_in(host.end()), ElementsAre(code));
  }
}

TEST(HostDuringRun, AnAdapterThatNarrowsOrVanishesFailsButAVirtualMachineMayDetachOne) {
  EXPECT_THAT(found_in(WatchedHost().read("pci_devices", {{"link_width", std::int64_t{8}}}).end()),
              ElementsAre("adapter 0000:41:00.0 pcie.narrow"));
  WatchedHost host;
  host.seen.tables["pci_devices"].clear();
  host.seen.tables["rdma_ports"].clear();
  Evidence& node = host.read("pci_devices", {}).end();
  EXPECT_THAT(found_in(node),
              testing::UnorderedElementsAre("adapter 0000:41:00.0 pci.lost", "mlx5_0:1 port.down"));
  node.system.facts.set("virtual_machine", true);
  EXPECT_THAT(found_in(node), IsEmpty());
}

TEST(HostDuringRun, AQuietHostLeavesNoWindowAndAStormFew) {
  WatchedHost quiet;
  WatchedHost stormy;
  for (int second = 1; second <= 600; ++second) {
    quiet.read("rdma_ports", {}, Seconds(second));
    stormy.read("rdma_ports", {{"errors.symbol_error", 10.0 * second}}, Seconds(second));
  }
  EXPECT_THAT(quiet.end().host_windows, IsEmpty());
  const Evidence& node = stormy.end();
  EXPECT_LE(node.host_windows.size(), 21U);
  EXPECT_EQ(judge(node, node.plan.policy).findings.at(0).values.at("count"), 6000);
}

}  // namespace
}  // namespace hotsoak::test
