// What decides how long cases go on.

#include <gmock/gmock.h>

#include <cmath>

#include "run/supervisor/pacer.hpp"
#include "run/supervisor/settling.hpp"

namespace hotsoak::test {
namespace {

constexpr SettleRule melt{.bin = Seconds(10),
                          .window = Seconds(60),
                          .plateau = 0.01,
                          .share_of_best = 0.98,
                          .temperature_slope = 0.5,
                          .temperature_window = Seconds(300)};

using Values = std::map<std::string, double>;

/// The second at which an hour of such bins first counts as settled; -1 if it never does.
double settles_at(const std::function<Values(double)>& bin_at, const SettleRule& rule = melt) {
  Settling settling(rule);
  for (int second = 10; second <= 3600; second += 10) {
    settling.add({.time = Seconds(second), .values = bin_at(second)});
    if (settling.since()) return second;
  }
  return -1;
}

Values steady(double /*second*/) { return {{"rate", 100}, {"temperature_c", 70}}; }

TEST(Settling, NeedsItsWindowsAndItsLeastTime) {
  EXPECT_EQ(settles_at(steady), 300);
  EXPECT_EQ(settles_at([](double) { return Values{{"rate", 100}}; }), 60);
  SettleRule patient = melt;
  patient.min_time = Seconds(1000);
  EXPECT_EQ(settles_at(steady, patient), 1000);
}

TEST(Settling, WaitsForTheTemperatureToStopMoving) {
  const double second = settles_at([](double at) {
    return Values{{"rate", 100}, {"temperature_c", 50 + std::min(at / 60, 20.0)}};
  });
  EXPECT_GT(second, 1200);
  EXPECT_LE(second, 1500);
}

TEST(Settling, NeverHoldsForAWobbleAThrottleAFallOrAMissedTarget) {
  EXPECT_EQ(settles_at([](double at) { return Values{{"rate", 100 + (std::fmod(at, 20) / 2)}}; }),
            -1);
  EXPECT_EQ(settles_at([](double) { return Values{{"rate", 100}, {"thermal_throttle", 1}}; }), -1);
  EXPECT_EQ(settles_at([](double at) {
              return Values{{"rate", at < 200 ? 100 : 95}, {"temperature_c", 70}};
            }),
            -1);
  SettleRule demanding = melt;
  demanding.least_rate = 101;
  EXPECT_EQ(settles_at(steady, demanding), -1);
}

/// How long 30 short cases and a long one take, if each costs `overhead` besides its sampling.
double run_seconds(const std::string& setting, double limit, double overhead) {
  std::vector<Case> cases;
  for (std::size_t step = 0; step < 30; ++step)
    cases.push_back({.step = step, .stop = {.max_time = Seconds(3)}});
  cases.push_back(
      {.step = 30, .stop = {.min_samples = 1, .min_time = Seconds(100), .max_time = Seconds(100)}});
  Pacer pacer({{setting, limit}});
  Seconds elapsed{};
  for (std::size_t step = 0; step < cases.size(); ++step) {
    pacer.pace(std::span(cases).subspan(step), elapsed);
    elapsed += cases[step].stop.max_time + Seconds(overhead);
  }
  return elapsed.count();
}

TEST(Pacer, KeepsToTheTotalWhateverSettingUpCosts) {
  for (const double total : {300.0, 3600.0}) {
    for (const double overhead : {0.1, 5.0})
      EXPECT_NEAR(run_seconds("total_time", total, overhead), total, 0.03 * total);
  }
}

TEST(Pacer, ALateGpuStillSamplesPastItsFirstBurst) {
  std::vector<Case> cases{{.device = "cuda:0"}, {.device = "cpu"}};
  Pacer({{"time_limit", 10.0}}).pace(cases, Seconds(60));
  EXPECT_EQ(cases[0].stop.min_time, Seconds(0.3));
  EXPECT_EQ(cases[1].stop.min_time, Seconds(0.1));
}

TEST(Pacer, ALimitOnlyShortens) {
  EXPECT_NEAR(run_seconds("time_limit", 3600, 1), 221, 1e-6);
  EXPECT_NEAR(run_seconds("time_limit", 150, 1), 150, 3);
  // The long case keeps half of its time.
  EXPECT_NEAR(run_seconds("time_limit", 10, 1), 31 + 3 + 50, 1e-6);
}

}  // namespace
}  // namespace hotsoak::test
