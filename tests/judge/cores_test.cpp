// A CPU's cores against each other, and clocks against the base clock.

#include <gmock/gmock.h>

#include "judge/judge.hpp"
#include "support/evidence.hpp"

namespace hotsoak::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// Two sockets of four cores. Those of the second are of `second_kind`.
Evidence cores_at(const std::vector<double>& rates, std::size_t second_kind = 0) {
  Evidence node = healthy_node(0);
  node.plan.devices[0].core_groups = {{.socket = 0, .kind = 0, .cpus = {0, 1, 2, 3}},
                                      {.socket = 1, .kind = second_kind, .cpus = {4, 5, 6, 7}}};
  for (std::size_t cpu = 0; cpu < rates.size(); ++cpu)
    node.records[0].details.set("core_rate." + std::to_string(cpu), rates[cpu]);
  return node;
}

Finding first_finding_in(const Evidence& node) {
  return judge(node, node.plan.policy).findings.at(0);
}

const std::vector<double> one_slow_core{100, 101, 99, 100, 102, 50, 100, 98};
const std::vector<double> one_slow_socket{100, 101, 99, 100, 60, 61, 60, 59};

TEST(Cores, ASlowCoreOrSocketIsNamed) {
  EXPECT_THAT(found_in(cores_at({100, 101, 99, 100, 94, 95, 93, 94})), IsEmpty());
  EXPECT_THAT(found_in(cores_at({100, 101, 99, 100, 102, 80, 100, 98})),
              ElementsAre("cpu cpu.uneven"));
  const Finding core = first_finding_in(cores_at(one_slow_core));
  EXPECT_EQ(core.code, "cpu.slow-core");
  EXPECT_EQ(core.subject.core, 5);
  const Finding socket = first_finding_in(cores_at(one_slow_socket));
  EXPECT_EQ(socket.code, "cpu.slow-core");
  EXPECT_THAT(socket.message, HasSubstr("all of socket 1, CPU 4-7"));
}

TEST(Cores, NeitherAHybridCpuNorAVirtualMachineNorRivalsFailIt) {
  EXPECT_THAT(found_in(cores_at(one_slow_socket, 1)), IsEmpty());
  Evidence node = cores_at(one_slow_core);
  node.plan.devices[0].identity.set("virtual_machine", true);
  EXPECT_THAT(found_in(node), ElementsAre("cpu cpu.uneven"));
  node = cores_at(one_slow_core);
  node.records[0].details.set("cpu_shared", 1.0);
  EXPECT_THAT(found_in(node), IsEmpty());
}

TEST(Clocks, ACpuWellBelowItsBaseWarnsAndBelowHalfFails) {
  const auto found_at = [](double mhz) {
    Evidence node = healthy_node(0);
    node.plan.devices[0].identity.set("base_clock_mhz", std::int64_t{2000});
    node.records[0].telemetry.gauges["top_clock_mhz"] = {mhz, mhz, mhz};
    return found_in(node);
  };
  EXPECT_THAT(found_at(1500), IsEmpty());
  EXPECT_THAT(found_at(1400), ElementsAre("cpu clock.low"));
  EXPECT_THAT(found_at(800), ElementsAre("cpu clock.stuck"));
}

TEST(Clocks, AGpuMayRunLowWhenItIsIdleOrShortOfPower) {
  const auto found_at = [](double mhz, double busy_percent,
                           std::optional<double> capped_at_w = {}) {
    Evidence node = healthy_node(1);
    node.plan.devices[0].identity.merge({{"max_clock_mhz", 1980.0},
                                         {"default_power_limit_w", 700.0},
                                         {"power_limit_w", capped_at_w.value_or(700)}});
    Telemetry& seen = node.records[0].telemetry;
    seen.gauges["clock_mhz"] = {mhz, mhz, mhz};
    seen.gauges["utilisation_percent"] = {busy_percent, busy_percent, busy_percent};
    if (!capped_at_w) seen.throttle.emplace();
    return found_in(node);
  };
  EXPECT_THAT(found_at(345, 100), ElementsAre("cuda:0 clock.stuck"));
  EXPECT_THAT(found_at(345, 100, 700), ElementsAre("cuda:0 clock.stuck"));
  EXPECT_THAT(found_at(345, 100, 200), ElementsAre("cuda:0 power.limited"));
  EXPECT_THAT(found_at(345, 10), IsEmpty());
  EXPECT_THAT(found_at(700, 100), ElementsAre("cuda:0 clock.low"));
  EXPECT_THAT(found_at(700, 100, 700), IsEmpty());
}

}  // namespace
}  // namespace hotsoak::test
