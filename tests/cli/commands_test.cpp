// The program as its users run it.

#include <gmock/gmock.h>

#include <set>

#include "base/text.hpp"
#include "support/cases.hpp"
#include "support/program.hpp"
#include "workloads/workload.hpp"

namespace hotsoak::test {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

TEST(Check, WithNoArgumentsVerifiesNineWorkloadsAndSaysThatNoGpuWasTested) {
  Program check("");
  EXPECT_EQ(check.exit_code(), 0) << check.err();
  EXPECT_THAT(check.out(), ContainsRegex("PASS: [0-9]+ passed - no GPU tested - [^\n]*\n$"));
  EXPECT_THAT(check.out(), HasSubstr(" - speed not judged - "));
  EXPECT_THAT(
      check.out(),
      ContainsRegex("score: [0-9.]+ \\(compute [0-9.]+, memory [0-9.]+, host [0-9.]+, disk [0-9]"));
  EXPECT_THAT(check.out() + check.err(), Not(ContainsRegex("[\033\r]")));
  std::set<std::string> verified;
  for (const Document& line : check.journal()) {
    if (line.at("type") == "record" && line.at("check").at("samples_checked") >= 10)
      verified.insert(line.at("workload"));
  }
  EXPECT_THAT(verified, testing::IsSupersetOf({"gemm", "conv", "fft", "attention", "spmm", "heat",
                                               "schrodinger", "atomics", "memory"}));
}

TEST(Run, ABaselineJudgesTheCpuAndItsRateIsAShareOfItsMeasuredLimit) {
  const auto against = [](const std::string& rate) {
    return Program(
               "run gemm --iterations 6 --baseline b.json --price-per-hour 2 --json -", "",
               [&](const ScratchFolder& folder) {
                 folder.write(
                     "b.json",
                     R"({"models": [{"model": "*", "rates": [{"workload": "gemm", "unit": "GFLOP/s", "rate": )" +
                         rate + "}]}]}");
               })
        .json();
  };
  EXPECT_THAT(outcomes_of(against("1e9")), ElementsAre("slow"));
  const Document result = against("1e-3");
  EXPECT_EQ(result.at("verdict"), "pass");
  EXPECT_EQ(result.at("results").at(0).at("reference").at("kind"), "baseline");
  EXPECT_GT(result.at("results").at(0).at("share_of_peak"), 0);
  EXPECT_TRUE(result.at("score").at("overall").is_null() &&
              result.at("score").at("groups").at("host").is_null());
}

TEST(Run, JsonHasTheDocumentedFields) {
  Program run("run gemm --dtype bf16 --m 8 --iterations 7 --json -");
  const Document result = run.json();
  EXPECT_EQ(result.at("schema_version"), 1);
  EXPECT_EQ(result.at("verdict"), "pass");
  EXPECT_THAT(result.at("run_id").get<std::string>(), testing::MatchesRegex("[0-9a-f]{8}"));
  EXPECT_TRUE(result.at("host").is_string() && result.at("system").is_object());
  const Document record = result.at("results").at(0);
  for (const char* text :
       {"workload", "device", "model", "backend", "implementation", "outcome", "reason"}) {
    EXPECT_TRUE(record.at(text).is_string()) << text;
  }
  EXPECT_TRUE(record.at("warnings").is_array() && record.at("details").is_object() &&
              record.at("telemetry").is_object());
  EXPECT_EQ(record.at("params").at("m"), 8);
  EXPECT_EQ(record.at("samples"), 7);
  EXPECT_EQ(record.at("check").at("samples_checked"), 7);
  EXPECT_EQ(record.at("speed_judged"), false);
  const Document rate = record.at("metrics").at("rate");
  EXPECT_EQ(rate.at("unit"), "GFLOP/s");
  EXPECT_TRUE(0 < rate.at("min") && rate.at("min") <= rate.at("median") &&
              rate.at("mean") <= rate.at("max"));
}

TEST(Run, WritesTheJournalTheCsvAndTheLog) {
  Program run("run fft heat --iterations 2 --csv - --log-file log --verbose");
  const std::vector<std::string> rows = split(run.out(), '\n');
  ASSERT_EQ(rows.size(), 4U);
  EXPECT_THAT(
      rows[0],
      testing::StartsWith(
          "run_id,host,device,model,backend,workload,dtype,params,repeat,outcome,unit,median,"));
  EXPECT_THAT(rows[2], HasSubstr(",passed,MLUPS,"));
  EXPECT_THAT(run.folder().read("log"),
              ContainsRegex("Z cpu heat fp32 96x96: sample 2, .*PASS: 2 passed"));
  std::vector<std::string> types;
  for (const Document& line : run.journal()) types.push_back(line.at("type"));
  std::erase(types, "sensors");
  EXPECT_THAT(types, ElementsAre("plan", "system", "record", "record", "end"));
}

TEST(Run, ATypeThatTheCpuLacksIsInconclusive) {
  Program run("run gemm --dtype tf32,fp32 --iterations 1 --json -");
  EXPECT_EQ(run.exit_code(), 3);
  EXPECT_EQ(run.json().at("verdict"), "inconclusive");
  EXPECT_THAT(outcomes_of(run.json()), ElementsAre("unsupported", "passed"));
}

TEST(Run, AnAbsentGpuIsNeverStoodInFor) {
  Program run("run gemm --device cuda:0");
  EXPECT_EQ(run.exit_code(), 3);
  EXPECT_THAT(run.out(), testing::EndsWith("\nINCONCLUSIVE: 1 not_run - no GPU tested\n"));
}

TEST(Run, ADryRunTouchesNothing) {
  Program run("run gemm --m 1,2 --dry-run --csv out.csv --log-file log");
  EXPECT_EQ(run.exit_code(), 0);
  EXPECT_THAT(run.out(), HasSubstr("2 cases planned, nothing run"));
  for (const char* name : {"out.csv", "log", "hotsoak-results"})
    EXPECT_FALSE(exists(run.folder().path() / name));
}

TEST(Run, RestsBetweenRepeats) {
  const Stopwatch stopwatch;
  Program run("run fill --iterations 1 --repeats 2 --repeat-delay 1s --json -");
  EXPECT_EQ(run.json().at("results").at(1).at("repeat"), 2);
  EXPECT_GE(stopwatch.elapsed(), Seconds(1));
}

TEST(Run, BadInputGetsOneMessageAndStartsNothing) {
  const std::vector<std::pair<std::string, std::string>> refusals{
      {"run", "needs either workloads"},
      {"gemm", "did you mean 'run gemm'?"},
      {"run gemm --iteratons 3", "did you mean '--iterations'?"},
      {"run gemm --m -1", "give at least 1"},
      {"run gemm --m 4,096", "a comma makes a sweep"},
      {"run gemm --m", "--m"},
      {"run gemm --json ''", "the value is empty"},
      {"run memory --size 1TB", "choose a smaller size"},
      {"run gemm --cpu-list 60000", "choose among"},
      {"run gemm --json missing/out.json", "create its folder first"},
      {"run gemm --csv .", "Is a directory"},
      {"run gemm --log-file missing/log", "create its folder first"},
      {"run gemm --results-dir stdout/results", "--results-dir"},
      {"run gemm --json - --csv -", "give each its own file"},
      {"run gemm --json out --csv ./out", "give each its own file"},
      {"run gemm --baseline absent.yaml", "cannot read absent.yaml"},
      {"check --waive prots", "did you mean 'ports'?"},
      {"run --config absent.yaml", "cannot read absent.yaml"},
      {"run --config .", "Is a directory"},
      {"check --profile quik", "did you mean 'quick'?"}};
  for (const auto& [arguments, message] : refusals) {
    Program run(arguments);
    EXPECT_EQ(run.exit_code(), 2) << arguments;
    EXPECT_THAT(run.err(), HasSubstr(message));
    EXPECT_EQ(std::ranges::count(run.err(), '\n'), 1) << run.err();
    EXPECT_EQ(run.out(), "");
  }
}

TEST(Run, AnOutputThatFailsLateLeavesTheJournal) {
  Program run("run fill --iterations 1 --json /dev/full");
  EXPECT_EQ(run.exit_code(), 2);
  EXPECT_THAT(run.err(), HasSubstr("No space left"));
  EXPECT_EQ(run.journal().at(2).at("outcome"), "passed");
}

/// `script` gives the command a terminal.
std::string on_terminal(const std::string& environment) {
  Program run("run fill --duration 0.5s", "env -u NO_COLOR TERM=xterm " + environment +
                                              R"( sh -c 'script -qec "\"$0\" $*" /dev/null')");
  EXPECT_EQ(run.exit_code(), 0) << run.err();
  return run.out();
}

TEST(Terminal, ShowsTimeLeftAndColourUnlessToldNotTo) {
  if (!std::filesystem::exists("/usr/bin/script")) GTEST_SKIP() << "needs util-linux's script";
  const std::string coloured = on_terminal("");
  EXPECT_THAT(coloured, ContainsRegex("0/1, [0-9]+s left: cpu fill"));
  EXPECT_THAT(coloured, ContainsRegex("\033\\[32m[^p]*passed"));
  EXPECT_THAT(on_terminal("NO_COLOR=1"), Not(ContainsRegex("\033\\[[0-9;]*m")));
}

TEST(List, NamesEveryWorkloadAndHelpGivesItsOptions) {
  Program list("list");
  for (const Workload& workload : catalogue()) EXPECT_THAT(list.out(), HasSubstr(workload.name));
  EXPECT_THAT(Program("run heat --help").out(),
              ContainsRegex("--iterations.*Counts: .*--grid-size N"));
}

TEST(List, TheManualsReferenceIsCurrent) {
  Program list("list --markdown");
  EXPECT_EQ(list.out(), list.folder().read(HOTSOAK_SOURCE_DIR "/docs/reference.md"))
      << "run ./dev format";
}

class Injected : public testing::TestWithParam<std::pair<std::string, std::string>> {};

TEST_P(Injected, FailsEveryWorkloadInTheRightWay) {
  const auto& [fault, outcome] = GetParam();
  std::string names;
  std::size_t count = 0;
  for (const Workload& workload : catalogue()) {
    // Those have tests of their own.
    if (workload.group == "links" || workload.backend == "torch") continue;
    names += ' ' + std::string(workload.name);
    ++count;
  }
  Program run("run" + names +
              " --threads 1 --access fsync --idle 0s --iterations 20 --json - --inject " + fault +
              (fault == "hang" ? " --timeout 0.5s" : ""));
  EXPECT_EQ(run.exit_code(), 1);
  EXPECT_THAT(run.err(), HasSubstr("FAIL: "));
  const Document result = run.json();
  EXPECT_EQ(result.at("verdict"), "fail");
  EXPECT_EQ(outcomes_of(result), std::vector(count, outcome)) << run.err();
  EXPECT_EQ(result.at("results").at(0).at("injected"), fault);
  EXPECT_TRUE(run.left_nothing());
}

INSTANTIATE_TEST_SUITE_P(Faults, Injected,
                         testing::ValuesIn(std::vector<Injected::ParamType>{{"wrong", "wrong"},
                                                                            {"nan", "wrong"},
                                                                            {"slow", "slow"},
                                                                            {"hang", "hung"},
                                                                            {"crash", "crashed"}}),
                         [](const auto& test) { return test.param.first; });

}  // namespace
}  // namespace hotsoak::test
