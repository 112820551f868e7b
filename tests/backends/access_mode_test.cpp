#include <gmock/gmock.h>

#include "backends/cpu/cpu_device.hpp"
#include "support/cases.hpp"

namespace hotsoak::test {
namespace {

class EveryAccessMode : public testing::TestWithParam<std::string> {};

TEST_P(EveryAccessMode, PassesItsWorkloadsChecks) {
  cpu::CpuDevice device(small_cpu());
  for (const cpu::AccessMode access : cpu::access_modes(false)) {
    device.access_tuner().force(access);
    const Record record = measure_on(device, GetParam() + " iterations=1 warmup=0");
    EXPECT_EQ(record.outcome, Outcome::passed) << record.reason;
    EXPECT_EQ(record.details.text_or_empty("sweep"), name_of(access));
  }
}

INSTANTIATE_TEST_SUITE_P(Kernels, EveryAccessMode,
                         testing::Values("memory pattern=triad size=70002",
                                         "memory pattern=triad dtype=bf16 size=9002",
                                         "memory pattern=copy dtype=fp16 size=70002",
                                         "memory pattern=unit size=70002", "fill size=70002",
                                         "heat grid_size=149", "heat dtype=fp64 grid_size=64",
                                         "schrodinger grid_size=5003 potential=barrier",
                                         "schrodinger dtype=c128 grid_size=4096"),
                         [](const auto& test) { return name_from(test.param); });

TEST(Poison, ReachesEveryByteOfItsTargetAndNoOther) {
  cpu::CpuDevice device(small_cpu());
  const Scratch array = allocate_array(device, 20000, DType::fp8);
  const std::span bytes(array.view.address, array.view.count);
  for (const cpu::AccessMode access : cpu::access_modes(false)) {
    device.access_tuner().force(access);
    for (const std::size_t first : {0U, 1U, 256U}) {
      for (const std::size_t count : {0U, 3U, 1024U, 19001U}) {
        std::ranges::fill(bytes, std::byte{0});
        device.set_bytes(array.view.slice(first, count), std::byte{0xff});
        EXPECT_EQ(std::ranges::count(bytes.subspan(first, count), std::byte{0xff}), count);
        EXPECT_EQ(std::ranges::count(bytes, std::byte{0}), bytes.size() - count);
      }
    }
  }
}

}  // namespace
}  // namespace hotsoak::test
