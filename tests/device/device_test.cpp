#include <gmock/gmock.h>

#include <numeric>

#include "device/backend.hpp"
#include "device/plugin.hpp"
#include "support/scratch.hpp"
#include "workloads/checker.hpp"

namespace hotsoak::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

void expect_exact_and_zero_mean(DType type, const Pattern& pattern, double least, double most) {
  const std::vector<double> values = read(seeded(pattern), (std::size_t{1} << 32U) - 20000, 40000);
  std::vector<std::byte> stored(values.size() * size_of(type));
  std::vector<double> rounded(values.size());
  encode(type, values, stored);
  decode(type, stored, rounded);
  EXPECT_TRUE(rounded == values) << name_of(type);
  EXPECT_NEAR(std::accumulate(values.begin(), values.end(), 0.0) / 40000, 0, 0.02 * most);
  EXPECT_TRUE(std::ranges::all_of(values, [&](double v) {
    return std::abs(v) >= least && std::abs(v) < most;
  })) << name_of(type);
}

TEST(Pattern, ValuesAreExactBoundedAndNeverZero) {
  for (const DType type : {DType::fp64, DType::fp32, DType::fp16, DType::bf16, DType::fp8}) {
    expect_exact_and_zero_mean(type, Pattern::uniform(type, derive_seed(1, 0)), 0x1p-53, 1);
    expect_exact_and_zero_mean(type, Pattern::packed(type, derive_seed(1, 0)), 0x1p-53, 1);
    expect_exact_and_zero_mean(type, Pattern::banded(type, derive_seed(1, 1)), 1.25, 1.75);
    expect_exact_and_zero_mean(type, Pattern::integers(derive_seed(1, 2), 8), 1, 9);
  }
}

TEST(Pattern, DensityIsTheShareOfValuesThatAreNotZero) {
  const std::vector<double> values =
      read(seeded(Pattern::integers(derive_seed(1, 0), 1, 0.1)), 0, 100000);
  EXPECT_NEAR(static_cast<double>(std::ranges::count(values, 0.0)), 90000, 500);
}

TEST(Plugin, FailuresNameTheCause) {
  EXPECT_THAT([] { load_backend("absent"); },
              ThrowsMessage<Unavailable>(HasSubstr("no absent plugin")));
  const ScratchFolder folder;
  folder.write("cut.so", "\177ELF");
  EXPECT_THAT([&] { load_plugin_file(folder.path() / "cut.so"); },
              ThrowsMessage<Unavailable>(HasSubstr("does not load")));
  EXPECT_THAT([] { load_plugin_file(HOTSOAK_STALE_PLUGIN); },
              ThrowsMessage<Unavailable>(HasSubstr("another build")));
}

}  // namespace
}  // namespace hotsoak::test
