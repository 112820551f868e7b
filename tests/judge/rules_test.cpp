// Each rule finds the fault that is planted for it in a healthy node, and no other rule does.

#include <gmock/gmock.h>

#include <fstream>
#include <regex>
#include <sstream>

#include "judge/judge.hpp"
#include "judge/rule.hpp"
#include "support/cases.hpp"
#include "support/evidence.hpp"

namespace hotsoak::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// The parts of a node of three GPUs that a fault is planted in. They are cuda:1's.
struct Target {
  Evidence& node;
  Plan& plan = node.plan;
  Fields& facts = plan.devices[1].identity;
  Record& record = node.records[1];
  Telemetry& seen = record.telemetry;

  void gauge(const char* name, double value) const { seen.gauges[name] = {value, value, value}; }

  void break_device(Fault::Cause cause) const {
    plan.devices[1].fault = {.reason = "it is broken", .cause = cause};
    record.outcome = Outcome::unhealthy;
  }

  void log_xid(std::int64_t xid, double age_seconds) const {
    node.system.tables["logged_gpu_errors"] = {{{"kind", "Xid"},
                                                {"pci_address", "0000:11:00.0"},
                                                {"code", xid},
                                                {"count", std::int64_t{1}},
                                                {"age_seconds", age_seconds},
                                                {"text", "words"}}};
  }

  /// Port mlx5_0:1, beside `others` that are active at 400 Gb/s.
  void add_port(int others, const Fields& changes) const {
    std::vector<Fields>& ports = node.system.tables["rdma_ports"];
    for (int i = 0; i <= others; ++i)
      ports.push_back({{"name", "mlx5_" + std::to_string(i) + ":1"},
                       {"state", "ACTIVE"},
                       {"rate_gbps", 400.0}});
    ports.front().merge(changes);
  }

  void scatter(double median, double at_most) const {
    set_rate(record, median);
    record.metrics["rate"].summary.interval = {median, at_most};
  }

  void notice(Notice::Kind kind) const { plan.notices.push_back({.kind = kind, .text = "words"}); }
};

struct Planted {
  std::string found;
  Action action;
  void (*plant)(Target& in);
};

using enum Action;

