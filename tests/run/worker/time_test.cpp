#include <gmock/gmock.h>

#include <cmath>

#include "model/timeline.hpp"
#include "run/worker/burst_scheduler.hpp"

namespace hotsoak::test {
namespace {

/// The times at which samples of `length` seconds start, on a clock that only they and sleep move.
std::vector<double> starts(DutyCycle duty_cycle, double first, double length) {
  Seconds now(first);
  BurstScheduler scheduler(
      duty_cycle, {.now = [&] { return now; }, .sleep = [&](Seconds time) { now += time; }});
  std::vector<double> times;
  for (; times.size() < 6; now += Seconds(length)) {
    scheduler.await_turn(Seconds(length));
    times.push_back(now.count());
  }
  return times;
}

TEST(BurstScheduler, DevicesThatStartApartBurstTogetherAndRestInTheGaps) {
  const DutyCycle duty_cycle{.burst = Seconds(6), .idle = Seconds(4)};
  EXPECT_THAT(starts(duty_cycle, 1001, 2),
              testing::ElementsAre(1010, 1012, 1014, 1020, 1022, 1024));
  EXPECT_THAT(starts(duty_cycle, 1008, 5),
              testing::ElementsAre(1010, 1020, 1030, 1040, 1050, 1060));
}

TEST(BurstScheduler, WithNoGapSkipsNoBurst) {
  EXPECT_THAT(starts({.burst = Seconds(10)}, 1000, 4),
              testing::ElementsAre(1000, 1004, 1010, 1014, 1020, 1024));
  EXPECT_THAT(starts({.burst = Seconds(10)}, 1000, 6),
              testing::ElementsAre(1000, 1006, 1012, 1020, 1026, 1032));
}

TEST(Timeline, AWeekStaysBoundedAndKeepsItsShape) {
  Timeline timeline;
  constexpr int week = 7 * 86400;
  for (int second = 0; second < week; second += 10) timeline.add(Seconds(second), "rate", second);
  const std::vector<TimelinePoint> points = timeline.points();
  EXPECT_GE(points.size(), Timeline::capacity / 2);
  EXPECT_LE(points.size(), Timeline::capacity);
  for (const TimelinePoint& point : std::span(points).first(points.size() - 1))
    EXPECT_NEAR(point.values.at("rate"), point.time.count(), 10);
}

}  // namespace
}  // namespace hotsoak::test
