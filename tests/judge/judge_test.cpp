// What the judge does with its rules' findings: policies, blame, lost readings and coverage.

#include "judge/judge.hpp"

#include <gmock/gmock.h>

#include "judge/rules/heat.hpp"
#include "support/evidence.hpp"

namespace hotsoak::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

Judgement judgement_of(const Evidence& node) { return judge(node, node.plan.policy); }

TEST(Judge, FailOutranksInconclusiveWhichOutranksPass) {
  for (const Outcome unknown : {Outcome::unsupported, Outcome::not_run}) {
    Evidence node = healthy_node(2);
    node.records[1].outcome = unknown;
    EXPECT_EQ(judgement_of(node).verdict, Verdict::inconclusive);
    for (const Outcome fault :
         {Outcome::wrong, Outcome::slow, Outcome::unhealthy, Outcome::crashed, Outcome::hung}) {
      node.records[0].outcome = fault;
      EXPECT_EQ(judgement_of(node).verdict, Verdict::fail);
      EXPECT_EQ(judgement_of(node).results[0].outcome, fault);
    }
  }
  EXPECT_EQ(judge({}, {}).verdict, Verdict::inconclusive);
}

TEST(Judge, AFindingNamesItsPartAndItsNumbers) {
  Evidence node = healthy_node(2);
  node.records[1].telemetry.increases["ecc_uncorrected"] = 2;
  const Finding finding = judgement_of(node).findings.at(0);
  EXPECT_EQ(finding.subject, (Subject{.kind = SubjectKind::gpu,
                                      .host = "node01",
                                      .device = "cuda:1",
                                      .model = "Made Up",
                                      .serial = "S1",
                                      .pci_address = "0000:11:00.0"}));
  EXPECT_EQ(finding.values, (Values{{"count", 2}, {"limit", 0}}));

  Evidence host = healthy_node(0);
  host.records[0].telemetry.increases["ecc_uncorrected"] = 2;
  EXPECT_EQ(judgement_of(host).findings.at(0).subject.kind, SubjectKind::memory);
  EXPECT_EQ(judgement_of(host).findings.at(0).action, Action::replace);
}

TEST(Judge, NoReadingIsLostInARepeatABackgroundLoadAnIdleTimeOrAKill) {
  const Telemetry errors{.increases = {{"ecc_uncorrected", 1}}};
  const auto found_after = [](const auto& change) {
    Evidence node = healthy_node(2);
    change(node, node.records[1]);
    return found_in(node).at(0);
  };
  const std::string ecc = "cuda:1 ecc.uncorrected";
  EXPECT_EQ(ecc, found_after([&](Evidence& node, const Record& again) {
              node.records[1].telemetry.append(errors);
              node.add(again);
            }));
  EXPECT_EQ(ecc, found_after([&](Evidence& node, Record again) {
              again.as_background_load = true;
              again.telemetry.append(errors);
              node.add(again);
            }));
  EXPECT_EQ(ecc, found_after([&](Evidence& node, const Record&) {
              node.add(SensorWindow{.device = "cuda:1", .telemetry = errors});
            }));
  EXPECT_EQ(ecc, found_after([&](Evidence& node, const Record&) {
              node.finished = false;
              node.add_readings({.device = "cuda:1", .telemetry = errors});
            }));
}

TEST(Judge, ABackgroundLoadReplacesAResultOnlyByAFailure) {
  Evidence node = healthy_node(2);
  Record again = node.records[1];
  again.as_background_load = true;
  set_rate(again, 10);
  node.add(again);
  EXPECT_THAT(found_in(node), IsEmpty());
  node.records.back().outcome = Outcome::wrong;
  EXPECT_THAT(found_in(node), ElementsAre("cuda:1 answer.wrong"));
}

TEST(Policy, ChangesSeveritiesAndThresholds) {
  Evidence node = healthy_node(1);
  node.records[0].telemetry.increases["ecc_corrected"] = 5;
  EXPECT_EQ(judge(node, {}).verdict, Verdict::pass);
  EXPECT_EQ(judge(node, {.strict = true}).verdict, Verdict::fail);
  EXPECT_EQ(judge(node, {.strict = true}).results[0].outcome, Outcome::unhealthy);
  const auto verdict_under = [&](const RulePolicy& changes, bool strict = false) {
    return judge(node, {.strict = strict, .rules = {{"ecc.corrected", changes}}}).verdict;
  };
  EXPECT_EQ(verdict_under({.severity = Severity::unknown}), Verdict::inconclusive);
  EXPECT_EQ(verdict_under({.severity = Severity::info}, true), Verdict::pass);
  EXPECT_EQ(verdict_under({.severity = Severity::fault, .thresholds = {{"limit", 4}}}),
            Verdict::fail);
  EXPECT_EQ(verdict_under({.severity = Severity::fault, .thresholds = {{"limit", 5}}}),
            Verdict::pass);
}

TEST(Policy, CannotPassWorkThatWasWrongAndStrictLeavesAWaiver) {
  Evidence node = healthy_node(1);
  node.plan.devices[0].identity.set("row_remap_failed", true);
  EXPECT_EQ(judge(node, {.strict = true, .checks_before_load = true, .waived = {"remap"}}).verdict,
            Verdict::pass);
  node.records[0].outcome = Outcome::wrong;
  EXPECT_EQ(judge(node, {.rules = {{"answer.wrong", {.severity = Severity::info}}}}).verdict,
            Verdict::fail);
}

