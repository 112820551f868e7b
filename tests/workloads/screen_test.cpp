// The screen's exact arithmetic, its vote, and the screen itself on this CPU.

#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <random>

#include "device/screen/operands.hpp"
#include "run/worker/measure.hpp"
#include "support/faulty_device.hpp"
#include "support/scratch.hpp"
#include "workloads/screening/ballot.hpp"
#include "workloads/screening/soft_float.hpp"

namespace hotsoak::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

template <class F>
void expect_the_hardwares_bits() {
  using Word = F::Word;
  using Real = screen::RealOf<F>;
  const soft::Layout layout{F::exponent_bits, F::fraction_bits};
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  // Short mantissas make ties, and the ends of the range make subnormals and overflows.
  const auto draw = [&] {
    const std::array<std::uint32_t, 3> near{0, F::bias, (2 * F::bias) - 3};
    const auto bits =
        static_cast<Word>(random() & (~std::uint64_t{0} << (random() % F::fraction_bits)));
    return screen::with_exponent<F>(
        bits, near.at(random() % 3) + static_cast<std::uint32_t>(random() % 4));
  };
  for (int trial = 0; trial < 50000; ++trial) {
    const std::array words{draw(), draw(), draw()};
    const auto [a, b, c] = std::bit_cast<std::array<Real, 3>>(words);
    ASSERT_EQ(soft::fma(layout, words[0], words[1], words[2]),
              std::bit_cast<Word>(std::fma(a, b, c)));
    ASSERT_EQ(soft::root(layout, words[0] & ~F::sign), std::bit_cast<Word>(std::sqrt(std::abs(a))));
    if (b != 0) {
      ASSERT_EQ(soft::divide(layout, words[0], words[1]), std::bit_cast<Word>(a / b));
    }
    ASSERT_EQ(soft::convert({8, 23}, layout, words[0]),
              std::bit_cast<std::uint32_t>(static_cast<float>(a)));
    const std::int64_t whole = static_cast<std::int64_t>(random()) >> (1 + (random() % 63));
    const auto real = static_cast<Real>(whole);
    ASSERT_EQ(soft::from_integer(layout, whole), std::bit_cast<Word>(real));
    ASSERT_EQ(soft::to_integer(layout, std::bit_cast<Word>(real / 3)),
              static_cast<std::int64_t>(real / 3));
  }
}

TEST(SoftFloat, GivesTheBitsOfIeee754) {
  expect_the_hardwares_bits<screen::Fp32>();
  expect_the_hardwares_bits<screen::Fp64>();
}

TEST(Bands, CoverEveryExponentOnceAndTheSubnormals) {
  std::map<std::uint32_t, std::set<screen::Band>> bands_of;
  for (std::uint8_t number = 0; number < 6; ++number) {
    for (std::uint32_t lane = 0; lane < 2000; ++lane) {
      const screen::Band band{number};
      bands_of[screen::base_in<screen::Fp32>(band,
                                             {.seed = derive_seed(1, 1), .step = 0, .lane = lane})]
          .insert(band);
    }
  }
  EXPECT_EQ(bands_of.size(), 1 + screen::Fp32::highest_base);
  EXPECT_THAT(bands_of[0], ElementsAre(screen::Band::subnormal));
  EXPECT_THAT(bands_of[screen::Fp32::bias], ElementsAre(screen::Band::medium));
}

/// Each block is a unit and the one checksum that it gave.
std::optional<screen::Dissent> vote(
    const std::vector<std::pair<std::uint32_t, std::uint32_t>>& blocks,
    std::optional<std::uint32_t> exact, bool always_asks = false) {
  screen::Ballot ballot(1);
  for (const auto& [unit, checksum] : blocks) ballot.add(std::array{unit, ~unit, checksum});
  return ballot.count([&] { return exact ? std::optional(screen::Answer{*exact}) : std::nullopt; },
                      always_asks);
}

std::map<int, std::size_t> blamed(const std::optional<screen::Dissent>& dissent) {
  EXPECT_TRUE(dissent.has_value());
  return dissent.value_or(screen::Dissent{}).units;
}

