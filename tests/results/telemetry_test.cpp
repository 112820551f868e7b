#include <gmock/gmock.h>

#include "results/write/journal.hpp"
#include "sensors/sensors.hpp"
#include "support/program.hpp"

namespace hotsoak::test {
namespace {

TEST(TelemetryWindow, CountsWhatHappensBetweenCasesButGaugesOnlyUnderLoad) {
  TelemetryWindow window;
  const auto reading = [](double second, double watts, double errors) {
    return Reading{.device = "",
                   .time = Seconds(second),
                   .gauges = {{"power_w", watts}},
                   .counters = {{"ecc_uncorrected", errors}, {"energy_j", 200 * second}}};
  };
  window.add(reading(0, 50, 7), false);
  window.add(reading(1, 100, 7), true);
  window.add(reading(2, 300, 7), true);
  const Telemetry first = window.take(1000);
  EXPECT_EQ(first.gauge("power_w")->min, 100);
  EXPECT_EQ(first.gauge("power_w")->mean, 200);
  EXPECT_EQ(first.work_per_joule, 5);
  EXPECT_EQ(first.increase("ecc_uncorrected"), 0);

  window.add(reading(3, 50, 8), false);
  const Telemetry second = window.take(1000);
  EXPECT_EQ(second.increase("ecc_uncorrected"), 1);
  EXPECT_FALSE(second.work_per_joule);
}

TEST(TelemetryWindow, TheClosingReadingAddsWhatTheOthersMissed) {
  TelemetryWindow window;
  window.add({.device = "", .gauges = {{"power_w", 300}, {"temperature_c", 80}}}, true);
  window.add(
      {.device = "", .gauges = {{"power_w", 50}, {"temperature_c", 96}, {"nvlinks_active", 3}}},
      false);
  const Telemetry seen = window.take();
  EXPECT_EQ(seen.gauge("power_w")->min, 300);
  EXPECT_EQ(seen.gauge("temperature_c")->max, 96);
  EXPECT_EQ(seen.gauge("nvlinks_active")->min, 3);
}

TEST(CpuSensor, ReadsClockHeatEnergyAndErrors) {
  const ScratchFolder root;
  const std::string rapl = "sys/class/powercap/intel-rapl:0/";
  root.write("sys/devices/system/cpu/cpu0/cpufreq/scaling_cur_freq", "2000000");
  root.write("sys/devices/system/cpu/cpu2/cpufreq/scaling_cur_freq", "3000000");
  root.write("sys/class/hwmon/hwmon0/name", "nvme");
  root.write("sys/class/hwmon/hwmon0/temp1_input", "99000");
  root.write("sys/class/hwmon/hwmon1/name", "k10temp");
  root.write("sys/class/hwmon/hwmon1/temp1_input", "61500");
  root.write("sys/devices/system/edac/mc/mc0/ue_count", "1");
  root.write("sys/devices/system/edac/mc/mc1/ue_count", "2");
  root.write(rapl + "name", "package-0");
  root.write(rapl + "max_energy_range_uj", "10000000");
  root.write(rapl + "energy_uj", "9000000");
  const Sensor sensor = cpu_sensor(SystemFiles(root.path()), {.name = "cpu", .cpus = {0, 2}});
  sensor(true);
  root.write(rapl + "energy_uj", "2000000");
  const Reading reading = sensor(true);
  EXPECT_EQ(reading.gauges.at("clock_mhz"), 2500);
  EXPECT_EQ(reading.gauges.at("temperature_c"), 61.5);
  EXPECT_EQ(reading.counters.at("energy_j"), 3);
  EXPECT_EQ(reading.counters.at("ecc_uncorrected"), 3);
  EXPECT_FALSE(reading.counters.contains("ecc_corrected"));
}

TEST(CpuSensor, AHotCpuFailsTheRunUnlessTheLimitIsRaised) {
  const auto hot = [](const ScratchFolder& folder) {
    folder.write("root/sys/class/hwmon/hwmon0/name", "coretemp");
    folder.write("root/sys/class/hwmon/hwmon0/temp1_input", "96000");
  };
  EXPECT_THAT(outcomes_of(Program("run fill --iterations 1 --json -", "", hot).json()),
              testing::ElementsAre("unhealthy"));
  EXPECT_EQ(Program("run fill --iterations 1 --temp-critical 100", "", hot).exit_code(), 0);
}

TEST(Journal, AFirstErrorOrANewPeakOfHeatIsWrittenAtOnce) {
  TimeSeries series(1);
  const auto completes_a_point = [&](double second, double errors, double celsius) {
    return series
        .add({.device = "cuda:0",
              .time = Seconds(second),
              .gauges = {{"temperature_c", celsius}},
              .counters = {{"ecc_uncorrected", errors}}})
        .has_value();
  };
  EXPECT_TRUE(completes_a_point(80000, 0, 70));
  EXPECT_FALSE(completes_a_point(80001, 0, 71));
  EXPECT_TRUE(completes_a_point(80002, 1, 71));
  EXPECT_FALSE(completes_a_point(80003, 2, 71));
  EXPECT_TRUE(completes_a_point(80004, 2, 96));
}

TEST(Journal, ADayOnEightGpusAndTheCpuStaysUnder50MB) {
  const ScratchFolder folder;
  const Plan plan{.run_id = "0", .devices = std::vector<DeviceInfo>(9)};
  Journal journal(folder.path(), plan, {});
  const auto size = [&] { return static_cast<double>(file_size(journal.path())); };

  const double empty = size();
  const double awkward = 123456.789;
  journal.add_partial(
      {.case_id = 100,
       .samples = 8000000,
       .seconds = Seconds(86399.99),
       .metrics = {{"rate", {.unit = "GFLOP/s", .summary = {awkward, awkward, awkward, awkward}}}}},
      {.values = {{"rate", awkward}}});
  const double partial = size() - empty;

  Reading reading{.device = "cuda:0", .throttle = std::set<std::string>{"power_cap"}};
  for (char gauge = 'a'; gauge < 'a' + 16; ++gauge)
    reading.gauges[std::string(18, gauge)] = awkward;
  for (int second = 0; second < 86400; second += 2) {
    reading.time = Seconds(second);
    journal.add_reading(reading);
  }
  EXPECT_GT(size() - empty - partial, 1e5);
  EXPECT_LT(9 * (size() - empty + 8640 * partial), 50e6);
}

}  // namespace
}  // namespace hotsoak::test