const std::vector<Planted> planted_faults{
    {"cuda:1 answer.wrong", replace, [](Target& in) { in.record.outcome = Outcome::wrong; }},
    {"cuda:1 case.crashed", reboot, [](Target& in) { in.record.outcome = Outcome::crashed; }},
    {"cuda:1 case.hung", reboot, [](Target& in) { in.record.outcome = Outcome::hung; }},
    {"cuda:1 case.unsupported", fix_software,
     [](Target& in) { in.record.outcome = Outcome::unsupported; }},
    {"cuda:1 case.not-run", retest,
     [](Target& in) { in.node.records.erase(in.node.records.begin() + 1); }},
    {"cuda:1 case.unverified", retest, [](Target& in) { in.record.check.samples_checked = 9; }},
    {"cuda:1 case.unverified", retest, [](Target& in) { set_rate(in.record, NAN); }},
    {"cuda:1 case.unsettled", check_cooling,
     [](Target& in) { in.record.details.set("settled", false); }},
    {"cuda:1 case.warning", watch, [](Target& in) { in.record.warnings = {"words"}; }},
    {"cuda:1 device.failed", reboot, [](Target& in) { in.break_device(Fault::Cause::other); }},
    {"cuda:1 device.shared", retest,
     [](Target& in) { in.facts.set("other_processes", std::int64_t{1}); }},
    {"cuda:1 gpu.lost", reseat, [](Target& in) { in.seen.lost = true; }},
    {"cuda:1 gpu.lost", reseat, [](Target& in) { in.break_device(Fault::Cause::lost); }},
    {"cuda:1 gpu.not-started", reseat,
     [](Target& in) { in.break_device(Fault::Cause::not_started); }},
    {"cuda:1 gpu.needs-reset", reset_gpu, [](Target& in) { in.facts.set("reset_required", true); }},
    {"cuda:1 gpu.needs-reset", reset_gpu,
     [](Target& in) { in.seen.increases["resets_required"] = 1; }},
    {"cuda:1 expect.gpus", reseat, [](Target& in) { in.break_device(Fault::Cause::too_few); }},
    {"cuda:1 expect.model", replace,
     [](Target& in) {
       in.plan.policy.expect_model = "made";
       in.plan.devices[1].model = "Other";
     }},
    {"cuda:1 expect.memory", replace,
     [](Target& in) {
       in.plan.policy.expect_memory = gibibytes(85);
       in.plan.devices[1].memory = gibibytes(40);
     }},
    {"cuda:1 heat.critical", check_cooling, [](Target& in) { in.gauge("temperature_c", 95); }},
    {"cuda:1 heat.critical", check_cooling,
     [](Target& in) { in.facts.set("slowdown_temperature_c", std::int64_t{60}); }},
    {"cuda:1 heat.high", check_cooling, [](Target& in) { in.gauge("memory_temperature_c", 90); }},
    {"cuda:1 throttle.thermal", check_cooling,
     [](Target& in) { in.seen.throttle = {{"hw_slowdown", 2}}; }},
    {"cuda:1 throttle.thermal", check_cooling,
     [](Target& in) {
       in.seen.throttle = {{"sw_thermal", 2}};
       in.gauge("temperature_c", 84);
     }},
    {"cuda:1 throttle.brief", watch,
     [](Target& in) {
       in.seen.throttle = {{"sw_thermal", 1}};
       in.gauge("temperature_c", 84);
     }},
    {"cuda:1 heat.high", check_cooling,
     [](Target& in) {
       in.gauge("temperature_c", 120);
       in.seen.below_spike["temperature_c"] = 60;
     }},
    {"cuda:1 throttle.power-brake", check_power,
     [](Target& in) { in.seen.throttle = {{"hw_power_brake", 1}}; }},
    {"cuda:1 throttle.brief", watch, [](Target& in) { in.seen.throttle = {{"hw_slowdown", 1}}; }},
    {"cuda:1 throttle.brief", watch, [](Target& in) { in.seen.throttle = {{"sw_thermal", 90}}; }},
    {"cuda:1 ecc.uncorrected", reset_gpu,
     [](Target& in) { in.seen.increases["ecc_uncorrected"] = 1; }},
    {"cuda:1 ecc.corrected", watch, [](Target& in) { in.seen.increases["ecc_corrected"] = 1; }},
    {"cuda:1 ecc.disabled", fix_software, [](Target& in) { in.facts.set("ecc", false); }},
    {"cuda:1 ecc.sram-worn", replace,
     [](Target& in) { in.facts.set("sram_threshold_exceeded", true); }},
    {"cuda:1 remap.failed", replace, [](Target& in) { in.facts.set("row_remap_failed", true); }},
    {"cuda:1 remap.failed", replace, [](Target& in) { in.gauge("row_remap_failed", 1); }},
    {"cuda:1 remap.uncorrected", reset_gpu,
     [](Target& in) { in.facts.set("page_retirement_pending", true); }},
    {"cuda:1 remap.corrected", reset_gpu,
     [](Target& in) { in.facts.set("row_remap_pending", true); }},
    {"cuda:1 ecc.uncorrected", reset_gpu, [](Target& in) { in.facts.set("ecc_uncorrected", 1.0); }},
    {"cpu ecc.uncorrected", replace,
     [](Target& in) {
       in.node.system.tables["memory_controllers"] = {Fields{{"errors.uncorrected", 1.0}}};
     }},
    {"cpu memory.pages-offline", watch,
     [](Target& in) { in.node.system.facts.set("corrupted_memory_bytes", 4096.0); }},
    {"cuda:1 memory.retired-pages", replace,
     [](Target& in) { in.facts.set("retired_pages", 63.0); }},
    {"cuda:1 gpu.inforom-corrupt", replace,
     [](Target& in) { in.facts.set("inforom_corrupt", true); }},
    {"cuda:1 power.limited", fix_software,
     [](Target& in) {
       in.facts.merge({{"power_limit_w", 650.0}, {"default_power_limit_w", 700.0}});
     }},
    {"cuda:1 gpu.slice", none, [](Target& in) { in.facts.set("mig", true); }},
    {"cuda:1 gpu.virtual", none, [](Target& in) { in.facts.set("vgpu", true); }},
    {"cuda:1 grace.link-down", reboot,
     [](Target& in) {
       in.facts.set("c2c_links", 10.0);
       in.gauge("c2c_links_active", 9);
     }},
    {"cuda:1 nvlink.symbol-errors", reseat,
     [](Target& in) { in.gauge("nvlink_bit_error_rate", 2e-12); }},
    {"cuda:1 fabric.unhealthy", reset_gpu,
     [](Target& in) { in.facts.set("fabric_problem", "words"); }},
    {"cuda:1 fabric.unhealthy", reset_gpu, [](Target& in) { in.gauge("fabric_problems", 1); }},
    {"driver.down", fix_software, [](Target& in) { in.notice(Notice::Kind::broken_driver); }},
    {"fabric.down", fix_software, [](Target& in) { in.notice(Notice::Kind::broken_fabric); }},
    {"GPU 0000:13:00.0 gpu.not-started", reseat,
     [](Target& in) {
       in.notice(Notice::Kind::unstarted_gpu);
       in.plan.notices[0].absent_gpu = {.kind = DeviceKind::cuda, .pci_address = "0000:13:00.0"};
     }},
    {"cuda:1 xid.hardware", reset_gpu, [](Target& in) { in.seen.xids = {48}; }},
    {"cuda:1 xid.hardware", reboot, [](Target& in) { in.log_xid(79, 3600); }},
    {"cuda:1 xid.other", watch, [](Target& in) { in.seen.xids = {31}; }},
    {"cuda:1 xid.other", watch, [](Target& in) { in.log_xid(79, 90000); }},
    {"cuda:1 pcie.narrow", reseat, [](Target& in) { in.gauge("pcie_width", 8); }},
    {"cuda:1 pcie.below-max", watch,
     [](Target& in) { in.facts.set("pcie_max_width", std::int64_t{32}); }},
    {"cuda:1 pcie.replays", watch, [](Target& in) { in.seen.increases["pcie_replays"] = 1; }},
    {"cuda:1 nvlink.down", reseat,
     [](Target& in) {
       in.gauge("nvlinks_active", 3);
       in.seen.nvlinks_down = {2};
     }},
    {"cuda:1 nvlink.down", reseat,
     [](Target& in) { in.facts.set("baseline_nvlinks", std::int64_t{18}); }},
    {"cuda:1 nvlink.inactive", watch, [](Target& in) { in.seen.nvlinks_down = {4}; }},
    {"cuda:1 nvlink.errors", watch, [](Target& in) { in.seen.increases["nvlink_errors"] = 1; }},
    {"cuda:1 fabric.not-joined", fix_software,
     [](Target& in) { in.facts.set("fabric", "waiting"); }},
    {"cuda:1 fabric.down", fix_software,
     [](Target& in) {
       in.facts.set("fabric", "waiting");
       in.node.system.tables["pci_devices"] = {Fields{{"kind", "nvswitch"}}};
     }},
    {"mlx5_0:1 port.down", reseat, [](Target& in) { in.add_port(3, {{"state", "DOWN"}}); }},
    {"mlx5_0:1 port.slow", reseat, [](Target& in) { in.add_port(3, {{"rate_gbps", 200.0}}); }},
    {"mlx5_0:1 port.differs", watch, [](Target& in) { in.add_port(1, {{"state", "DOWN"}}); }},
    {"mlx5_0:1 port.errors", watch,
     [](Target& in) { in.add_port(3, {{"errors.symbol_error", std::int64_t{9}}}); }},
    {"cuda:1 sensors.unwatched", fix_software,
     [](Target& in) {
       in.record.seconds = Seconds(60);
       in.seen.unwatched = Seconds(30);
     }},
    {"cuda:1 sensors.blind", fix_software,
     [](Target& in) {
       in.record.seconds = Seconds(60);
       in.seen.unwatched = Seconds(31);
     }},
    {"cuda:1 speed.slow", reset_gpu, [](Target& in) { in.scatter(80, 84.9); }},
    {"cuda:1 speed.unsteady", retest, [](Target& in) { in.scatter(80, 85); }},
    {"cuda:1 speed.unsure", retest, [](Target& in) { in.scatter(28, 90); }},
    {"cuda:1 speed.crowded", retest,
     [](Target& in) {
       set_rate(in.record, 60);
       in.record.details.set("cpu_waited", 0.5);
     }},
    {"cuda:1 speed.unconfirmed", retest,
     [](Target& in) {
       set_rate(in.record, 60);
       in.node.interrupted_by = "SIGTERM";
     }},
    {"cuda:1 speed.recovered", watch,
     [](Target& in) {
       const Record again = in.record;
       set_rate(in.record, 60);
       in.node.add(again);
     }},
    {"cuda:1 speed.fixed-clocks", fix_software,
     [](Target& in) { in.seen.throttle = {{"application_clocks", 9}}; }},
    {"cuda:1 speed.sag", check_cooling,
     [](Target& in) {
       for (int i = 0; i < 20; ++i)
         in.record.timeline.push_back({Seconds(i / 20.0), {{"rate", 110.0 - i}}});
     }},
    {"cuda:1 baseline.stale", fix_software,
     [](Target& in) {
       in.plan.cases[1].references = {{.unit = "GB/s", .expected = 30, .floor = 25}};
     }},
    {"speed.no-table", fix_software, [](Target& in) { in.notice(Notice::Kind::table_unfit); }},
    {"baseline.partial", fix_software,
     [](Target& in) { in.notice(Notice::Kind::baseline_partial); }},
    {"baseline.unmatched", fix_software,
     [](Target& in) { in.notice(Notice::Kind::baseline_unmatched); }},
    {"run.no-device", fix_software,
     [](Target& in) {
       in.plan.cases.clear();
       in.node.records.clear();
     }},
    {"run.test-skipped", retest, [](Target& in) { in.notice(Notice::Kind::test_skipped); }},
    {"run.unfinished", retest, [](Target& in) { in.node.finished = false; }},
    {"inject.missed", retest, [](Target& in) { in.record.injected = "wrong"; }},
    {"inject.caught", none, [](Target& in) {
       in.record.injected = "wrong";
       in.record.outcome = Outcome::wrong;
     }}};

