// `sdc` and `replay` on this CPU, with a defect planted in one of its real cores.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/cases.hpp"
#include "support/program.hpp"

namespace hotsoak::test {
namespace {

using testing::HasSubstr;

constexpr const char* brief_sdc = "check --profile sdc --duration 3s --seed 1 --json -";

TEST(Sdc, PassesAHealthyCpuAndSaysWhatItCovered) {
  Program run(brief_sdc);
  ASSERT_EQ(run.exit_code(), 0) << run.err();
  const Document coverage = run.json().at("coverage").at(0);
  EXPECT_EQ(coverage.at("launches_checked"), 1.0);
  const Document& screened = coverage.at("screened");
  EXPECT_EQ(screened.at("units"), coverage.at("units_tested").at("of"));
  EXPECT_GE(screened.at("operators").size(), 12U);
  EXPECT_THAT(screened.at("types").get<std::vector<std::string>>(),
              testing::IsSupersetOf({"fp64", "fp32", "fp16", "int32", "int64"}));
  EXPECT_GT(screened.at("results_compared"), 0);
}

TEST(Replay, RefusesWhatIsNotOneSuite) {
  Program none("replay");
  EXPECT_EQ(none.exit_code(), 2);
  EXPECT_THAT(none.err(), HasSubstr("one FILE"));
  Program missing("replay gone.replay.yaml");
  EXPECT_EQ(missing.exit_code(), 2);
  EXPECT_THAT(missing.err(), HasSubstr("gone.replay.yaml"));
}

#ifdef HOTSOAK_BAD_CORE
/// The loader splits LD_PRELOAD at spaces, so the library is linked into the run's folder. OpenMP
/// would otherwise give every thread the modes of the first.
Program with_bad_core(const std::string& arguments, int cpu, const std::string& defect) {
  return Program(arguments,
                 fmt::format("env KMP_INHERIT_FP_CONTROL=false LD_PRELOAD=./bad_core.so "
                             "BAD_CORE={} BAD_CORE_DEFECT={}",
                             cpu, defect),
                 [](const ScratchFolder& folder) {
                   std::filesystem::create_symlink(HOTSOAK_BAD_CORE, folder.path() / "bad_core.so");
                 });
}

std::set<int> cores_at_fault(const Document& result) {
  std::set<int> cores;
  for (const Document& finding : result.at("findings")) {
    if (finding.at("severity") != "fault") continue;
    EXPECT_EQ(finding.at("code"), "answer.wrong");
    cores.insert(finding.at("subject").value("core", -1));
  }
  return cores;
}

class BadCore : public testing::TestWithParam<std::string> {};

TEST_P(BadCore, IsNamed) {
  const int cpu = small_cpu().cpus.back();
  Program run = with_bad_core(brief_sdc, cpu, GetParam());
  ASSERT_EQ(run.exit_code(), 1) << run.err();
  EXPECT_EQ(cores_at_fault(run.json()), std::set{cpu}) << run.err();
}

INSTANTIATE_TEST_SUITE_P(Sdc, BadCore,
                         testing::Values("operator", "type", "band", "subnormal", "rare", "bit"),
                         [](const auto& test) { return test.param; });

TEST(Sdc, NamesTheOnlyCoreByTheExactAnswer) {
  const int cpu = small_cpu().cpus.front();
  Program run = with_bad_core(fmt::format("run screen --cpu-list {} --iterations 1 --json -", cpu),
                              cpu, "bit");
  EXPECT_EQ(cores_at_fault(run.json()), std::set{cpu}) << run.err();
}

TEST(Replay, FailsOnTheBadCoreAndPassesOnAGoodOne) {
  const int cpu = small_cpu().cpus.front();
  Program first = with_bad_core("run screen --iterations 1 --json -", cpu, "subnormal");
  const Document finding = first.json().at("findings").at(0);
  EXPECT_EQ(finding.at("values").at("retries_wrong"), finding.at("values").at("retries"));
  const std::string file = first.json().at("results").at(0).at("details").at("replay_file");
  EXPECT_THAT(finding.at("message").get<std::string>(), HasSubstr("hotsoak replay " + file));

  const std::string replay =
      fmt::format("replay '{}' --iterations 2 --json -", (first.folder().path() / file).string());
  Program again = with_bad_core(replay, cpu, "subnormal");
  EXPECT_EQ(cores_at_fault(again.json()), std::set{cpu}) << again.err();
  EXPECT_EQ(again.json().at("findings").at(0).at("values").at("count"),
            finding.at("values").at("count"));
  EXPECT_EQ(Program(replay).exit_code(), 0);
  // The file is no result, and the report keeps the core.
  Program report(
      fmt::format("report '{}' --json -", (first.folder().path() / "hotsoak-results").string()));
  EXPECT_EQ(cores_at_fault(report.json()), std::set{cpu});
  EXPECT_THAT(report.json().at("notes").dump(), testing::Not(HasSubstr("passed over")));
}

TEST(Sdc, AScreenNamesTheCoreBehindAnotherWorkloadsWrongAnswer) {
  const int cpu = small_cpu().cpus.back();
  // Rounding towards zero, it is outside the tolerance from the first launch on.
  Program run = with_bad_core("run memory --size 1MiB --json -", cpu, "bit");
  EXPECT_EQ(cores_at_fault(run.json()), std::set{cpu}) << run.err();
  EXPECT_THAT(run.err(), HasSubstr("then in a screen"));
}
#endif

}  // namespace
}  // namespace hotsoak::test
