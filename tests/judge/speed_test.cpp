#include <gmock/gmock.h>

#include <random>

#include "judge/judge.hpp"
#include "judge/rule.hpp"

namespace hotsoak::test {
namespace {

/// While the run is still going.
Judgement judge_so_far(const Plan& plan, const std::vector<Record>& records) {
  return judge({.plan = plan, .records = records}, {});
}

Judgement judge_at_end(const Plan& plan, const std::vector<Record>& records) {
  return judge({.plan = plan, .records = records, .finished = true}, plan.policy);
}

/// A node whose GPUs run one case, with 5% of noise on each of ten samples.
class NoisyNode {
 public:
  explicit NoisyNode(std::size_t gpus) {
    for (std::size_t id = 0; id < gpus; ++id) {
      plan.devices.push_back({.name = "cuda:" + std::to_string(id), .model = "A"});
      plan.cases.push_back({.id = id, .device = plan.devices.back().name});
    }
  }

  Record measure(std::size_t id, double speed) {
    Series rates;
    for (int sample = 0; sample < 10; ++sample)
      rates.add(speed / std::normal_distribution(1.0, 0.05)(random_));
    Record record = blank_record(plan.cases[id], plan.devices[id], Outcome::passed, "");
    record.samples = record.check.samples_checked = record.check.launches_run = 10;
    record.metrics["rate"] = {.unit = "GB/s", .summary = rates.summary()};
    record.details.set("timed_seconds", seconds);
    record.details.set("cpu_waited", waited);
    return record;
  }

  /// As the runner goes about it. Only the first GPU's speed varies.
  Judgement run(double first_speed, double second_speed) {
    std::vector<Record> records;
    for (const Case& planned : plan.cases)
      records.push_back(measure(planned.id, planned.id == 0 ? first_speed : 1));
    for (const std::size_t id : judge_so_far(plan, records).suspects)
      records.push_back(measure(id, id == 0 ? second_speed : 1));
    return judge_at_end(plan, records);
  }

  Plan plan{.run_id = ""};
  double seconds = 1;
  double waited = 0;

