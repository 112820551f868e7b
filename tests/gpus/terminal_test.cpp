// What the terminal shows of several GPUs, and how GPUs are named and assumed.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "cli/terminal/brief.hpp"
#include "gpus/simulated.hpp"
#include "judge/rule.hpp"
#include "support/program.hpp"

namespace hotsoak::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::MatchesRegex;
using testing::Not;

const std::string two_tests = "run gemm fill --iterations 6 ";

TEST(Grid, HasAColumnForEachGpuAndBlamesHeatOnThePart) {
  Program run(two_tests, simulator("--gpus 4 --fault slow@1,hot@3"));
  for (const char* line :
       {" cuda:0 +cuda:1 +cuda:2 +cuda:3 +of ref.\n",
        "\ngemm fp32 [^ ]* +GFLOP/s +0.1000 +0.03500 slow +0.1000 +0.1000 +35%\n",
        "\npower, highest mean +W +200 +201 +202 +203\n",
        "\ntemperature, highest +C +50 +51 +52 +97\n", "\nresult +ok +FAULT +ok +FAULT\n",
        "unhealthy: cuda:3: the temperature reached 97 C"})
    EXPECT_THAT(run.out(), ContainsRegex(line));
  EXPECT_THAT(Program(two_tests + "--verbose", simulator("--gpus 2")).out(),
              ContainsRegex("\ncuda:1 +fill +fp32 [^\n]*passed\n"));
}

TEST(Quiet, LeavesTheVerdictAndWhatToDo) {
  Program run(two_tests + "--quiet", simulator("--gpus 2 --fault flip@1"));
  EXPECT_THAT(run.out(), MatchesRegex("FAIL: .*code: answer.wrong, action: replace.*"));
  EXPECT_EQ(run.err(), "");
}

TEST(Brief, EveryCommandWithAVerdictPrintsOneLine) {
  for (const char* command :
       {"run gemm --iterations 6", "check --profile prolog --deadline 2m", "doctor",
        "torch-hammer --batched-gemm --batch-count-gemm 1", "gpubench --gpu-data-gen",
        "gpu-benchmark --mode cnn --batch-size 2"}) {
    Program run(std::string(command) + " --brief", simulator("--fault no-init"));
    EXPECT_THAT(
        run.out(),
        MatchesRegex("(FAIL|INCONCLUSIVE): [a-z]+\\.[a-z-]+ (cuda:0|node) [a-z-]+ - [^\n]*\n"))
        << command << run.err();
  }
}

TEST(Brief, TheActionEndsWithinEightyBytesForAnyCodeAndName) {
  for (const Rule* rule : all_rules()) {
    const Finding finding{
        .code = std::string(rule->code),
        .severity = Severity::unknown,
        .action = Action::check_cooling,
        .subject = {.device = "a very\nlong \xc3\xa9 name" + std::string(99, 'x')},
        .message = "two\nlines"};
    const std::string line = brief_line(std::array{finding}, "");
    EXPECT_THAT(line, MatchesRegex("INCONCLUSIVE: [^ ]+ [^ ]+ check-cooling - two.lines\n"));
    EXPECT_LE(line.find(" - "), 80U);
  }
}

TEST(Serial, ChoosesAGpuAndAnUnknownOneListsThoseThatAreThere) {
  Program run("run fill --iterations 6 --device sim0002 --json -", simulator("--gpus 3"));
  EXPECT_EQ(run.json().at("results").size(), 1U);
  EXPECT_EQ(run.json().at("results").at(0).at("device"), "cuda:2");
  Program unknown("run fill --device 1652000000000", simulator("--gpus 1"));
  EXPECT_EQ(unknown.exit_code(), 3);
  EXPECT_THAT(unknown.err(), HasSubstr("cuda:0 (SIM0000)"));
}

TEST(Csv, HasTheTimeAndTheLatency) {
  const std::string csv =
      Program("run pinned-copy --direction read --iterations 6 --csv -", simulator("--gpus 1"))
          .out();
  EXPECT_THAT(csv, ContainsRegex(",started,latency_us,latency_p99_us,revision\n[^\n]*,20[-0-9]*T[:"
                                 "0-9]*Z,[0-9.]+,[0-9.]+,\n"));
}

TEST(DryRun, AssumesGpusOnAMachineThatHasNone) {
  for (const char* command :
       {"check --expect-gpus 4 --expect-model H100", "run gemm --device cuda:3", "gpubench",
        "gpu-benchmark", "torch-hammer --all-gpus --batched-gemm"}) {
    Program run(std::string(command) + " --dry-run");
    EXPECT_EQ(run.exit_code(), 0) << command << run.err();
    EXPECT_THAT(run.out() + run.err(), HasSubstr("assumed")) << command;
    EXPECT_THAT(run.out(), Not(HasSubstr("would fail")));
  }
  EXPECT_EQ(Program("run gemm --device gpu").exit_code(), 3);
}

}  // namespace
}  // namespace hotsoak::test
