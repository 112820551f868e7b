// The ranks of data-parallel training, and what tokens cost.

#include <gmock/gmock.h>

#include "judge/judge.hpp"
#include "judge/totals.hpp"
#include "support/evidence.hpp"

namespace hotsoak::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Summary step_of(double ms) {
  return {.median = ms,
          .mean = ms,
          .min = 0.98 * ms,
          .max = 1.02 * ms,
          .interval = Interval{0.99 * ms, 1.01 * ms}};
}

/// Rank N is GPU N of a host of its own, and computes for that many milliseconds.
Evidence with_ranks(const std::vector<double>& computing) {
  Evidence node = healthy_node(1);
  for (const double ms : computing) {
    const std::string rank = std::to_string(node.records[0].replicas.size());
    node.records[0].replicas.push_back({.host = "n" + rank,
                                        .device = "cuda:" + rank,
                                        .model = "H100",
                                        .serial = "S" + rank,
                                        .cores = 1,
                                        .computing_ms = step_of(ms),
                                        .waiting_ms = step_of(1),
                                        .on_core_ms = step_of(ms)});
  }
  return node;
}

TEST(Replicas, RanksWithinTheMarginPass) {
  EXPECT_THAT(found_in(with_ranks({100, 104, 97, 112})), IsEmpty());
  std::vector<double> many(100, 100);
  many[7] = 50;
  EXPECT_THAT(found_in(with_ranks(many)), IsEmpty());
}

TEST(Replicas, AStragglerIsNamedWithItsHostAndSerial) {
  EXPECT_THAT(found_in(with_ranks({100, 130})), ElementsAre("cuda:1 rank.straggler"));
  std::vector<double> many(100, 100);
  many[42] = 125;
  const Evidence node = with_ranks(many);
  const Judgement judgement = judge(node, node.plan.policy);
  ASSERT_EQ(judgement.findings.size(), 1U);
  EXPECT_EQ(judgement.verdict, Verdict::fail);
  EXPECT_EQ(judgement.findings[0].subject.host, "n42");
  EXPECT_EQ(judgement.findings[0].subject.serial, "S42");
  EXPECT_EQ(judgement.findings[0].values.at("rank"), 42);
}

TEST(Replicas, UnlikeHardwareIsNotCompared) {
  Evidence node = with_ranks({100, 100, 200});
  node.records[0].replicas[2].model = "A100";
  EXPECT_THAT(found_in(node), IsEmpty());
  const DeviceInfo hybrid{.name = "cpu",
                          .core_groups = {{.kind = 0, .cpus = {0, 1}}, {.kind = 1, .cpus = {2}}}};
  node = with_ranks({100, 100, 200});
  for (const int cpu : {0, 1, 2})
    node.records[0].replicas[static_cast<std::size_t>(cpu)].core_kinds = hybrid.core_kinds({cpu});
  EXPECT_THAT(found_in(node), IsEmpty());
  node.records[0].replicas[2].core_kinds = hybrid.core_kinds({1});
  EXPECT_THAT(found_in(node), ElementsAre("cuda:2 rank.straggler"));
}

TEST(Replicas, OtherRanksOnAHostAreNoExcuseForACpu) {
  const Fields shared{{"other_processes", std::int64_t{3}}};
  EXPECT_FALSE(replica_of("n", {.name = "cpu", .identity = shared}).has_other_processes);
  EXPECT_TRUE(replica_of("n", {.name = "cuda:0", .identity = shared}).has_other_processes);
}

