// Bad SMs, and GPUs whose library gives other bits than their peers'.

#include <fmt/format.h>

#include "gpus/simulated.hpp"
#include "support/cases.hpp"

namespace hotsoak::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// `SERIAL SM CODE` of each finding that is worse than a warning.
std::vector<std::string> units_at_fault(const Document& result) {
  std::vector<std::string> found;
  for (const Document& finding : result.at("findings")) {
    if (finding.at("severity") != "fault" && finding.at("severity") != "unknown") continue;
    const Document& subject = finding.at("subject");
    found.push_back(fmt::format("{} {} {}", subject.value("serial", ""), subject.value("sm", -1),
                                finding.value("code", "")));
  }
  std::ranges::sort(found);
  return found;
}

class BadSm : public testing::TestWithParam<std::string> {};

TEST_P(BadSm, IsNamedWithItsGpu) {
  // Each screen has three rounds, and the third screen passes a thousand launches.
  Program run(
      "check --profile sdc --skip screen-gemm,screen-attention --device gpu --iterations 2 --json "
      "-",
      simulator("--gpus 2 --fault " + GetParam() + "@1"));
  EXPECT_EQ(run.exit_code(), 1) << run.err();
  EXPECT_THAT(units_at_fault(run.json()), ElementsAre("SIM0001 2 answer.wrong"));
}

INSTANTIATE_TEST_SUITE_P(Sdc, BadSm,
                         testing::Values("bad-sm", "bad-sm-operator", "bad-sm-type", "bad-sm-band",
                                         "bad-sm-rare", "bad-sm-bit"),
                         [](const auto& test) { return name_from(test.param); });

TEST(Sdc, PassesHealthyGpusAndReachesEveryOperatorTypeAndSm) {
  Program run("check --profile sdc --device gpu --iterations 2 --json -",
              simulator("--gpus 2 --fault four-sms"));
  ASSERT_EQ(run.exit_code(), 0) << run.err();
  for (const Document result = run.json(); const Document& coverage : result.at("coverage")) {
    EXPECT_EQ(coverage.at("units_tested"), (Document{{"units", 4}, {"of", 4}}));
    EXPECT_EQ(coverage.at("screened").at("operators").size(), 13U);
    EXPECT_EQ(coverage.at("screened").at("types").size(), 9U);
    EXPECT_EQ(coverage.at("launches_checked"), 1.0);
  }
  EXPECT_THAT(run.json().at("left_out").dump(), HasSubstr("screen-attention"));
}

TEST(Sdc, AHealthyGpuPassesOverManySeeds) {
  Program run("run screen --device gpu --iterations 1 --repeats 20", simulator(""));
  EXPECT_EQ(run.exit_code(), 0) << run.err();
}

TEST(Sdc, LaunchesAgainForAnSmThatIsHardToReach) {
  Program run("run screen --operator divide --device gpu --iterations 1 --json -",
              simulator("--fault sms-scarce,bad-sm-operator"));
  EXPECT_THAT(units_at_fault(run.json()), ElementsAre("SIM0000 2 answer.wrong"));
}

TEST(Sdc, CodeForAnOlderGpuClaimsNoTypeThatItLacks) {
  Program run("run screen --device gpu --iterations 1 --json -", simulator("--fault old-code"));
  ASSERT_EQ(run.exit_code(), 0) << run.err();
  const std::string types = run.json().at("coverage").at(0).at("screened").at("types").dump();
  EXPECT_THAT(types, testing::AllOf(HasSubstr("tf32"), testing::Not(HasSubstr("fp8"))));
}

TEST(Sdc, AnSmThatIsNeverReachedOnlyLowersTheCoverage) {
  Program run("run screen --device gpu --iterations 1 --json -",
              simulator("--fault sms-reserved,bad-sm"));
  EXPECT_EQ(run.exit_code(), 0) << run.err();
  EXPECT_THAT(run.err(), HasSubstr("2 of 4 SMs tested"));
}