 private:
  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed)
};

TEST(Siblings, NoiseFailsUnderOneHealthyDeviceInAThousand) {
  for (const std::size_t gpus : {2U, 8U}) {
    NoisyNode node(gpus);
    int failed = 0;
    for (std::size_t devices = 0; devices < 8000; devices += gpus)
      failed += node.run(1, 1).verdict == Verdict::pass ? 0 : 1;
    EXPECT_LT(failed, 8);
  }
}

TEST(Siblings, ADeviceAQuarterSlowIsCaught99TimesIn100) {
  NoisyNode node(8);
  int caught = 0;
  for (int trial = 0; trial < 1000; ++trial)
    caught += node.run(0.75, 0.75).results[0].outcome == Outcome::slow ? 1 : 0;
  EXPECT_GE(caught, 990);
}

TEST(Siblings, AnyNumberOfSlowGpusShortOfAllAreCaught) {
  for (const std::size_t gpus : {2U, 3U, 4U, 8U, 16U}) {
    for (std::size_t slow = 1; slow < gpus; ++slow) {
      NoisyNode node(gpus);
      std::vector<Record> records;
      for (std::size_t id = 0; id < gpus; ++id)
        records.push_back(node.measure(id, id < slow ? 0.5 : 1));
      for (const CaseResult& result : judge_at_end(node.plan, records).results)
        EXPECT_EQ(result.outcome, result.case_id < slow ? Outcome::slow : Outcome::passed)
            << slow << " of " << gpus;
    }
  }
}

TEST(Siblings, OneGpuThatIsAFifthFasterThanSevenFailsNone) {
  EXPECT_EQ(NoisyNode(8).run(1.2, 1.2).verdict, Verdict::pass);
}

TEST(Siblings, SlowOnceIsOnlyAWarning) {
  const Judgement judgement = NoisyNode(3).run(0.5, 1);
  EXPECT_EQ(judgement.verdict, Verdict::pass);
  EXPECT_THAT(judgement.results[0].warnings,
              testing::ElementsAre(testing::HasSubstr("measured again")));
}

TEST(Siblings, ALooserPolicyDoesNotSayThatACaseRecovered) {
  NoisyNode node(3);
  set_threshold(node.plan.policy, rule_named("speed.slow"), 70);
  const std::vector records{node.measure(0, 0.5), node.measure(1, 1), node.measure(2, 1),
                            node.measure(0, 0.5)};
  EXPECT_THAT(judge_at_end(node.plan, records).findings, testing::IsEmpty());
}

TEST(Siblings, SlowOnceAndNeverMeasuredAgainIsInconclusive) {
  NoisyNode node(2);
  EXPECT_EQ(judge_so_far(node.plan, std::vector{node.measure(0, 0.5), node.measure(1, 1)}).verdict,
            Verdict::inconclusive);
}

TEST(Siblings, OnlyLikeIsComparedWithLike) {
  const auto is_judged = [](const auto& change) {
    NoisyNode node(2);
    change(node);
    return !node.run(0.5, 0.5).results[0].references.empty();
  };
  EXPECT_TRUE(is_judged([](NoisyNode&) {}));
  EXPECT_FALSE(is_judged([](NoisyNode& node) { node.plan.devices[0].model = "B"; }));
  EXPECT_FALSE(is_judged([](NoisyNode& node) { node.plan.cases[0].params.set("dtype", "bf16"); }));
  EXPECT_FALSE(is_judged([](NoisyNode& node) { node.seconds = 50e-6; }));
}

NoisyNode alone_against(ReferenceKind kind, const std::string& unit = "GB/s") {
  NoisyNode node(1);
  node.plan.cases[0].references = {{.kind = kind, .unit = unit, .expected = 1, .floor = 0.85}};
  return node;
}

TEST(Baseline, NoiseFailsUnderOneInAThousandAndAQuarterSlowIsCaught99TimesIn100) {
  NoisyNode node = alone_against(ReferenceKind::baseline);
  int failed = 0;
  for (int trial = 0; trial < 8000; ++trial)
    failed += node.run(1, 1).verdict == Verdict::pass ? 0 : 1;
  EXPECT_LT(failed, 8);
  int caught = 0;
  for (int trial = 0; trial < 1000; ++trial)
    caught += node.run(0.75, 0.75).verdict == Verdict::fail ? 1 : 0;
  EXPECT_GE(caught, 990);
}

TEST(Baseline, CoresThatWereSharedExplainOnlyAsMuchAsWasWaited) {
  NoisyNode node = alone_against(ReferenceKind::baseline);
  node.waited = 0.5;
  const Judgement shared = node.run(0.5, 0.5);
  EXPECT_EQ(shared.verdict, Verdict::inconclusive);
  EXPECT_THAT(shared.results[0].reason, testing::HasSubstr("other processes"));
  EXPECT_EQ(node.run(0.3, 0.3).verdict, Verdict::fail);
}

TEST(Baseline, APartOfTheCoresExplainsOnlyItsShare) {
  NoisyNode node = alone_against(ReferenceKind::baseline);
  node.plan.devices[0].cores = 1;
  node.plan.devices[0].identity.set("host_cores", std::int64_t{4});
  const Judgement part = node.run(0.25, 0.25);
  EXPECT_EQ(part.verdict, Verdict::inconclusive);
  EXPECT_THAT(part.results[0].reason, testing::HasSubstr("only 25% of the host's cores"));
  EXPECT_EQ(node.run(0.15, 0.15).verdict, Verdict::fail);
}

TEST(Baseline, IsNotHeldAgainstAnotherPrecision) {
  NoisyNode node = alone_against(ReferenceKind::baseline);
  Record record = node.measure(0, 0.1);
  EXPECT_EQ(judge_at_end(node.plan, {record}).verdict, Verdict::fail);
  record.details.set("fallback_reason", std::string("it has no bf16"));
  EXPECT_EQ(judge_at_end(node.plan, {record}).verdict, Verdict::pass);
}

TEST(Baseline, AnUnlikeUnitJudgesNothing) {
  const CaseResult result =
      alone_against(ReferenceKind::baseline, "GFLOP/s").run(0.5, 0.5).results[0];
  EXPECT_EQ(result.outcome, Outcome::passed);
  EXPECT_EQ(result.strictest_reference(), nullptr);
}

TEST(Baseline, FarBelowTheResultIsCalledStale) {
  EXPECT_THAT(alone_against(ReferenceKind::baseline).run(5, 5).results[0].warnings,
              testing::ElementsAre(testing::HasSubstr("times its baseline")));
}

TEST(Baseline, DoesNotExcuseADeviceFromItsSiblings) {
  NoisyNode node(3);
  node.plan.cases[0].references = {
      {.kind = ReferenceKind::baseline, .unit = "GB/s", .expected = 0.5, .floor = 0.4}};
  const CaseResult result = node.run(0.5, 0.5).results[0];
  EXPECT_EQ(result.outcome, Outcome::slow);
  EXPECT_EQ(result.references.size(), 2U);
  EXPECT_EQ(result.strictest_reference()->kind, ReferenceKind::siblings);
}

TEST(Table, IsNotHeldAgainstShortLaunchesFixedClocksOrASharedGpu) {
  EXPECT_EQ(alone_against(ReferenceKind::table).run(0.5, 0.5).verdict, Verdict::fail);
  NoisyNode brief = alone_against(ReferenceKind::table);
  brief.seconds = 50e-6;
  EXPECT_EQ(brief.run(0.5, 0.5).verdict, Verdict::pass);
  NoisyNode shared = alone_against(ReferenceKind::table);
  shared.plan.devices[0].identity.set("other_processes", std::int64_t{1});
  EXPECT_EQ(shared.run(0.5, 0.5).verdict, Verdict::pass);
  NoisyNode fixed = alone_against(ReferenceKind::table);
  Record record = fixed.measure(0, 0.5);
  record.telemetry.throttle = {{{"application_clocks", 9}}};
  EXPECT_EQ(judge_at_end(fixed.plan, std::vector{record, record}).verdict, Verdict::pass);
}

/// An hour at a median of 0.7, whose four quarters ran at these rates.
Judgement hour_of(const std::array<double, 4>& quarters) {
  NoisyNode node = alone_against(ReferenceKind::baseline);
  Record record = node.measure(0, 0.7);
  record.seconds = Seconds(3600);
  for (std::size_t i = 0; i < 60; ++i)
    record.timeline.push_back(
        {.time = Seconds(30 + (60 * i)), .values = {{"rate", quarters.at(i / 15)}}});
  return judge_so_far(node.plan, std::vector{record});
}

TEST(LongCase, SlowInTwoQuartersIsNotRunAgain) {
  const Judgement heated = hour_of({1, 0.9, 0.7, 0.7});
  EXPECT_EQ(heated.verdict, Verdict::fail);
  EXPECT_TRUE(heated.suspects.empty());
  EXPECT_THAT(heated.results[0].warnings,
              testing::ElementsAre(testing::HasSubstr("dropped by 30%")));
  EXPECT_THAT(hour_of({0.7, 0.9, 0.9, 0.9}).suspects, testing::ElementsAre(0));
}

TEST(LongCase, AFewPercentIsNoSag) {
  EXPECT_TRUE(hour_of({0.7, 0.68, 0.67, 0.66}).results[0].warnings.empty());
}

}  // namespace
}  // namespace hotsoak::test
