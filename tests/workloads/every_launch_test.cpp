// A bit that flips in any launch is caught, whichever later launches follow it.

#include <gmock/gmock.h>

#include "device/plugin.hpp"
#include "run/worker/measure.hpp"
#include "support/bit_flips.hpp"
#include "support/faulty_device.hpp"

namespace hotsoak::test {
namespace {

using testing::HasSubstr;

class EveryLaunch : public testing::TestWithParam<std::string> {};

TEST_P(EveryLaunch, IsCheckedAndShowsAFlippedBit) {
  const BitFlipper flipper(GetParam());
  const Record& healthy = flipper.healthy();
  ASSERT_EQ(name_of(healthy.outcome), "passed") << healthy.reason;
  EXPECT_EQ(healthy.check.launches_checked, healthy.check.launches_run);
  std::mt19937_64 random(2);  // NOLINT(bugprone-random-generator-seed)
  for (int flip = 0; flip < 3; ++flip)
    EXPECT_EQ(name_of(flipper.with_flip(random).outcome), "wrong");
}

INSTANTIATE_TEST_SUITE_P(Flips, EveryLaunch, testing::ValuesIn(cases_to_flip(has_plugin("torch"))),
                         [](const auto& test) { return name_from(test.param); });

TEST(Solvers, TheLastBitOfAMiddleStepIsNotRoundedAway) {
  FaultyDevice device;
  device.on_launch = [&](const auto& launch, View output) {
    launch();
    // The second step of the second sample.
    if (device.samples() == 202) *output.slice(1000, 1).address ^= std::byte{1};
  };
  EXPECT_THAT(measure_on(device, "heat time_steps=200 warmup=0").reason,
              testing::AllOf(HasSubstr("launch 2 of sample 1 differs"),
                             HasSubstr("element 1000 bits 0x1")));
}

TEST(NewData, IsVerifiedAndThenRepeated) {
  FaultyDevice device;
  std::set<double> answers;
  device.on_launch = [&](const auto& launch, View output) {
    launch();
    if (device.timing()) answers.insert(value_at(output, 0));
  };
  const std::string words = "screen-gemm m=32 n=32 k=32 duration=200ms";
  const Record healthy = measure_on(device, words);
  ASSERT_EQ(name_of(healthy.outcome), "passed") << healthy.reason;
  EXPECT_GT(answers.size(), 1U);
  EXPECT_EQ(answers.size(), healthy.details.count("data_sets"));
  EXPECT_NE(healthy.details.text("digest.1"), healthy.details.text("digest.2"));

  FaultyDevice faulty;
  faulty.on_launch = [&](const auto& launch, View output) {
    launch();
    if (faulty.samples() > 1 && !faulty.timing()) set_value(output, 3, 1e6);
  };
  EXPECT_THAT(measure_on(faulty, words).reason, HasSubstr("projection"));
}

TEST(NewData, ComesToABurnOnlyIfAsked) {
  const auto device = open_cpu();
  const std::string words = "burn m=16 n=16 k=16 size=16 duration=500ms";
  EXPECT_FALSE(measure_on(*device, words).details.has("data_sets"));
  for (const char* type : {"fp64", "fp32", "fp16", "bf16"}) {
    const Record record = measure_on(*device, words + " new_data=10ms dtype=" + type);
    ASSERT_EQ(name_of(record.outcome), "passed") << record.reason;
    EXPECT_GT(record.details.count("data_sets"), 1U);
  }
}

class Author : public testing::TestWithParam<std::string> {};

/// Each of these gives its first rows to the first thread, and its last to the last.
TEST_P(Author, OfAWrongElementIsNamed) {
  const CpuList cpus = small_cpu().cpus;
  for (const bool is_last : {false, true}) {
    FaultyDevice device;
    bool is_due = false;
    SupervisorConnection supervisor = silent_supervisor();
    supervisor.start_together = [&] { is_due = true; };
    device.on_launch = [&](const auto& launch, View output) {
      launch();
      if (std::exchange(is_due, false))
        *output.slice(is_last ? output.count - 1 : 0, 1).address ^= std::byte{1};
    };
    const Record record = measure(assignment_of(GetParam()), device, supervisor);
    const int cpu = is_last ? cpus.back() : cpus.front();
    EXPECT_THAT(record.reason, HasSubstr("CPU " + std::to_string(cpu) + " computed it"));
    EXPECT_TRUE(record.facts().wrong_unit.has(std::to_string(cpu)));
  }
}

// In `hash` all threads write to one page.
INSTANTIATE_TEST_SUITE_P(Cores, Author,
                         testing::Values("memory size=4MiB", "memory pattern=unit size=4MiB",
                                         "heat grid_size=1024",
                                         "gemm batch=256 m=64 n=64 k=16 dtype=fp64",
                                         "hash size=4KiB threads=all"),
                         [](const auto& test) { return name_from(test.param); });

}  // namespace
}  // namespace hotsoak::test
