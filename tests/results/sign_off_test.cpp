// When a report closes a fault, and when it must not.

#include <gmock/gmock.h>

#include "judge/fleet/changes.hpp"
#include "results/dated_runs.hpp"

namespace hotsoak::test {
namespace {

using testing::HasSubstr;

class SignOff : public testing::Test, public DatedRuns {
 protected:
  /// `fail open`, `pass closed`: the host's verdict, and the status of its worst fault.
  [[nodiscard]] std::string standing(const std::string& host = "a") const {
    fleet::Fleet all = report();
    const fleet::Host& own = all.hosts[all.host_id(host)];
    if (own.verdict == Verdict::pass) return all.closed.empty() ? "pass" : "pass closed";
    return fmt::format("{} {}", name_of(own.verdict), name_of(own.findings.front().status));
  }

  Evidence& run_with_new_gpu(const std::string& host) {
    Evidence& later = run(host);
    set_serial(later.plan.devices[1], "new");
    return later;
  }
};

TEST_F(SignOff, ALaterPassAloneMarksTheFaultAsIntermittent) {
  make_wrong(run("a").records[1]);
  EXPECT_EQ(standing(), "fail open");
  run("a");
  EXPECT_EQ(standing(), "fail intermittent");
  repair("a");
  EXPECT_EQ(standing(), "fail awaiting-retest");
  health("a");
  EXPECT_EQ(standing(), "fail awaiting-retest");
  run("a");
  EXPECT_EQ(standing(), "pass closed");
  make_wrong(run("a").records[1]);
  EXPECT_EQ(standing(), "fail open");
}

TEST_F(SignOff, ARepairBeforeTheFaultOfAnotherHostOrOfAnotherPartClosesNothing) {
  repair("a");
  make_wrong(run("a").records[1]);
  run("b");
  repair("b");
  repair("a", "cuda:2");
  run("a");
  EXPECT_EQ(standing(), "fail intermittent");
  repair("A", "a-1");
  run("a");
  EXPECT_EQ(standing(), "pass closed");
}

TEST_F(SignOff, ANewSerialClosesItOnceTheFailedCaseHasPassed) {
  make_wrong(run("a").records[1]);
  run("b");
  set_serial(health("a").plan.devices[1], "new");
  EXPECT_EQ(standing(), "fail awaiting-retest");
  run_with_new_gpu("a");
  EXPECT_EQ(standing(), "pass closed");
  EXPECT_EQ(standing("b"), "pass closed");
  EXPECT_EQ(report().closed.at(0).new_serial, "new");
}

TEST_F(SignOff, SwappingTwoSlotsOrAnUnreadSerialIsNoReplacement) {
  make_wrong(run("a").records[1]);
  Evidence& swapped = run("a");
  set_serial(swapped.plan.devices[1], "a-2");
  set_serial(swapped.plan.devices[2], "a-1");
  EXPECT_EQ(standing(), "fail intermittent");
  run("a").plan.devices[1].identity.erase("serial");
  EXPECT_EQ(standing(), "fail intermittent");
}

TEST_F(SignOff, AGpuThatFailedElsewhereIsPointedOutInItsNewHost) {
  make_wrong(run("a").records[1]);
  run_with_new_gpu("a");
  set_serial(run("b").plan.devices[0], "a-1");
  EXPECT_THAT(findings_on(report(), "b"), HasSubstr("[part.moved]"));
}

TEST_F(SignOff, ARetestMustBeOfTheSameCaseAndAboutAsLargeAndLong) {
  const auto with = [](Evidence& one, const char* type, std::int64_t size, double seconds) {
    for (Record& record : one.records) {
      record.params = {{"dtype", type}, {"size", size}};
      record.seconds = Seconds(seconds);
    }
    return &one;
  };
  make_wrong(with(run("a"), "fp32", 1000, 600)->records[1]);
  repair("a");
  with(run("a"), "bf16", 1000, 600);
  with(run("a"), "fp32", 100, 600);
  with(run("a"), "fp32", 1000, 5);
  EXPECT_EQ(standing(), "fail awaiting-retest");
  with(run("a"), "fp32", 950, 590);
  EXPECT_EQ(standing(), "pass closed");
}

TEST_F(SignOff, AFaultBeforeTheLoadNeedsARunThatCouldHaveShownIt) {
  run("a").plan.devices[1].identity.set("row_remap_failed", true);
  repair("a");
  Evidence& waived = run("a");
  waived.plan.devices[1].identity.set("row_remap_failed", true);
  waived.plan.policy.waived = {"remap"};
  Evidence& without_it = health("a");
  without_it.plan.devices.erase(without_it.plan.devices.begin() + 1);
  without_it.windows.erase(without_it.windows.begin() + 1);
  run("a").finished = false;
  EXPECT_EQ(standing(), "fail awaiting-retest");
  repair("a");
  run("a");
  EXPECT_EQ(standing(), "pass closed");
}

TEST_F(SignOff, DroppingAnExpectationOrTheKernelLogIsNoRetest) {
  run("a").plan.policy.expect_model = "H100";
  run("b").system.tables["logged_gpu_errors"] = {
      {{"kind", "Xid"}, {"code", 119.0}, {"count", 1.0}, {"pci_address", "0000:11:00.0"}}};
  for (const char* host : {"a", "b"}) {
    repair(host);
    run(host).system.tables.erase("logged_gpu_errors");
    EXPECT_EQ(standing(host), "fail awaiting-retest");
  }
  Evidence& as_ordered = run("a");
  as_ordered.plan.policy.expect_model = "H100";
  for (DeviceInfo& gpu : as_ordered.plan.devices) gpu.model = "H100";
  run("b");
  EXPECT_EQ(standing("a"), "pass closed");
  EXPECT_EQ(standing("b"), "pass closed");
}

TEST_F(SignOff, ASensorsFaultNeedsThatSensorTheSameLimitAndTheOtherGpus) {
  run("a").records[1].telemetry.gauges["temperature_c"].max = 97;
  repair("a");
  run("a").records[1].telemetry.gauges.erase("temperature_c");
  Evidence& lax = run("a");
  lax.records[1].telemetry.gauges["temperature_c"].max = 97;
  for (const char* code : {"heat.critical", "heat.high"})
    lax.plan.policy.rules[code].thresholds["limit_c"] = 120;
  Evidence& fewer = run("a");
  fewer.plan.devices.pop_back();
  fewer.plan.cases.pop_back();
  fewer.records.pop_back();
  EXPECT_EQ(standing(), "fail awaiting-retest");
  run("a");
  EXPECT_EQ(standing(), "pass closed");
}

TEST_F(SignOff, APartThatOnlyTheStateMissesNeedsARunWithTheState) {
  health("a").plan.look_back = {
      .parts = {
          {.kind = KnownPart::Kind::pci_device, .name = "storage", .pci_address = "0000:61:00.0"}}};
  repair("a");
  run("a");
  health("a");
  EXPECT_EQ(standing(), "fail awaiting-retest");
  health("a").plan.settings.set("state", "state");
  EXPECT_EQ(standing(), "pass closed");
}

TEST_F(SignOff, ACopyMustPassOnTheSameGpuWhateverItsNumber) {
  const auto copies = [&]() -> Evidence& {
    Evidence& one = run("a");
    for (Record& record : one.records) record.params.set("direction", "read");
    return one;
  };
  make_wrong(copies().records[1]);
  repair("a");
  // Another job's GPUs have the same numbers.
  for (DeviceInfo& gpu : copies().plan.devices) {
    set_serial(gpu, "other" + gpu.name);
    gpu.identity.set("pci_address", "1" + gpu.id().pci_address);
  }
  EXPECT_EQ(standing(), "fail awaiting-retest");
  Evidence& renumbered = copies();
  std::swap(renumbered.plan.devices[0].identity, renumbered.plan.devices[1].identity);
  EXPECT_EQ(standing(), "pass closed");
}

TEST_F(SignOff, ACaseThatDidNotRunNeedsOnlyItsRetestButAKilledRunMayBeACrash) {
  run("a").records[1].outcome = Outcome::not_run;
  run("b").finished = false;
  EXPECT_EQ(doubted_in(report()), "a,b");
  run("a");
  run("b");
  EXPECT_EQ(standing("a"), "pass");
  EXPECT_EQ(standing("b"), "inconclusive intermittent");
}

TEST_F(SignOff, ADeadGpuIsNamedByTheRunsBeforeIt) {
  run("a");
  health("a").plan.notices = {
      {.kind = Notice::Kind::unstarted_gpu,
       .text = "dead",
       .absent_gpu = DeviceId{.kind = DeviceKind::cuda, .pci_address = "0000:11:00.0"}}};
  EXPECT_EQ(report().hosts.front().findings.front().subject.serial, "a-1");
}

TEST_F(SignOff, AHostThatTestedOneGpuOfThreeDoesNotPass) {
  for (const char* host : {"b", "c"}) run(host);
  Evidence& one = run("a");
  one.plan.cases.resize(1);
  one.records.resize(1);
  EXPECT_THAT(findings_on(report(), "a"), HasSubstr("[missing."));
  EXPECT_EQ(doubted_in(report()), "a");
}

TEST_F(SignOff, AHostThatOnlyItsPeersShowToBeSlowIsClosedLikeAnyOther) {
  for (const char* host : {"b", "c", "d", "e"}) run(host);
  for (Record& record : run("a").records) set_rate(record, 60);
  EXPECT_EQ(standing(), "fail open");
  repair("a");
  for (Record& record : run("a").records) set_rate(record, 61);
  EXPECT_THAT(standing(), testing::StartsWith("fail"));
  repair("a");
  run("a");
  EXPECT_EQ(standing(), "pass closed");
  EXPECT_EQ(report().tests.front().found.slow, 0U);
}

TEST_F(SignOff, AColdStartIsOverOnceTheDriverAnswers) {
  health("a").plan.notices = {{.kind = Notice::Kind::silent_driver, .text = "no answer"}};
  EXPECT_EQ(standing(), "inconclusive open");
  health("a");
  EXPECT_EQ(standing(), "pass");
}

TEST_F(SignOff, AHostThatRanMuchLessThanItsPeersDoesNotPass) {
  for (const char* host : {"b", "c", "d"}) {
    for (Record& record : run(host).records) record.seconds = Seconds(600);
  }
  health("e");
  for (int again = 0; again < 8; ++again) {
    for (Record& record : run("a").records) record.seconds = Seconds(60);
  }
  EXPECT_EQ(doubted_in(report()), "a,e");
  EXPECT_THAT(findings_on(report(), "a"), HasSubstr("[missing.work]"));
  for (Record& record : run("a").records) record.seconds = Seconds(300);
  EXPECT_EQ(doubted_in(report()), "e");
}

TEST_F(SignOff, ANewGpuThatHasHadNoLoadDoesNotPass) {
  run("a");
  set_serial(health("a").plan.devices[1], "new");
  EXPECT_THAT(findings_on(report(), "a"),
              HasSubstr("has run 0 tests, and a-1 before it ran 1 [missing.work]"));
  run_with_new_gpu("a");
  EXPECT_EQ(standing(), "pass");
}

TEST(Compare, OneDeviceThatFellShowsThoughTheMedianStays) {
  DatedRuns before;
  DatedRuns now;
  for (const char* host : {"a", "b", "c"}) before.run(host);
  now.run("a");
  now.run("b");
  set_rate(now.run("c").records[2], 90);
  const fleet::Changes changes = changes_between(before.report(), now.report());
  EXPECT_FALSE(changes.rates.at(0).is_beyond_noise());
  EXPECT_EQ(changes.device_rates, 9U);
  ASSERT_EQ(changes.devices.size(), 1U);
  EXPECT_EQ(changes.devices[0].device.serial, "c-2");
  EXPECT_NEAR(changes.devices[0].change.share(), -0.1, 1e-9);
}

}  // namespace
}  // namespace hotsoak::test
