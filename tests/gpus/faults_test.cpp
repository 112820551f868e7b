// Each fault on one GPU of three, which must get its own outcome and leave the others theirs.

#include <csignal>
#include "gpus/simulated.hpp"
#include "support/cases.hpp"

namespace hotsoak::test {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

struct Expectation {
  std::string fault;
  std::string outcome;
  int exit_code;
  /// In the reason, or in a warning if the case passes. Empty if there should be neither.
  std::string text;
};

class OneGpu : public testing::TestWithParam<Expectation> {};

TEST_P(OneGpu, GetsItsOutcomeAlone) {
  const Expectation& expected = GetParam();
  const bool waits = expected.fault == "hang";
  Program run(std::string("run gemm --iterations 6 --json -") + (waits ? " --timeout 4s" : ""),
              simulator("--gpus 3 --fault " + expected.fault + "@0"));
  EXPECT_EQ(run.exit_code(), expected.exit_code) << run.err();
  const Document result = run.json();
  ASSERT_THAT(outcomes_of(result), ElementsAre(expected.outcome, "passed", "passed")) << run.err();
  const Document& record = result.at("results").at(0);
  EXPECT_THAT(record.at(expected.outcome == "passed" ? "warnings" : "reason").dump(),
              ContainsRegex(expected.text.empty() ? "^\\[\\]$" : expected.text));
  EXPECT_TRUE(result.at("results").at(2).at("warnings").empty());
  EXPECT_TRUE(run.left_nothing());
}

INSTANTIATE_TEST_SUITE_P(Faults, OneGpu,
                         testing::ValuesIn(std::vector<Expectation>{
                             {"flip", "wrong", 1, "differs from the verified result"},
                             {"nan", "wrong", 1, "is -?nan"},
                             {"hang", "hung", 1, "cuda:0 was silent for .* while preparing"},
                             {"lost", "unhealthy", 1, "fallen off the bus"},
                             {"slow", "slow", 1, "is 35% of .* of its siblings' median"},
                             {"busy", "passed", 0, "another process was using it"},
                             {"no-init", "unhealthy", 1, "initialising the GPU failed"},
                             {"ecc", "unhealthy", 1, "new uncorrected ECC errors: 2"},
                             {"remap", "unhealthy", 1, "rows remapped after uncorrected"},
                             {"xid", "unhealthy", 1, "Xid 48"},
                             {"hot", "unhealthy", 1, "97 C, and the limit is 95 C"},
                             {"throttle", "unhealthy", 1, "slowed \\(hw_thermal\\)"},
                             {"narrow-pcie", "unhealthy", 1, "x8, and its siblings' are x16"},
                             {"nvlink-down", "unhealthy", 1,
                              "NVLink 2 inactive: it has 3 up, and its siblings have 4"},
                             {"no-blas", "not_run", 3, "cublasLtCreate failed"},
                             {"exclusive", "not_run", 3, "cudaErrorDevicesUnavailable"},
                             {"maxwell", "unsupported", 3, "no kernels for sm_52"},
                             {"warm", "passed", 0, "reached 91 C"},
                             {"app-xid", "passed", 0, "Xid 31, which applications cause"},
                             {"ecc-corrected", "passed", 0, "new corrected ECC errors: 2"},
                             {"nvlinks-off", "passed", 0, ""},
                             {"nvml-unsupported", "passed", 0, "went unwatched"},
                             {"power-cap", "passed", 0, ""},
                             {"noisy", "passed", 0, ""}}),
                         [](const auto& test) { return name_from(test.param.fault); });

Document result_under(const std::string& node,
                      const std::string& arguments = "run heat --iterations 6") {
  return Program(arguments + " --json -", simulator(node)).json();
}

double rate_at(const Document& result, std::size_t index) {
  return result.at("results").at(index).at("metrics").at("rate").at("median");
}

TEST(Faults, OneSlowGpuOfEightIsMeasuredTwiceAndFailsAlone) {
  Program run("run heat --iterations 10", simulator("--gpus 8 --fault noisy,slow@5"));
  EXPECT_THAT(run.out(), HasSubstr("FAIL: 7 passed, 1 slow - at fault: cuda:5\n"));
  const auto is_record = [](const Document& line) { return line.at("type") == "record"; };
  EXPECT_EQ(std::ranges::count_if(run.journal(), is_record), 9);
}

TEST(Faults, AHangWhileSamplingNamesTheStep) {
  EXPECT_THAT(result_under("--fault hang", "run memory --passes 1 --timeout 4s")
                  .at("results")
                  .at(0)
                  .at("reason")
                  .get<std::string>(),
              HasSubstr("while sampling"));
}

TEST(Faults, AGpuLostBeforeTheRunFailsItAndTheOthersRun) {
  const Document result = result_under("--gpus 3 --fault gone@1");
  EXPECT_THAT(outcomes_of(result), ElementsAre("passed", "passed", "unhealthy"));
  EXPECT_EQ(result.at("results").at(2).at("device"), "lost:1");
}

TEST(Faults, ALostGpuOutsideTheJobIsOnlyListed) {
  const Document result = result_under("--gpus 3 --fault gone@2 env CUDA_VISIBLE_DEVICES=0");
  EXPECT_EQ(result.at("verdict"), "pass");
  EXPECT_THAT(result.at("notes").dump(), HasSubstr("outside this job"));
}

TEST(Faults, AGrantedGpuThatNeverAppearsIsNoPass) {
  EXPECT_THAT(outcomes_of(result_under("--gpus 2 env CUDA_VISIBLE_DEVICES=0,1,2")),
              ElementsAre("passed", "passed", "not_run"));
}

TEST(Faults, FewerGpusThanExpectedFailAndTheRestRun) {
  const std::string expecting = "run heat --iterations 1 --expect-gpus ";
  EXPECT_THAT(outcomes_of(result_under("--gpus 2", expecting + "3")),
              ElementsAre("passed", "passed", "unhealthy"));
  EXPECT_EQ(result_under("--gpus 2", expecting + "2").at("verdict"), "pass");
  EXPECT_EQ(Program(expecting + "1").exit_code(), 1);
}

TEST(Faults, OnlyAGpuThatIsReallyMissingIsToBeReseated) {
  for (const auto& [node, action] :
       {std::pair{"--gpus 2 --fault vfio@1", "fix-software"},
        {"--gpus 2 --fault mig@1", "fix-software"},
        {"--gpus 2 env CUDA_VISIBLE_DEVICES=1", "fix-software"},
        {"--gpus 2 --fault denied@1", "fix-software"},
        {"--gpus 1 env CUDA_VISIBLE_DEVICES=0", "reseat"},
        {"--gpus 2 --fault unbound@1 env CUDA_VISIBLE_DEVICES=0", "reseat"},
        {"--gpus 2 --fault init-failed@1 env CUDA_VISIBLE_DEVICES=0,1", "reseat"},
        {"--gpus 1", "reseat"},
        {"--gpus 1 --fault mig", "reseat"},
        {"--gpus 2 --fault unbound@1", "reseat"}}) {
    SCOPED_TRACE(node);
    const Document result = result_under(node, "run heat --iterations 1 --expect-gpus 2");
    EXPECT_EQ(result.at("verdict"), "fail");
    std::vector<std::string> actions;
    for (const Document& finding : result.at("findings")) {
      if (finding.at("code") == "expect.gpus") actions.push_back(finding.at("action"));
    }
    EXPECT_THAT(actions, ElementsAre(action));
  }
}

TEST(Faults, ADriverThatNeverAnswersIsHung) {
  const Document result = result_under("--fault driver-hang", "run gemm --driver-timeout 2s");
  EXPECT_THAT(outcomes_of(result), ElementsAre("hung"));
  EXPECT_THAT(result.at("results").at(0).at("reason").get<std::string>(),
              HasSubstr("while listing the GPUs"));
}

TEST(Faults, ASlowStartOfTheDriverIsNoHang) {
  EXPECT_EQ(
      result_under("--fault slow-start", "run heat --iterations 1 --timeout 2s").at("verdict"),
      "pass");
}

TEST(Faults, AWrongNcclInterfaceIsNoHang) {
  const Document result =
      result_under("--gpus 3 --fault wrong-interface", "run allreduce --size 64KiB --timeout 2s");
  EXPECT_THAT(outcomes_of(result), ElementsAre("not_run"));
  EXPECT_THAT(result.at("results").at(0).at("reason").get<std::string>(),
              HasSubstr("NCCL_SOCKET_IFNAME"));
}

TEST(Faults, DevicesThatAreTakenFromAContainerBlameNoPart) {
  const Document result = result_under("--gpus 2 --fault revoked", "run gemm heat --iterations 6");
  EXPECT_EQ(result.at("verdict"), "inconclusive");
}

TEST(Telemetry, AnErrorThatComesWhileTheSensorProcessIsDeadIsSeenByTheNext) {
  Program run("run heat --duration 3s --verbose --json -", simulator("--fault ecc-on-cue"));
  run.await("sample 1,");
  kill(run.child("hotsoak", "__monitor"), SIGKILL);
  run.folder().write("cue", "");
  EXPECT_EQ(run.json().at("findings").at(0).at("code"), "ecc.uncorrected");
}

TEST(Faults, ALowerLimitOfTheGpusOwnBinds) {
  EXPECT_THAT(outcomes_of(result_under("--fault warm,low-limit")), ElementsAre("unhealthy"));
}

TEST(Links, AllDownFailABoardButNotCardsOrOneGpuInAVirtualMachine) {
  EXPECT_THAT(outcomes_of(result_under("--gpus 2 --fault nvlinks-off,board")),
              ElementsAre("unhealthy", "unhealthy"));
  EXPECT_EQ(result_under("--gpus 2 --fault nvlinks-off").at("verdict"), "pass");
  EXPECT_EQ(result_under("--gpus 1 --fault nvlinks-off,board").at("verdict"), "pass");
}

TEST(Links, NarrowWithNoExpectationOnlyWarns) {
  const Document result = result_under("--gpus 2 --fault narrow-pcie");
  EXPECT_EQ(result.at("verdict"), "pass");
  EXPECT_THAT(result.at("results").at(0).at("warnings").dump(), HasSubstr("x8 of x16"));
}

TEST(Telemetry, IsThatOfTheRightGpuMigInstancesIncluded) {
  const Document result = result_under("--gpus 4 --fault mig@1 env CUDA_VISIBLE_DEVICES=3,1",
                                       "run heat --duration 1.5s");
  const Document& whole = result.at("results").at(0).at("telemetry");
  const Document& instance = result.at("results").at(1).at("telemetry");
  EXPECT_EQ(whole.at("temperature_c").at("max"), 53);
  EXPECT_EQ(instance.at("temperature_c").at("max"), 51);
  EXPECT_EQ(result.at("devices").at(0).at("identity").at("serial"), "SIM0003");
  EXPECT_THAT(result.at("devices").at(1).at("identity").at("uuid").get<std::string>(),
              testing::StartsWith("MIG-b001"));
  EXPECT_THAT(result.at("notes").dump(), HasSubstr("0000:10:00.0, 0000:12:00.0"));

  EXPECT_EQ(whole.at("power_w").at("mean"), 203);
  EXPECT_NEAR(rate_at(result, 0) / whole.at("work_per_joule").get<double>(), 203, 20);
  EXPECT_FALSE(instance.contains("work_per_joule"));
  EXPECT_EQ(whole.at("increases").at("ecc_uncorrected"), 0);
  for (const char* gauge :
       {"power_limit_w", "memory_temperature_c", "clock_mhz", "memory_clock_mhz", "pstate",
        "fan_percent", "utilisation_percent", "memory_used_bytes", "pcie_generation", "pcie_width",
        "nvlinks_active"}) {
    EXPECT_TRUE(whole.contains(gauge)) << gauge;
  }
}

TEST(Telemetry, WhatIsUnsupportedIsAbsentNeverZero) {
  EXPECT_EQ(result_under("--fault nvml-unsupported")
                .at("results")
                .at(0)
                .at("telemetry")
                .dump()
                .find("mean"),
            std::string::npos);
  EXPECT_EQ(result_under("--fault no-nvml").at("verdict"), "inconclusive");
}

TEST(Telemetry, TheJournalKeepsASeries) {
  Program run("run heat --duration 2.5s", simulator(""));
  ASSERT_EQ(run.exit_code(), 0);
  EXPECT_GE(
      std::ranges::count_if(run.journal(),
                            [](const Document& line) { return line.value("power_w", 0) == 200; }),
      2);
}

}  // namespace
}  // namespace hotsoak::test
