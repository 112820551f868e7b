#include "judge/judge.hpp"

#include <gmock/gmock.h>

#include <cmath>

namespace hotsoak::test {
namespace {

const Plan plan{.run_id = "",
                .devices = {{.name = "cpu"}},
                .cases = {{.id = 0, .device = "cpu"}, {.id = 1, .device = "cpu"}}};

Record measured(std::size_t id, Outcome outcome = Outcome::passed) {
  const Summary rate{.median = 80, .mean = 80, .min = 70, .max = 95, .interval = Interval{78, 84}};
  return {.case_id = id,
          .device = "cpu",
          .outcome = outcome,
          .samples = 10,
          .metrics = {{"rate", {.unit = "GB/s", .summary = rate}}},
          .check = {.method = "", .samples_checked = 10}};
}

Verdict verdict_on(const std::vector<Record>& records) { return judge(plan, records).verdict; }

TEST(Judge, FailOutranksInconclusiveWhichOutranksPass) {
  EXPECT_EQ(verdict_on({measured(0), measured(1)}), Verdict::pass);
  for (const Outcome unknown : {Outcome::unsupported, Outcome::not_run}) {
    EXPECT_EQ(verdict_on({measured(0), measured(1, unknown)}), Verdict::inconclusive);
    for (const Outcome fault :
         {Outcome::wrong, Outcome::slow, Outcome::unhealthy, Outcome::crashed, Outcome::hung}) {
      EXPECT_EQ(verdict_on({measured(0, fault), measured(1, unknown)}), Verdict::fail);
    }
  }
}

TEST(Judge, WhatNeverReportedIsNoPass) {
  EXPECT_EQ(verdict_on({measured(0), measured(0)}), Verdict::inconclusive);
  EXPECT_EQ(judge({}, {}).verdict, Verdict::inconclusive);
}

TEST(Judge, APassNeedsAFiniteFigureFromCheckedSamples) {
  Record not_a_number = measured(0);
  not_a_number.metrics["rate"].summary.median = NAN;
  EXPECT_EQ(judge_case(plan, not_a_number).outcome, Outcome::not_run);
  Record unchecked = measured(0);
  unchecked.check.samples_checked = 9;
  EXPECT_EQ(judge_case(plan, unchecked).outcome, Outcome::not_run);
}

TEST(Judge, SlowNeedsTheWholeIntervalBelowTheFloor) {
  Record record = measured(0);
  record.references = {{.kind = "baseline", .unit = "GB/s", .expected = 100, .floor = 84}};
  EXPECT_EQ(judge_case(plan, record).outcome, Outcome::passed);
  record.references[0].floor = 85;
  EXPECT_EQ(judge_case(plan, record).outcome, Outcome::slow);
  EXPECT_THAT(judge_case(plan, record).reason, testing::HasSubstr("80% of"));
}

}  // namespace
}  // namespace hotsoak::test
