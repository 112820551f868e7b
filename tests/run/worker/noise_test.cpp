#include "run/worker/noise.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/faulty_device.hpp"
#include "support/scratch.hpp"

namespace hotsoak::test {
namespace {

using testing::HasSubstr;

class Noise : public testing::Test {
 protected:
  void set_losses(double waited_seconds, int stolen_ticks, int stolen_elsewhere = 0) const {
    for (const char* thread : {"7", "8"}) {
      root.write(fmt::format("proc/self/task/{}/schedstat", thread),
                 fmt::format("5 {:.0f} 1\n", waited_seconds * 1e9));
    }
    root.write("proc/stat", fmt::format("cpu  1 1 1 1 1 1 1 9999 0 0\ncpu0 1 1 1 1 1 1 1 {0} 0 0\n"
                                        "cpu1 1 1 1 1 1 1 1 {0} 0 0\ncpu10 1 1 1 1 1 1 1 {1} 0 0\n",
                                        stolen_ticks, stolen_elsewhere));
  }

  /// Of one second's samples, during which `happen` changes the counters.
  Record watch(const std::vector<double>& rates, const std::function<void()>& happen = [] {}) {
    set_losses(100, 100);
    NoiseDetector noise(std::array{0, 1}, SystemFiles(root.path()));
    Series series;
    for (const double rate : rates) {
      series.add(rate);
      noise.add(rate);
    }
    happen();
    Record record{.metrics = {{"rate", {.unit = "GB/s", .summary = series.summary()}}}};
    noise.note(record, Seconds(1), duty);
    return record;
  }

  ScratchFolder root;
  double duty = 1;
  std::vector<double> steady = std::vector<double>(10, 1);
};

TEST_F(Noise, SteadySamplesOnCoresOfTheirOwnAreQuiet) {
  const Record record = watch(steady, [&] { set_losses(100.01, 101, 90); });
  EXPECT_EQ(record.details.text_or_empty("noisy"), "false");
}

TEST_F(Noise, WaitingCountsAgainstTheTimeThatABurstyCaseWorks) {
  duty = 0.5;
  EXPECT_NEAR(watch(steady, [&] { set_losses(100.125, 100); }).facts().cpu_lost(), 0.5, 1e-6);
}

TEST_F(Noise, ScatteredSamplesAreNoisy) {
  const Record record = watch({1, 1.2, 0.8, 1, 1.2, 0.8, 1, 1.2, 0.8, 1, 1.2, 0.8});
  EXPECT_TRUE(record.details.flag("noisy"));
  EXPECT_THAT(record.details.text_or_empty("noise"), HasSubstr("its samples vary widely"));
}

TEST_F(Noise, ARateThatMovedIsNoisyEvenIfItsIntervalIsNarrow) {
  std::vector<double> rates(5000, 1);
  std::fill(rates.end() - 1000, rates.end(), 0.9);
  const Record record = watch(rates);
  EXPECT_EQ(record.rate()->summary.uncertainty(), 0);
  EXPECT_TRUE(record.details.flag("noisy"));
}

TEST_F(Noise, ASteadyRivalForTheCoresIsNamed) {
  const Record record = watch(steady, [&] { set_losses(100.25, 100); });
  EXPECT_NEAR(record.details.real("cpu_waited"), 0.5, 1e-6);
  EXPECT_THAT(record.details.text_or_empty("noise"), HasSubstr("other processes"));
}

TEST_F(Noise, AHypervisorThatTakesTheCoresIsNamed) {
  const Record record = watch(steady, [&] { set_losses(100, 120); });
  EXPECT_NEAR(record.details.real("cpu_stolen"), 0.2, 1e-6);
  EXPECT_THAT(record.details.text_or_empty("noise"), HasSubstr("hypervisor"));
}

TEST_F(Noise, AMeasuredCaseCarriesIt) {
  FaultyDevice device;
  device.clock = [&] { return Seconds(1 + static_cast<double>(device.samples() % 2)); };
  const Record record = measure_on(device, "gemm iterations=12");
  EXPECT_EQ(record.outcome, Outcome::passed);
  EXPECT_TRUE(record.details.flag("noisy"));
}

}  // namespace
}  // namespace hotsoak::test
