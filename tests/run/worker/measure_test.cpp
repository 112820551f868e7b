#include "run/worker/measure.hpp"

#include <gmock/gmock.h>

#include "support/faulty_device.hpp"

namespace hotsoak::test {
namespace {

using testing::HasSubstr;

class Measuring : public testing::Test {
 protected:
  Record run(const StopRule& stop) {
    assignment.planned.stop = stop;
    return measure(assignment, device, supervisor);
  }

  FaultyDevice device;
  message::Assign assignment = assignment_of("heat time_steps=1");
  SupervisorConnection supervisor = silent_supervisor();
};

TEST_F(Measuring, StopsAtTenSamplesWhenTheMedianIsStable) {
  device.clock = [] { return Seconds(1); };
  const Record record = run({.min_time = {}, .max_time = Seconds(100)});
  EXPECT_EQ(record.samples, 10U);
  EXPECT_EQ(record.check.samples_checked, 10U);
  EXPECT_EQ(record.rate()->summary.uncertainty(), 0);
}

TEST_F(Measuring, GoesOnUntilTheIntervalIsWithinOnePercent) {
  device.clock = [&] {
    return Seconds(device.samples() <= 12 ? static_cast<double>(device.samples()) : 7);
  };
  const Record record = run({.min_time = {}, .max_time = Seconds(100)});
  EXPECT_GT(record.samples, 10U);
  EXPECT_LE(record.rate()->summary.uncertainty(), 0.01);
}

TEST_F(Measuring, GivesUpOnStabilityWhenTimeIsUpAndSaysHowWideItIs) {
  device.clock = [&] { return Seconds(1 + static_cast<double>(device.samples() % 2)); };
  const Record record = run({.min_time = {}, .max_time = Seconds(0.05)});
  EXPECT_GE(record.seconds, Seconds(0.05));
  EXPECT_GT(record.rate()->summary.uncertainty(), 0.01);
}

TEST_F(Measuring, KeepsSamplingForTheLeastTime) {
  device.clock = [] { return Seconds(1); };
  EXPECT_GE(run({.min_time = Seconds(0.1)}).seconds, Seconds(0.1));
}

TEST_F(Measuring, WarmUpAndSuspendedSamplesAreNotCounted) {
  // The verified run, two to warm up, one that is suspended, and two that count.
  device.clock = [&] { return Seconds(device.samples() <= 4 ? 1000 : 1); };
  supervisor.was_suspended = [&] { return device.samples() == 4; };
  const Summary rate =
      run({.warmup_samples = 2, .min_samples = 2, .max_samples = 2}).rate()->summary;
  EXPECT_EQ(device.samples(), 6U);
  EXPECT_EQ(rate.min, rate.max);
}

TEST_F(Measuring, ShortLaunchesAreRepeatedAndEachIsChecked) {
  std::size_t launches = 0;
  device.on_launch = [&](const auto& launch, View) {
    launch();
    ++launches;
  };
  device.clock = [&] { return Seconds(0.001) * static_cast<double>(std::exchange(launches, 0)); };
  const Record record = measure_on(device, "spmm m=4 n=4 k=4");
  EXPECT_GT(record.check.launches_run, 3U);
  EXPECT_EQ(record.check.launches_checked, record.check.launches_run);
}

TEST_F(Measuring, ATimerThatReadsZeroGivesNoFigure) {
  device.clock = [] { return Seconds(0); };
  const Record record = run({});
  EXPECT_EQ(record.outcome, Outcome::not_run);
  EXPECT_TRUE(record.metrics.empty());
}

TEST_F(Measuring, AWrongAnswerStandsIfRecomputingItFails) {
  device.on_launch = [&](const auto& launch, View output) {
    if (device.samples() == 3) throw std::runtime_error("the library gave up");
    launch();
    if (device.samples() == 2) set_value(output, 0, 7);
  };
  EXPECT_EQ(run({}).outcome, Outcome::wrong);
}

TEST_F(Measuring, ALibraryThatFailsToStartIsNoPassAndNoFault) {
  device.on_prepare = [](auto&) { throw std::runtime_error("could not create a primitive"); };
  const Record record = run({});
  EXPECT_EQ(record.outcome, Outcome::not_run);
  EXPECT_EQ(record.reason, "could not create a primitive");
}

TEST_F(Measuring, MemoryThatHasGoneSincePlanningIsNotRun) {
  assignment.planned.params.set("grid_size", std::int64_t{10000000});
  const Record record = run({});
  EXPECT_EQ(record.outcome, Outcome::not_run);
  EXPECT_THAT(record.reason, HasSubstr("needs 800TB of memory"));
}

TEST_F(Measuring, SaysWhenAHalfTypeIsComputedInFp32) {
  EXPECT_EQ(measure_on(device, "fft dtype=fp16").details.text_or_empty("computed_in"), "fp32");
  EXPECT_EQ(measure_on(device, "heat dtype=bf16").details.text_or_empty("computed_in"), "fp32");
  EXPECT_FALSE(measure_on(device, "heat").details.has("computed_in"));
}

}  // namespace
}  // namespace hotsoak::test
