#include "run/supervisor/partner_sensors.hpp"

#include <gmock/gmock.h>

namespace hotsoak::test {
namespace {

using Slowdowns = std::map<std::string, std::size_t>;

Telemetry gpu_at(double celsius, double memory_celsius = 60, const Slowdowns& slowdowns = {}) {
  return {.gauges = {{"temperature_c", {.max = celsius}},
                     {"memory_temperature_c", {.max = memory_celsius}}},
          .increases = {{"energy_j", 100}, {"ecc_uncorrected", 0}},
          .throttle = slowdowns};
}

Telemetry gpu_with_new(const std::string& counter) {
  Telemetry gpu = gpu_at(60);
  gpu.increases[counter] = 1;
  return gpu;
}

TEST(PartnerSensors, HealthyPartnersAreNotNamed) {
  Telemetry seen = gpu_at(60);
  EXPECT_EQ(add_partners_sensors({{"cuda:1", gpu_at(65, 60, {{"power_cap", 9}})}}, seen), "");
  EXPECT_EQ(seen.gauges.at("temperature_c").max, 65);
  EXPECT_EQ(seen.increase("energy_j"), 100);
  EXPECT_TRUE(seen.throttle->empty());
}

TEST(PartnerSensors, HotMemoryShows) {
  Telemetry seen = gpu_at(60);
  EXPECT_EQ(add_partners_sensors({{"cuda:1", gpu_at(60, 99)}, {"cuda:2", gpu_at(60)}}, seen),
            "cuda:1");
  EXPECT_EQ(seen.gauges.at("memory_temperature_c").max, 99);
}

TEST(PartnerSensors, AThermalSlowdownShowsUnlessThePartnerIsTheCooler) {
  const Slowdowns thermal{{"sw_thermal", 30}};
  Telemetry seen = gpu_at(80);
  EXPECT_EQ(add_partners_sensors({{"cuda:1", gpu_at(40, 60, thermal)}}, seen), "");
  EXPECT_TRUE(seen.throttle->empty());
  EXPECT_EQ(add_partners_sensors({{"cuda:1", gpu_at(87, 60, thermal)}}, seen), "cuda:1");
  EXPECT_EQ(*seen.throttle, thermal);
}

TEST(PartnerSensors, MomentsOfSlowdownDoNotAddUp) {
  const Telemetry brief = gpu_at(60, 60, {{"hw_slowdown", 1}});
  Telemetry seen = brief;
  add_partners_sensors({{"cuda:1", brief}, {"cuda:2", brief}}, seen);
  EXPECT_EQ(seen.throttle->at("hw_slowdown"), 1U);
}

TEST(PartnerSensors, AHarmlessErrorDoesNotDrawTheBlame) {
  const Telemetry harmless = gpu_with_new("pcie_replays");
  for (const Telemetry& faulty : {gpu_with_new("ecc_uncorrected"), gpu_at(99)}) {
    Telemetry seen = gpu_at(60);
    EXPECT_EQ(add_partners_sensors({{"cuda:1", faulty}, {"cuda:2", harmless}}, seen), "cuda:1");
    EXPECT_EQ(seen.increase("pcie_replays"), 1);
    seen = faulty;
    EXPECT_EQ(add_partners_sensors({{"cuda:1", harmless}}, seen), "");
  }
}

TEST(PartnerSensors, LinksThatAreLackingOutweighHeat) {
  Telemetry cut_off = gpu_at(60);
  cut_off.gauges["nvlinks_active"] = {};
  cut_off.nvlinks_down = {0, 1};
  const std::map<std::string, Telemetry> partners{{"cuda:1", gpu_at(80)}, {"cuda:2", cut_off}};
  for (const auto& [lacking, suspect] :
       {std::pair{"cuda:2", "cuda:2"}, {"", ""}, {"none", "cuda:1"}}) {
    Telemetry seen = gpu_at(60);
    EXPECT_EQ(add_partners_sensors(partners, seen, {lacking}), suspect);
    EXPECT_EQ(seen.nvlinks_down.empty(), suspect != std::string("cuda:2")) << lacking;
  }
}

}  // namespace
}  // namespace hotsoak::test
