#include <gmock/gmock.h>

#include "judge/score.hpp"

namespace hotsoak::test {
namespace {

CaseResult at(double rate, Outcome outcome = Outcome::passed) {
  return {Record{.outcome = outcome,
                 .metrics = {{"rate", {.unit = "GB/s", .summary = {.median = rate}}}}}};
}

ScoreTerm term(const std::string& group, std::vector<std::vector<std::size_t>> cases) {
  return {.group = group,
          .name = "term",
          .unit = "GB/s",
          .reference = 10,
          .cases = std::move(cases),
          .in_overall = true};
}

const Plan scored_plan{
    .run_id = "",
    .score_terms = {term("compute", {{0}}), term("compute", {{1}}), term("memory", {{2, 3}, {4}})},
    .price_per_hour = 4};

TEST(Score, IsAGeometricMeanOfEachDevicesBestSummed) {
  const Score score = score_of(scored_plan, std::vector{at(1), at(400), at(50), at(5), at(30)});
  EXPECT_NEAR(score.groups[0].score.value_or(0), 200, 1e-9);
  EXPECT_NEAR(score.groups[1].score.value_or(0), 800, 1e-9);
  EXPECT_NEAR(score.overall.value_or(0), 400, 1e-9);
  EXPECT_NEAR(score.per_price().value_or(0), 100, 1e-9);
}

TEST(Score, AGroupWithAnUnverifiedDeviceIsMissingNotLower) {
  const Score score =
      score_of(scored_plan, std::vector{at(1), at(400), at(50), at(5), at(30, Outcome::unhealthy)});
  EXPECT_FALSE(score.groups[1].score);
  EXPECT_THAT(score.groups[1].missing_terms, testing::ElementsAre("term"));
  EXPECT_FALSE(score.overall);
}

}  // namespace
}  // namespace hotsoak::test