TEST(Rules, FindNothingInAHealthyNode) {
  for (const std::size_t gpus : {0U, 1U, 2U, 8U})
    EXPECT_THAT(found_in(healthy_node(gpus)), IsEmpty());
}

TEST(Rules, EachFindsItsFaultAloneAndTheResultsShowItsVerdict) {
  for (const Planted& planted : planted_faults) {
    SCOPED_TRACE(planted.found);
    Evidence node = healthy_node(3);
    Target target{node};
    planted.plant(target);
    ASSERT_THAT(found_in(node), ElementsAre(planted.found));
    const Judgement judgement = judge(node, node.plan.policy);
    const Finding& finding = judgement.findings.front();
    EXPECT_EQ(finding.action, planted.action);
    EXPECT_EQ(judgement.verdict, verdict_of(find_rule(finding.code)->severity));
    Verdict of_results = Verdict::pass;
    for (const CaseResult& result : judgement.results)
      of_results = std::max(of_results, verdict_of(result.outcome));
    EXPECT_EQ(of_results, judgement.verdict);
  }
}

TEST(Rules, AGpuThatIsSlowAtALoweredPowerLimitIsToldToRaiseIt) {
  Evidence node = healthy_node(3);
  set_rate(node.records[1], 60);
  node.plan.devices[1].identity.merge({{"power_limit_w", 300.0}, {"default_power_limit_w", 700.0}});
  EXPECT_THAT(found_in(node), ElementsAre("cuda:1 speed.slow", "cuda:1 power.limited"));
  EXPECT_EQ(judge(node, node.plan.policy).findings.at(0).action, fix_software);
}