TEST(Sdc, AnOldGpuIsNotCreditedWithTypesThatItLacks) {
  Program run("run screen --device gpu --iterations 1 --json -", simulator("--fault turing"));
  EXPECT_EQ(run.json().at("coverage").at(0).at("screened").at("types"),
            (Document{"fp64", "fp32", "fp16", "int8", "int32", "int64"}));
}

TEST(Replay, OfAGpusErrorRunsOnEveryGpuAndOnTheCpu) {
  Program first("run screen --device gpu --iterations 1 --json -",
                simulator("--fault bad-sm-operator"));
  const std::string file = first.json().at("results").at(0).at("details").at("replay_file");
  Program again(
      fmt::format("replay '{}' --iterations 2 --json -", (first.folder().path() / file).string()),
      simulator("--gpus 2 --fault bad-sm-operator@1"));
  EXPECT_THAT(outcomes_of(again.json()), ElementsAre("passed", "wrong", "passed"));
  EXPECT_THAT(units_at_fault(again.json()), ElementsAre("SIM0001 2 answer.wrong"));
}

constexpr const char* fixed_products = "run screen-gemm --dtype fp32,bf16 --iterations 2 --json -";

TEST(Products, ThatAreAlwaysWrongByOneBitAreOutvoted) {
  EXPECT_EQ(
      Program("run gemm --iterations 2", simulator("--gpus 3 --fault bad-product@1")).exit_code(),
      0);
  Program three(fixed_products, simulator("--gpus 3 --fault bad-product@1"));
  EXPECT_THAT(units_at_fault(three.json()), ElementsAre("SIM0001 -1 answer.outvoted"));
  Program retest(
      fmt::format("check --json - --retest '{}/hotsoak-results'", three.folder().path().string()),
      simulator("--gpus 3 --fault bad-product@1"));
  EXPECT_THAT(units_at_fault(retest.json()), ElementsAre("SIM0001 -1 answer.outvoted"));
  Program two(fixed_products, simulator("--gpus 2 --fault bad-product@1"));
  EXPECT_EQ(two.exit_code(), 3);
  EXPECT_THAT(units_at_fault(two.json()),
              ElementsAre("SIM0000 -1 answer.disputed", "SIM0001 -1 answer.disputed"));
}

TEST(Products, AreComparedBetweenNodesOnlyIfTheirSetUpsAreAlike) {
  const auto report_with = [](const std::string& variables, const std::string& options) {
    const ScratchFolder results;
    for (const int node : {1, 2, 3}) {
      Program run(fmt::format("{} --results-dir '{}' {}", fixed_products, results.path().string(),
                              node == 3 ? options : ""),
                  fmt::format("env GPUSIM_NODE={0} HOTSOAK_NODE=n{0} {1} {2}", node,
                              node == 3 ? variables : "",
                              simulator(node == 3 ? "--fault bad-product" : "")));
      EXPECT_EQ(run.exit_code(), 0) << run.err();
    }
    return units_at_fault(Program("report --json - '" + results.path().string() + "'").json());
  };
  EXPECT_THAT(report_with("", ""), ElementsAre("SIM0300 -1 answer.outvoted"));
  EXPECT_THAT(report_with("", "--seed 2"), IsEmpty());
  EXPECT_THAT(report_with("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE=50", ""), IsEmpty());
}

TEST(Profiles, CheckEveryLaunchAndMostOfAGpusMemory) {
  Program run("check --device gpu --json -", simulator("--gpus 2"));
  ASSERT_EQ(run.exit_code(), 0) << run.err();
  const Document coverage = run.json().at("coverage").at(0);
  EXPECT_EQ(coverage.at("launches_checked"), 1.0);
  EXPECT_GE(coverage.at("memory_tested"), 0.8);
}

}  // namespace
}  // namespace hotsoak::test