TEST(Policy, ALimitThatWasChosenAppliesToAJunctionEvenIfItIsTheDefault) {
  Evidence node = healthy_node(1);
  node.plan.devices[0].identity.set("max_junction_temperature_c", std::int64_t{100});
  for (const char* gauge : {"temperature_c", "junction_temperature_c"})
    node.records[0].telemetry.gauges[gauge].max = 97;
  EXPECT_THAT(found_in(node), ElementsAre("cuda:0 heat.high"));
  set_threshold(node.plan.policy, heat_critical, 95);
  EXPECT_THAT(found_in(node), ElementsAre("cuda:0 heat.critical"));
}

TEST(Judge, ACardIsNotBlamedForANarrowSlot) {
  Evidence node = healthy_node(2);
  node.plan.devices[0].identity.merge(
      {{"pcie_width", std::int64_t{8}}, {"pcie_max_width", std::int64_t{8}}});
  node.records[0].telemetry.gauges["pcie_width"].max = 8;
  EXPECT_THAT(found_in(node), IsEmpty());
}

/// Four GPUs with a copy between each two, whose rate `rate_of` gives.
Evidence node_with_links(const std::function<double(std::size_t, std::size_t)>& rate_of) {
  Evidence node = healthy_node(4);
  for (std::size_t near = 0; near < 4; ++near) {
    for (std::size_t far = near + 1; far < 4; ++far) {
      Case planned = node.plan.cases[near];
      Record record = node.records[near];
      planned.id = record.case_id = node.plan.cases.size();
      planned.workload = record.workload = "peer-copy";
      planned.data_path = {.partners = {node.plan.devices[far].name}, .peer_group = "NVLink"};
      set_rate(record, rate_of(near, far));
      node.plan.cases.push_back(planned);
      node.add(record);
    }
  }
  return node;
}

TEST(Blame, ASlowGpuIsToldFromASlowLink) {
  const Evidence gpu =
      node_with_links([](auto near, auto far) { return near == 2 || far == 2 ? 30 : 100; });
  EXPECT_THAT(found_in(gpu), ElementsAre("cuda:2 speed.slow"));
  EXPECT_EQ(judgement_of(gpu).results[5].device, "cuda:2");
  EXPECT_THAT(found_in(node_with_links(
                  [](auto near, auto far) { return near == 1 && far == 3 ? 30 : 100; })),
              ElementsAre("the link cuda:1-cuda:3 speed.slow"));
}

TEST(Blame, APartnersSensorFaultIsThePartnersAndExplainsItsLink) {
  Evidence node =
      node_with_links([](auto near, auto far) { return near == 0 && far == 1 ? 30 : 100; });
  Telemetry hot = node.records[1].telemetry;
  hot.gauges["temperature_c"].max = 99;
  node.add(SensorWindow{.device = "cuda:1", .case_id = 4, .telemetry = hot});
  EXPECT_THAT(found_in(node), UnorderedElementsAre("cuda:1 heat.critical", "cuda:1 speed.slow"));
  EXPECT_EQ(judgement_of(node).results[4].device, "cuda:1");
}

TEST(Coverage, SaysWhatWasJudgedTestedAndSeen) {
  Evidence node = healthy_node(2);
  node.plan.cases[0].references = {
      {.kind = ReferenceKind::table, .unit = "GB/s", .expected = 100, .floor = 80}};
  node.records[0].details.set("bytes_tested", static_cast<std::int64_t>(gibibytes(60).count));
  node.records[1].telemetry.increases.clear();
  node.records[1].telemetry.gauges.erase("power_w");
  const std::vector<Coverage> gpus = judgement_of(node).coverage;
  EXPECT_EQ(gpus[0].speed_judged.cases, 1U);
  EXPECT_EQ(gpus[0].speed_judged.siblings_only, 0U);
  EXPECT_EQ(gpus[1].speed_judged.siblings_only, 1U);
  EXPECT_EQ(gpus[0].memory_tested, 0.75);
  EXPECT_EQ(gpus[0].launches_checked, 0.25);
  EXPECT_FALSE(gpus[0].units_tested.units);
  EXPECT_THAT(gpus[0].not_seen, IsEmpty());
  EXPECT_THAT(gpus[1].not_seen, ElementsAre("power", "ecc"));
  node.records[0].outcome = Outcome::not_run;
  EXPECT_EQ(judgement_of(node).coverage[0].memory_tested, 0);

  Evidence host = healthy_node(0);
  EXPECT_EQ(judgement_of(host).coverage[0].speed_judged.cases, 0U);
  EXPECT_EQ(judgement_of(host).coverage[0].units_tested.units, 4U);
  EXPECT_EQ(judgement_of(host).coverage[0].units_tested.of, 8U);
  host.records[0].details.set("threads", std::int64_t{1});
  EXPECT_EQ(judgement_of(host).coverage[0].units_tested.units, 1U);
}

}  // namespace
}  // namespace hotsoak::test