TEST(Ballot, NamesTheOddOneOut) {
  EXPECT_FALSE(vote({{0, 7}, {1, 7}, {2, 7}}, {}));
  EXPECT_THAT(blamed(vote({{0, 7}, {1, 8}, {2, 7}}, {})), ElementsAre(Pair(1, 1)));
  // Only one of its blocks is wrong, and it has more blocks than the others together.
  EXPECT_THAT(blamed(vote({{0, 7}, {1, 7}, {1, 8}, {1, 8}, {1, 8}, {1, 8}, {2, 7}}, {})),
              ElementsAre(Pair(1, 1)));
}

TEST(Ballot, TheExactAnswerDecidesAmongTooFew) {
  EXPECT_THAT(blamed(vote({{0, 7}, {1, 8}}, 8)), ElementsAre(Pair(0, 1)));
  EXPECT_THAT(blamed(vote({{5, 7}}, 8)), ElementsAre(Pair(5, 1)));
  EXPECT_FALSE(vote({{5, 7}}, 7));
  EXPECT_THAT(blamed(vote({{0, 7}, {1, 7}, {2, 8}}, 8)), ElementsAre(Pair(0, 1), Pair(1, 1)));
  EXPECT_THAT(blamed(vote({{0, 7}, {1, 8}}, {})), IsEmpty());
}

TEST(Ballot, BlamesNoUnitForABlockThatMovedOrForWhatAllAgreeOn) {
  EXPECT_THAT(blamed(vote({{0, 7}, {1, 7}, {2, 7}, {screen::no_unit, 8}}, 7)), IsEmpty());
  const auto all_agree = vote({{0, 7}, {1, 7}, {2, 7}}, 8, true);
  EXPECT_THAT(blamed(all_agree), IsEmpty());
  EXPECT_TRUE(all_agree.value_or(screen::Dissent{}).is_unanimous);
}

TEST(Screen, PassesOnThisCpuOverAHundredSeeds) {
  const auto device = open_cpu();
  for (int seed = 0; seed < 100; ++seed) {
    // With a round, every result is held to the exact answer. Three blocks take three widths.
    const std::string more = seed < 3 ? " round=1 blocks=3 steps=40" : "";
    const Record record =
        measure_on(*device, "screen iterations=1 seed=" + std::to_string(seed) + more);
    ASSERT_EQ(name_of(record.outcome), "passed") << seed << ": " << record.reason;
    EXPECT_EQ(record.details.count("units_screened"), small_cpu().cores);
  }
}

TEST(Screen, FailsAKernelThatDoesNothingOrRepeatsAnOldAnswer) {
  FaultyDevice idle;
  idle.spoils_screens = true;
  idle.on_launch = [&](const auto& launch, View) {
    if (idle.samples() < 2) launch();
  };
  EXPECT_EQ(name_of(measure_on(idle, "screen").outcome), "wrong");
  FaultyDevice stale;
  stale.on_prepare = [](problem::Problem& given) {
    if (auto* test = std::get_if<problem::Screen>(&given)) test->recipe.seed = 5;
  };
  EXPECT_THAT(measure_on(stale, "screen").reason,
              testing::ContainsRegex("gave wrong|exact answer differs"));
}

TEST(Screen, TakesNewDataEachRoundUnlessARoundIsGiven) {
  const auto seeds_in = [](const std::string& words) {
    FaultyDevice device;
    std::set<std::uint64_t> seeds;
    device.on_prepare = [&](problem::Problem& given) {
      if (const auto* test = std::get_if<problem::Screen>(&given);
          test != nullptr && test->recipe.seed != 0)
        seeds.insert(test->recipe.seed);
    };
    measure_on(device, words);
    return seeds;
  };
  const std::string one_test = "screen operator=divide type=fp32 band=tiny";
  const std::set rounds = seeds_in(one_test);
  EXPECT_EQ(rounds.size(), 4U);
  const std::set replayed = seeds_in(one_test + " round=2");
  ASSERT_EQ(replayed.size(), 1U);
  EXPECT_TRUE(rounds.contains(*replayed.begin()));
  EXPECT_TRUE(seeds_in("screen").contains(*replayed.begin()));
}

TEST(Screen, RefusesWhatItHasNoTestOf) {
  EXPECT_THAT(refusal_of([] { assignment_of("screen operator=divide type=int8"); }),
              HasSubstr("no test of that"));
  EXPECT_THAT(refusal_of([] { assignment_of("screen lanes=96"); }), HasSubstr("64, 128 or 256"));
  EXPECT_EQ(name_of(measure_on(*open_cpu(), "screen type=fp8").outcome), "unsupported");
}

}  // namespace
}  // namespace hotsoak::test
