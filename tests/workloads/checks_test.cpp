// Plants in each workload the faults that its checks must catch.

#include <gmock/gmock.h>

#include <cmath>
#include <complex>

#include "support/faulty_device.hpp"

namespace hotsoak::test {
namespace {

using testing::HasSubstr;
using testing::Not;

void expect_wrong(const Record& record) {
  EXPECT_EQ(name_of(record.outcome), "wrong") << record.reason;
  EXPECT_TRUE(record.metrics.empty());
}

class EveryCase : public testing::TestWithParam<std::tuple<std::string, std::string>> {
 protected:
  Record run() {
    return measure_on(device, std::get<0>(GetParam()) + " dtype=" + std::get<1>(GetParam()));
  }

  FaultyDevice device;
};

TEST_P(EveryCase, FailsAKernelThatDoesNothing) {
  device.on_launch = [](const auto&, View) {};
  expect_wrong(run());
}

TEST_P(EveryCase, FailsAKernelThatWritesZeros) {
  device.on_launch = [&](const auto&, View output) { device.set_bytes(output, std::byte{0}); };
  expect_wrong(run());
}

TEST_P(EveryCase, FailsAKernelThatStopsWorkingAfterItWasVerified) {
  device.on_launch = [&](const auto& launch, View) {
    if (device.samples() < 2) launch();
  };
  expect_wrong(run());
}

TEST_P(EveryCase, FailsANanInTheLastElement) {
  device.on_launch = [](const auto& launch, View output) {
    launch();
    set_value(output, output.count - 1, NAN);
  };
  expect_wrong(run());
}

/// The same on every launch, so that only the independent answer can show it.
TEST_P(EveryCase, FailsOneElementThatIsAlwaysWrong) {
  device.on_launch = [](const auto& launch, View output) {
    launch();
    set_value(output, output.count / 3, value_at(output, output.count / 3) + 1);
  };
  const Record record = run();
  expect_wrong(record);
  EXPECT_THAT(record.reason, Not(HasSubstr("verified result")));
}

TEST_P(EveryCase, FailsAndLocatesOneFlippedBit) {
  const Record record = measure_on(
      device, std::get<0>(GetParam()) + " inject=wrong dtype=" + std::get<1>(GetParam()));
  expect_wrong(record);
  EXPECT_THAT(
      record.reason,
      testing::MatchesRegex("sample 1 differs .* flipped: element [0-9]+ bits 0x1; .*CPU [0-9].*"));
}

INSTANTIATE_TEST_SUITE_P(Checks, EveryCase,
                         testing::Combine(testing::ValuesIn(every_kind_of_case()),
                                          testing::Values("fp32", "bf16")),
                         [](const auto& test) {
                           return name_from(std::get<0>(test.param) + ' ' +
                                            std::get<1>(test.param));
                         });

template <class Problem>
Record measure_changed(const std::string& words, void (*change)(Problem&)) {
  FaultyDevice device;
  device.on_prepare = [&](problem::Problem& given) {
    if (auto* chosen = std::get_if<Problem>(&given)) change(*chosen);
  };
  return measure_on(device, words);
}

TEST(Checks, CatchASolverOfASlightlyDifferentProblem) {
  using namespace problem;
  expect_wrong(measure_changed<Gemm>("gemm", [](Gemm& gemm) { gemm.b_transposed = true; }));
  expect_wrong(measure_changed<Conv>("conv height=9",
                                     [](Conv& conv) { std::swap(conv.height, conv.width); }));
  expect_wrong(
      measure_changed<Fft>("fft nx=8 dtype=c64", [](Fft& fft) { std::swap(fft.nx, fft.ny); }));
  expect_wrong(measure_changed<Stencil>("heat", [](Stencil& stencil) { stencil.rate *= 1.0001; }));
  expect_wrong(measure_changed<WaveStep>(
      "schrodinger", [](WaveStep& step) { step.potential.curvature *= 1.001; }));
  expect_wrong(measure_changed<WaveStep>("schrodinger potential=barrier",
                                         [](WaveStep& step) { ++step.potential.well_first; }));
  expect_wrong(measure_changed<FillPermutation>("memory pattern=random",
                                                [](FillPermutation& fill) { ++fill.seed; }));
}

TEST(Checks, CatchFp32ThatIsComputedWithElevenBits) {
  FaultyDevice device;
  device.on_launch = [](const auto& launch, View output) {
    launch();
    for (std::size_t i = 0; i < output.count; ++i) output.as<std::uint32_t>()[i] &= ~0U << 13U;
  };
  expect_wrong(measure_on(device, "gemm m=64 n=64 k=8192"));
}

TEST(Checks, TheExactRunSeesWhatRoundingHidesInAHalfType) {
  FaultyDevice device;
  bool only_random_inputs = true;
  device.on_launch = [&](const auto& launch, View output) {
    launch();
    if (device.timing() || !only_random_inputs) set_value(output, 5, value_at(output, 5) + 1);
  };
  const std::string words = "gemm m=4 n=2048 k=2048 dtype=bf16";
  ASSERT_EQ(name_of(measure_on(device, words).outcome), "passed");
  only_random_inputs = false;
  EXPECT_THAT(measure_on(device, words).reason, HasSubstr("(exactly)"));
}

TEST(Checks, TheInverseTransformSeesOneLostFrequency) {
  FaultyDevice device;
  device.on_launch = [&](const auto& launch, View output) {
    launch();
    if (device.timing()) device.set_bytes(output.slice(1000, 2), std::byte{0});
  };
  EXPECT_THAT(measure_on(device, "fft nx=64 ny=64 nz=64").reason,
              HasSubstr("recovered from the output"));
}

TEST(Checks, TheNormSeesAFaultInAMiddleStep) {
  FaultyDevice device;
  std::size_t step = 0;
  device.on_launch = [&](const auto& launch, View output) {
    launch();
    if (device.timing() && step++ % 6 == 2) set_value(output, 9, 2);
  };
  EXPECT_THAT(measure_on(device, "schrodinger time_steps=6").reason, HasSubstr("norm"));
}

TEST(Checks, AFlipInAnEarlyPassSurvivesTheLaterOnes) {
  for (const std::string pattern : {"streaming", "unit", "random"}) {
    FaultyDevice device;
    std::size_t pass = 0;
    device.on_launch = [&](const auto& launch, View output) {
      launch();
      if (device.samples() == 3 && pass++ == 0) *output.slice(77, 1).address ^= std::byte{1};
    };
    EXPECT_THAT(measure_on(device, "memory passes=1000 pattern=" + pattern).reason,
                HasSubstr("element 77"));
  }
}

TEST(Checks, ADigestThatDoesNothingIsCaught) {
  FaultyDevice device;
  device.digest_does_nothing = true;
  expect_wrong(measure_on(device, "gemm"));
}

TEST(Checks, ComplexConvolutionIsAComplexProduct) {
  FaultyDevice device;
  problem::Conv conv{};
  device.on_prepare = [&](problem::Problem& given) {
    if (const auto* found = std::get_if<problem::Conv>(&given)) conv = *found;
  };
  std::size_t compared = 0;
  device.on_launch = [&](const auto& launch, View output) {
    launch();
    const auto pair = [](View array, std::size_t second) {
      return std::complex(value_at(array, 0), value_at(array, second));
    };
    EXPECT_LT(
        std::abs(pair(conv.weights, 2) * pair(conv.in, 1) + pair(conv.bias, 1) - pair(output, 1)),
        1e-14);
    ++compared;
  };
  device.clock = [] { return Seconds(1); };
  measure_on(device,
             "conv dtype=c128 batch=1 height=1 width=1 kernel_size=1 in_channels=1 out_channels=1");
  EXPECT_GT(compared, 0U);
}

}  // namespace
}  // namespace hotsoak::test
