#include <gmock/gmock.h>

#include <random>

#include "judge/judge.hpp"

namespace hotsoak::test {
namespace {

/// A node whose GPUs run one case, with 5% of noise on each of ten samples.
class Node {
 public:
  explicit Node(std::size_t gpus) {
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
    return record;
  }

  /// As the runner goes about it. Only the first GPU's speed varies.
  Judgement run(double first_speed, double second_speed) {
    std::vector<Record> records;
    for (const Case& planned : plan.cases)
      records.push_back(measure(planned.id, planned.id == 0 ? first_speed : 1));
    for (const std::size_t id : judge(plan, records).suspects)
      records.push_back(measure(id, id == 0 ? second_speed : 1));
    return judge(plan, records);
  }

  Plan plan{.run_id = "", .settings = {{"slow_percent", 15.0}}};
  double seconds = 1;

 private:
  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed)
};

TEST(Siblings, NoiseFailsUnderOneHealthyDeviceInAThousand) {
  for (const std::size_t gpus : {2U, 8U}) {
    Node node(gpus);
    int failed = 0;
    for (std::size_t devices = 0; devices < 8000; devices += gpus)
      failed += node.run(1, 1).verdict == Verdict::pass ? 0 : 1;
    EXPECT_LT(failed, 8);
  }
}

TEST(Siblings, ADeviceAQuarterSlowIsCaught99TimesIn100) {
  Node node(8);
  int caught = 0;
  for (int trial = 0; trial < 1000; ++trial)
    caught += node.run(0.75, 0.75).results[0].outcome == Outcome::slow ? 1 : 0;
  EXPECT_GE(caught, 990);
}

TEST(Siblings, SlowOnceIsOnlyAWarning) {
  const Judgement judgement = Node(3).run(0.5, 1);
  EXPECT_EQ(judgement.verdict, Verdict::pass);
  EXPECT_THAT(judgement.results[0].warnings,
              testing::ElementsAre(testing::HasSubstr("measured again")));
}

TEST(Siblings, SlowOnceAndNeverMeasuredAgainIsInconclusive) {
  Node node(2);
  EXPECT_EQ(judge(node.plan, std::vector{node.measure(0, 0.5), node.measure(1, 1)}).verdict,
            Verdict::inconclusive);
}

TEST(Siblings, OnlyLikeIsComparedWithLike) {
  const auto is_judged = [](const auto& change) {
    Node node(2);
    change(node);
    return node.run(0.5, 0.5).results[0].reference.has_value();
  };
  EXPECT_TRUE(is_judged([](Node&) {}));
  EXPECT_FALSE(is_judged([](Node& node) { node.plan.devices[0].model = "B"; }));
  EXPECT_FALSE(is_judged([](Node& node) { node.plan.cases[0].params.set("dtype", "bf16"); }));
  EXPECT_FALSE(is_judged([](Node& node) { node.seconds = 50e-6; }));
}

}  // namespace
}  // namespace hotsoak::test
