// The inputs of matrix products in int8 and fp4.

#include <gmock/gmock.h>

#include "support/faulty_device.hpp"
#include "support/program.hpp"
#include "workloads/checker.hpp"

namespace hotsoak::test {
namespace {

TEST(Quantized, Fp4HasTheCodesOfE2m1TwoToAByte) {
  std::array<std::byte, 4> bytes{};
  encode(DType::fp4, std::array{0.5, -6.0, 1.5, 3.0, 2.5, 3.5, 100.0, 0.0}, bytes);
  EXPECT_EQ(bytes,
            (std::array{std::byte{0xf1}, std::byte{0x53}, std::byte{0x64}, std::byte{0x07}}));
  std::array<double, 8> values{};
  decode(DType::fp4, bytes, values);
  EXPECT_EQ(values, (std::array{0.5, -6.0, 1.5, 3.0, 2.0, 4.0, 6.0, 0.0}));
}

TEST(Quantized, SeededInputsAreExactInTheirTypeAndReachItsLargestValue) {
  for (const auto& [type, reach, largest] :
       {std::tuple{DType::int8, 128, 127}, {DType::fp4, 8, 6}}) {
    const std::vector<double> values = read(seeded(Pattern::uniform(type, 1, reach)), 0, 4096);
    std::vector<std::byte> bytes(size_of(type, values.size()));
    std::vector<double> back(values.size());
    encode(type, values, bytes);
    decode(type, bytes, back);
    EXPECT_EQ(back, values);
    EXPECT_EQ(std::ranges::max(values), largest);
    EXPECT_EQ(std::ranges::min(values), -largest);
  }
}

TEST(Quantized, AnInt8ProductMustBeExact) {
  FaultyDevice device;
  const std::string words = "gemm dtype=int8 batch=2 m=33 n=47 k=1001";
  const Record healthy = measure_on(device, words);
  if (healthy.outcome == Outcome::unsupported) GTEST_SKIP() << healthy.reason;
  EXPECT_EQ(name_of(healthy.outcome), "passed") << healthy.reason;
  // Only in the timed product, so that the check on inputs from {-1, 0, 1} does not catch it first.
  device.on_launch = [&](const auto& launch, View out) {
    launch();
    if (device.timing()) set_value(out, 100, value_at(out, 100) + 1);
  };
  EXPECT_THAT(measure_on(device, words).reason,
              testing::HasSubstr("the projection of output row 2"));
}

#ifdef __x86_64__
TEST(Quantized, ACpuWhoseInt8SumsSaturateIsNotFailed) {
  Program run("run gemm --dtype int8 --device cpu --json -", "env ONEDNN_MAX_CPU_ISA=AVX2");
  EXPECT_THAT(outcomes_of(run.json()), testing::ElementsAre("unsupported"));
}
#endif

}  // namespace
}  // namespace hotsoak::test
