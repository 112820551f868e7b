// Plants the faults that each of memtest's patterns is there to find.

#include <gmock/gmock.h>

#include <set>

#include "run/worker/measure.hpp"
#include "support/faulty_device.hpp"

namespace hotsoak::test {
namespace {

using testing::HasSubstr;
using Words = std::span<std::uint64_t>;

constexpr std::size_t words_tested = 32768;

/// `spoil` follows each pass over the tested memory.
Record memtest_with(const std::string& options,
                    const std::function<void(Words, const FaultyDevice&)>& spoil) {
  FaultyDevice device;
  device.spoils_marches = true;
  device.on_launch = [&](const auto& launch, View output) {
    launch();
    if (output.count == words_tested) spoil({output.as<std::uint64_t>(), output.count}, device);
  };
  DeviceInfo cpu = small_cpu();
  cpu.cache = {4096};
  return measure(assignment_of("memtest size=256KiB " + options, cpu), device, silent_supervisor());
}

TEST(Memtest, EachTestLocatesABitStuckAtEitherValue) {
  for (const std::string test : {"walking", "address", "inversions", "random"}) {
    for (const bool value : {false, true}) {
      const Record record =
          memtest_with("test=" + test, [&](Words words, const FaultyDevice& device) {
            // Not the pattern that closes every launch, or that would find it for them all.
            if (device.samples() > 1)
              words[1000] = value ? words[1000] | 0x400U : words[1000] & ~std::uint64_t{0x400};
          });
      EXPECT_THAT(record.reason, testing::HasSubstr("of memory: offset 0x1f40 bits 0x400;"))
          << test;
      EXPECT_EQ(record.details.text_or_empty("error_places"), "offset 0x1f40 bits 0x400");
    }
  }
}

TEST(Memtest, AddressFindsTwoWordsThatShareACell) {
  const Record record = memtest_with("test=address", [](Words words, const FaultyDevice& device) {
    if (device.timing()) words[5] = words[5 + 4096];
  });
  EXPECT_THAT(record.reason, HasSubstr("offset 0x28 bits 0x8000"));
}

TEST(Memtest, TheWalkReachesEveryBitOfAWord) {
  std::set<std::uint64_t> seen;
  const Record record =
      memtest_with("test=walking iterations=64", [&](Words words, const FaultyDevice&) {
        if (std::has_single_bit(words[7])) seen.insert(words[7]);
      });
  EXPECT_EQ(seen.size(), 64U);
  EXPECT_EQ(record.check.launches_checked, record.check.launches_run);
  EXPECT_DOUBLE_EQ(record.details.real("share_of_memory"), 1.0 / 1024);
}

TEST(Memtest, CountsMoreErrorsThanItLists) {
  bool spoilt = false;
  const Record record = memtest_with("test=random", [&](Words words, const FaultyDevice& device) {
    if (!device.timing() || std::exchange(spoilt, true)) return;
    for (std::uint64_t& word : words) word ^= 2U;
  });
  EXPECT_EQ(record.details.count("errors"), words_tested);
}

TEST(Memtest, FailsAKernelThatDoesNothingOrComparesNothing) {
  FaultyDevice idle;
  idle.spoils_marches = true;
  idle.on_launch = [&](const auto& launch, View) {
    if (idle.samples() < 2) launch();
  };
  EXPECT_EQ(measure_on(idle, "memtest").outcome, Outcome::wrong);
  FaultyDevice blind;
  blind.on_prepare = [](problem::Problem& given) {
    if (auto* march = std::get_if<problem::March>(&given)) march->expect = {};
  };
  EXPECT_THAT(measure_on(blind, "memtest").reason, HasSubstr("missed an error that was planted"));
}

TEST(Memtest, TooLittleFreeMemoryIsNoPass) {
  DeviceInfo crowded = small_cpu();
  crowded.memory = gibibytes(8);
  crowded.free_memory = mebibytes(100);
  const Record record =
      measure(assignment_of("memtest", crowded), *open_cpu(), silent_supervisor());
  EXPECT_EQ(record.outcome, Outcome::not_run);
  EXPECT_THAT(record.reason, HasSubstr("only 1.0% of the memory"));
}

TEST(Burn, ChecksEveryLaunchAndSeesAFlipInTheSweptMemory) {
  FaultyDevice device;
  const Record healthy = measure_on(device, "burn");
  EXPECT_EQ(healthy.check.launches_checked, 3U);
  EXPECT_EQ(healthy.check.launches_run, 3U);
  for (const std::size_t sample : {1U, 3U}) {
    FaultyDevice faulty;
    View swept;
    faulty.on_prepare = [&](problem::Problem& given) {
      if (const auto* march = std::get_if<problem::March>(&given)) swept = march->data;
    };
    faulty.on_launch = [&](const auto& launch, View) {
      launch();
      if (faulty.samples() == sample) *swept.address ^= std::byte{1};
    };
    EXPECT_THAT(measure_on(faulty, "burn").reason,
                HasSubstr(sample == 1 ? "swept array" : "differs from the verified result"));
  }
}

}  // namespace
}  // namespace hotsoak::test