TEST(Rules, AGpuOver5PercentBelowATightGroupIsAWarning) {
  Evidence node = healthy_node(8);
  set_rate(node.records[1], 96);
  EXPECT_THAT(found_in(node), IsEmpty());
  set_rate(node.records[1], 93);
  EXPECT_THAT(found_in(node), ElementsAre("cuda:1 speed.trails"));
  for (const std::size_t gpu : {2U, 3U, 4U, 5U, 6U})
    set_rate(node.records[gpu], 90 + (3.0 * static_cast<double>(gpu)));
  EXPECT_THAT(found_in(node), IsEmpty());
}

TEST(Rules, ASliceFailsOnlyForUncorrectedErrorsOfItsOwn) {
  Evidence node = healthy_node(1);
  node.plan.devices[0].identity.set("mig", true);
  node.records[0].telemetry.increases["ecc_uncorrected"] = 1;
  EXPECT_THAT(found_in(node),
              testing::UnorderedElementsAre("cuda:0 ecc.other-slice", "cuda:0 gpu.slice"));
  node.records[0].telemetry.xids = {94};
  EXPECT_EQ(found_in(node).at(0), "cuda:0 ecc.uncorrected");
}

TEST(Rules, EachHasAUniqueCodeItsTextsAndATest) {
  std::ostringstream tests;
  for (const char* folder : {"/tests/judge", "/tests/results", "/tests/sensors"}) {
    for (const auto& file :
         std::filesystem::directory_iterator(HOTSOAK_SOURCE_DIR + std::string(folder))) {
      if (file.path().extension() == ".cpp") tests << std::ifstream(file.path()).rdbuf();
    }
  }
  const std::string all_tests = tests.str();
  for (const Rule* rule : all_rules()) {
    const std::string code(rule->code);
    EXPECT_TRUE(std::regex_match(code, std::regex("[a-z]+\\.[a-z]+(-[a-z]+)*"))) << code;
    EXPECT_EQ(find_rule(code), rule) << code;
    EXPECT_TRUE(rule->meaning.ends_with('.') && rule->certainty.ends_with('.')) << code;
    EXPECT_NE(all_tests.find(code), std::string::npos) << code << " has no test";
  }
}

TEST(Rules, AdviceForAnAmdGpuNamesNoToolOfNvidias) {
  // Only NVIDIA's driver reports what these find.
  const std::set<std::string_view> nvidias_own{"ecc.disabled", "fabric.down", "fabric.not-joined",
                                               "fabric.unhealthy", "fabric.no-peer-access"};
  for (const Rule* rule : all_rules()) {
    for (const auto& remedy :
         {std::optional(rule->remedy), rule->on_host, rule->on_disk, rule->on_link}) {
      if (!remedy || nvidias_own.contains(rule->code)) continue;
      EXPECT_THAT(advice_of(*remedy, DeviceKind::rocm), testing::Not(testing::HasSubstr("nvidia")));
    }
  }
}

}  // namespace
}  // namespace hotsoak::test