TEST(Replicas, ARankWithAnExcuseIsNamedAndDoesNotFail) {
  const std::vector<std::function<void(Record&, Replica&)>> excuses{
      [](Record&, Replica& slow) { slow.has_other_processes = true; },
      [](Record&, Replica& slow) { slow.is_virtual_cpu = true; },
      [](Record&, Replica& slow) { slow.on_core_ms = step_of(100); },
      [](Record&, Replica& slow) { slow.on_core_ms = Summary{.median = 140, .min = 140}; },
      [](Record& record, Replica&) { record.details.set("paced_by_host", true); }};
  for (const auto& excuse : excuses) {
    Evidence node = with_ranks({100, 100, 140});
    excuse(node.records[0], node.records[0].replicas[2]);
    EXPECT_THAT(found_in(node), ElementsAre("cuda:2 rank.held-back"));
    EXPECT_EQ(judge(node, node.plan.policy).verdict, Verdict::pass);
  }
}

TEST(Replicas, RanksThatTakeTurnsOnACoreAreJudgedByTheirOwnTime) {
  Evidence node = with_ranks({100, 100, 200, 100});
  for (Replica& replica : node.records[0].replicas) {
    replica.sharers = 2;
    replica.on_core_ms = step_of(100);
  }
  EXPECT_THAT(found_in(node), IsEmpty());
  // As where the kernel does not count preemption.
  node.records[0].replicas[2].on_core_ms = step_of(200);
  EXPECT_THAT(found_in(node), ElementsAre("cuda:2 rank.held-back"));
  node.records[0].replicas[2].on_core_ms = node.records[0].replicas[2].computing_ms = step_of(300);
  EXPECT_THAT(found_in(node), ElementsAre("cuda:2 rank.straggler"));
}

TEST(Replicas, AWrongAnswerIsLaidOnTheRankThatGaveIt) {
  for (const Fields::Entry& sign :
       {Fields::Entry{"wrong_rank.2", true}, Fields::Entry{"failed_member", std::int64_t{2}}}) {
    Evidence node = with_ranks({100, 100, 100});
    node.plan.cases[0].data_path = DataPath{.spans_ranks = true};
    node.records[0].outcome = Outcome::wrong;
    node.records[0].details = {sign};
    EXPECT_THAT(found_in(node), ElementsAre("cuda:2 answer.wrong"));
  }
}

TEST(Replicas, TheLeadersOwnCrashIsLaidOnItAndAHangOnNoRank) {
  Evidence node = with_ranks({100, 100, 100});
  node.plan.cases[0].data_path = DataPath{.spans_ranks = true};
  node.records[0].outcome = Outcome::crashed;
  EXPECT_EQ(judge(node, node.plan.policy).findings.at(0).subject.serial, "S0");
  node.records[0].outcome = Outcome::hung;
  EXPECT_EQ(judge(node, node.plan.policy).findings.at(0).subject.kind, SubjectKind::link);
}

std::vector<double> costs_in(Evidence node, bool is_cut_short = false) {
  node.plan.price_per_hour = 7.2;
  for (Record& record : node.records) {
    set_rate(record, 1000);
    record.details.merge({{"adds_up", true}, {"is_cut_short", is_cut_short}});
  }
  std::vector<double> costs;
  for (const TokenCost& cost : token_costs_of(node.plan, judge(node, node.plan.policy).results))
    costs.push_back(cost.per_million);
  return costs;
}

TEST(TokenCosts, AreOfTheHostsPriceAndAllItsDevices) {
  // 1,000 tokens a second are 3.6 million in an hour.
  EXPECT_THAT(costs_in(healthy_node(1)), ElementsAre(testing::DoubleEq(2)));
  EXPECT_THAT(costs_in(healthy_node(4)), ElementsAre(testing::DoubleEq(0.5)));
  Evidence three_hosts = with_ranks({100, 100, 100});
  three_hosts.records[0].replicas[0].host = three_hosts.plan.host;
  EXPECT_THAT(costs_in(three_hosts), ElementsAre(testing::DoubleEq(6)));
  EXPECT_THAT(costs_in(healthy_node(1), /*is_cut_short=*/true), IsEmpty());
  Evidence unlike = healthy_node(2);
  unlike.records[1].params.set("layers", std::int64_t{10});
  EXPECT_THAT(costs_in(unlike), IsEmpty());
}

}  // namespace
}  // namespace hotsoak::test
