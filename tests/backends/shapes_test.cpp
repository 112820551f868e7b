// Our own transform and sparse product, at shapes that reach each of their paths.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "backends/cpu/cpu_device.hpp"
#include "backends/cpu/fft/transform.hpp"
#include "support/cases.hpp"

namespace hotsoak::test {
namespace {

/// On three threads, so that shares are uneven.
Record expect_to_pass(const std::string& words) {
  DeviceInfo info = small_cpu();
  info.cpus.resize(3, info.cpus.front());
  cpu::CpuDevice device(info);
  Record record = measure_on(device, words + " iterations=1 warmup=0");
  EXPECT_EQ(record.outcome, Outcome::passed) << words << ": " << record.reason;
  EXPECT_EQ(record.details.text_or_empty("revision"), "2");
  return record;
}

std::string fft_of(std::string_view type, std::size_t batch, std::array<std::size_t, 3> sides) {
  return fmt::format("fft dtype={} batch={} nx={} ny={} nz={}", type, batch, sides[0], sides[1],
                     sides[2]);
}

constexpr std::array fft_types{"fp32", "c64", "fp64", "c128"};

TEST(Transform, IsRightForEveryShortLengthOnEachAxis) {
  for (std::size_t length = 2; length <= 70; ++length) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      std::array<std::size_t, 3> sides{2, 9, 33};
      sides.at(axis) = length;
      expect_to_pass(fft_of(fft_types.at((length + axis) % 4), 1, sides));
    }
  }
}

TEST(Transform, IsRightForRandomShapes) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const auto side = [&] { return random() % 3 == 0 ? 1 + (random() % 3) : 1 + (random() % 40); };
  for (std::size_t trial = 0; trial < 100; ++trial) {
    const std::array<std::size_t, 3> sides{side(), side(), side()};
    if (sides[0] * sides[1] * sides[2] > 1)
      expect_to_pass(fft_of(fft_types.at(trial % 4), 1 + (random() % 19), sides));
  }
}

TEST(Transform, IsRightForLongLinesAndLargePrimes) {
  for (const char* type : fft_types) {
    expect_to_pass(fft_of(type, 1, {1, 1, 100003}));
    expect_to_pass(fft_of(type, 1, {1, 140000, 1}));
    expect_to_pass(fft_of(type, 1, {1, 17, 59UL * 61}));
    expect_to_pass(fft_of(type, 1, {4099, 1, 34}));
  }
}

class WatchedDevice : public cpu::CpuDevice {
 public:
  using CpuDevice::CpuDevice;
  Buffer allocate(Bytes size) override {
    largest = std::max(largest, size);
    return CpuDevice::allocate(size);
  }
  Bytes largest;
};

TEST(Transform, TakesScratchOnlyForTheThreadsThatAnAxisUses) {
  DeviceInfo info = small_cpu();
  info.cpus.resize(16, info.cpus.front());
  WatchedDevice device(info);
  const Record record = measure_on(device, fft_of("c64", 1, {1 << 18, 1, 1}) + " iterations=1");
  EXPECT_EQ(record.outcome, Outcome::passed);
  EXPECT_LT(device.largest, mebibytes(20));
}

TEST(Transform, TakesEnoughLongRowsAtOnceToFillEveryThreadsTile) {
  const problem::Fft fft{.in = {}, .out = {}, .batch = 4096, .nx = 1, .ny = 1, .nz = 65536};
  EXPECT_EQ(cpu::fewest_to_share(fft, 72), 72 * 32);
}

TEST(Histogram, HasARevisionOnlyWhereItsRateChanged) {
  expect_to_pass("atomics method=bins");
  cpu::CpuDevice device(small_cpu());
  const Record contended = measure_on(device, "atomics method=atomic iterations=1 warmup=0");
  EXPECT_EQ(contended.outcome, Outcome::passed) << contended.reason;
  EXPECT_FALSE(contended.details.has("revision"));
}

TEST(SparseProduct, IsRightInBandsAndByRows) {
  for (const char* type : {"fp32", "fp64", "bf16"}) {
    const std::string shape = fmt::format("spmm dtype={} m=530 n=131 k=260 density=", type);
    EXPECT_TRUE(expect_to_pass(shape + "0.15").details.has("band_rows"));
    EXPECT_FALSE(expect_to_pass(shape + "0.004").details.has("band_rows"));
  }
  EXPECT_FALSE(expect_to_pass("spmm m=3 n=8 k=40000 density=1").details.has("band_rows"));
  EXPECT_TRUE(expect_to_pass("spmm m=3 n=300 k=1000 density=1").details.has("band_rows"));
}

}  // namespace
}  // namespace hotsoak::test
