// Wrong units, and the digests of like devices against each other.

#include <gmock/gmock.h>

#include "judge/judge.hpp"
#include "model/case_error.hpp"
#include "support/evidence.hpp"

namespace hotsoak::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

/// Each letter is a digest: of the first set of data, of the first two, of the first four.
Evidence with_digests(const std::vector<std::string>& gpus) {
  Evidence node = healthy_node(gpus.size());
  for (std::size_t gpu = 0; gpu < gpus.size(); ++gpu) {
    for (std::size_t level = 0; level < gpus[gpu].size(); ++level)
      node.records[gpu].details.set("digest." + std::to_string(1U << level),
                                    gpus[gpu].substr(level, 1));
  }
  return node;
}

TEST(Digests, TheOddOneOutIsBlamedAsFarAsOthersGot) {
  EXPECT_THAT(found_in(with_digests({"abc", "ab", "a"})), IsEmpty());
  EXPECT_THAT(found_in(with_digests({"abc", "adf", "ab"})), ElementsAre("cuda:1 answer.outvoted"));
  EXPECT_THAT(found_in(with_digests({"abc", "adf", "a"})),
              UnorderedElementsAre("cuda:0 answer.disputed", "cuda:1 answer.disputed"));
}

TEST(Digests, GroupsThatAgreeAmongThemselvesAreOnlyWarnedOf) {
  const Evidence node = with_digests({"ab", "a", "a", "cd", "c"});
  EXPECT_THAT(found_in(node), UnorderedElementsAre("cuda:3 answer.split", "cuda:4 answer.split"));
  EXPECT_EQ(judge(node, node.plan.policy).verdict, Verdict::pass);
}

TEST(Digests, UnlikeSetUpsAreNeverCompared) {
  const std::vector<std::function<void(Record&, DeviceInfo&)>> differences{
      [](Record& record, DeviceInfo&) { ++record.seed; },
      [](Record& record, DeviceInfo&) { record.model = "another"; },
      [](Record& record, DeviceInfo&) { record.implementation = "cuBLASLt 99"; },
      [](Record& record, DeviceInfo&) { record.params.set("k", std::int64_t{7}); },
      [](Record& record, DeviceInfo&) { record.details.set("algorithm", "another"); },
      [](Record&, DeviceInfo& gpu) { gpu.identity.set("driver", "1.0"); },
      [](Record&, DeviceInfo& gpu) { ++gpu.cores; }};
  for (const auto& change : differences) {
    Evidence node = with_digests({"a", "a", "b"});
    change(node.records[2], node.plan.devices[2]);
    EXPECT_THAT(found_in(node), testing::Not(testing::Contains(testing::HasSubstr("answer."))));
  }
}

TEST(WrongUnits, AFewAreEachNamedAndManyAreTheDevices) {
  const auto named_of = [](const std::vector<int>& units) {
    Evidence node = healthy_node(1);
    node.records[0].outcome = Outcome::wrong;
    for (const int unit : units) node.records[0].details.merge({wrong_unit(unit)});
    std::vector<int> named;
    for (const Finding& finding : judge(node, node.plan.policy).findings)
      named.push_back(finding.subject.sm.value_or(-1));
    return named;
  };
  EXPECT_THAT(named_of({0, 131}), ElementsAre(0, 131));
  EXPECT_THAT(named_of({1, 2, 3, 4, 5}), ElementsAre(-1));
  EXPECT_THAT(named_of({}), ElementsAre(-1));
}

TEST(Screens, AreNeverJudgedOnSpeed) {
  Evidence node = healthy_node(3);
  set_rate(node.records[1], 10);
  ASSERT_THAT(found_in(node), testing::Not(IsEmpty()));
  for (Record& record : node.records) record.metrics.at("rate").unit = screening_unit;
  EXPECT_THAT(found_in(node), IsEmpty());
  EXPECT_EQ(judge(node, node.plan.policy).coverage[0].speed_judged.of, 0U);
}

TEST(Clocks, ABurnOnBothThreadsOfEachCoreHasTheCoresClock) {
  Evidence node = healthy_node(0);
  DeviceInfo& cpu = node.plan.devices[0];
  cpu.cpus = {0, 1};
  cpu.cores = 2;
  cpu.identity.set("base_clock_mhz", std::int64_t{2000});
  node.plan.cases[0].workload = "burn";
  node.plan.cases[0].cpus = {0, 1, 2, 3};
  node.records[0].seconds = Seconds(10);
  node.records[0].telemetry.gauges["clock_mhz"] = {1900, 1900, 1900};
  EXPECT_THAT(found_in(node), IsEmpty());
  node.records[0].telemetry.gauges["clock_mhz"] = {1200, 1200, 1200};
  EXPECT_THAT(found_in(node), ElementsAre("cpu clock.low"));
}

}  // namespace
}  // namespace hotsoak::test
