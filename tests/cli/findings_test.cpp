// Codes, policies and coverage as users meet them, and the files that every run leaves.

#include <gmock/gmock.h>

#include <csignal>
#include <thread>

#include "judge/rule.hpp"
#include "support/program.hpp"

namespace hotsoak::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

const std::string short_run = "run gemm --m 64 --n 64 --k 64 --iterations 6";

/// A CPU at 91 C, which is a warning, and a policy.
std::function<void(const ScratchFolder&)> warm_with_policy(const std::string& policy = "") {
  return [policy](const ScratchFolder& folder) {
    folder.write("root/sys/class/hwmon/hwmon0/name", "coretemp");
    folder.write("root/sys/class/hwmon/hwmon0/temp1_input", "91000");
    folder.write("policy.yaml", policy);
  };
}

std::string path_in(const Program& run, const std::string& name) {
  return " '" + (run.folder().path() / name).string() + "' ";
}

TEST(Findings, ACodeIsInEveryOutput) {
  Program run(short_run +
                  " --repeats 2 --temp-critical 91 --json r.json --csv r.csv --junit r.xml "
                  "--prometheus r.prom",
              "", warm_with_policy());
  EXPECT_EQ(run.exit_code(), 1);
  EXPECT_THAT(run.out(), HasSubstr("code: heat.critical, action: check-cooling"));
  const Document findings = Document::parse(run.folder().read("r.json")).at("findings");
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_EQ(findings[0].at("code"), "heat.critical");
  EXPECT_EQ(findings[0].at("severity"), "fault");
  EXPECT_EQ(findings[0].at("action"), "check-cooling");
  EXPECT_EQ(findings[0].at("subject").at("kind"), "cpu");
  EXPECT_EQ(findings[0].at("values"), Document::parse(R"({"temperature_c": 91, "limit_c": 91})"));
  EXPECT_EQ(findings[0].at("cases").size(), 2U);
  EXPECT_THAT(run.folder().read("r.csv"), HasSubstr(",heat.critical,check-cooling,"));
  EXPECT_THAT(run.folder().read("r.xml"), HasSubstr("codes: heat.critical\naction: check-cooling"));
  const std::string metrics = run.folder().read("r.prom");
  EXPECT_THAT(metrics,
              ContainsRegex("hotsoak_finding\\{[^}]*code=\"heat.critical\"[^}]*subject=\"cpu\""));
  EXPECT_EQ(metrics.find("hotsoak_finding{"), metrics.rfind("hotsoak_finding{"));
}

TEST(Findings, TheLastLineCountsWarningsAndSaysWhatWasNotJudgedOrSeen) {
  EXPECT_THAT(Program(short_run, "", warm_with_policy()).out(),
              testing::EndsWith("\nPASS: 1 passed - no GPU tested - 1 warning - speed not judged - "
                                "not seen: power, ECC errors, the kernel log\n"));
}

TEST(Findings, APolicyIsStoredWithTheRunAndAReportCanOverruleIt) {
  Program strict(short_run + " --strict --json r.json", "",
                 warm_with_policy("rules: {heat.high: {severity: info}}"));
  EXPECT_EQ(strict.exit_code(), 1);
  for (const char* file : {"hotsoak-results", "r.json"}) {
    EXPECT_EQ(Program("report" + path_in(strict, file)).exit_code(), 1);
    EXPECT_EQ(
        Program("report" + path_in(strict, file) + "--policy" + path_in(strict, "policy.yaml"))
            .exit_code(),
        0);
  }
  const auto limit_of_90 = warm_with_policy("version: 1\nrules:\n  Heat.Critical: {limit_c: 90}\n");
  EXPECT_EQ(Program(short_run + " --policy policy.yaml", "", limit_of_90).exit_code(), 1);
  Program lenient(short_run + " --policy policy.yaml --temp-critical 95", "", limit_of_90);
  EXPECT_EQ(lenient.exit_code(), 0);
  EXPECT_EQ(Program("report --strict" + path_in(lenient, "hotsoak-results")).exit_code(), 1);
}

TEST(Findings, ABadPolicyIsRefusedWithItsLine) {
  for (const auto& [policy, why] :
       {std::pair{"rules:\n  heat.critcal: {severity: info}",
                  "policy.yaml:2: unknown code 'heat.critcal'; did you mean 'heat.critical'?"},
        {"rules:\n  xid: {severity: info}", "choose from: xid.hardware, xid.other\n"},
        {"rules:\n  fan.loud: {severity: info}", "'hotsoak explain' lists the codes"},
        {"rules:\n  heat.critical: {limit: 90}", "did you mean 'limit_c'?"},
        {"rules:\n  heat.critical: {limit_c: 900}", "give at most 150"},
        {"rules:\n  heat.critical: {severity: fatal}",
         "choose from: info, warning, unknown, fault"},
        {"rules:\n  answer.wrong: {severity: warning}", "answer.wrong cannot be less than 'fault'"},
        {"version: 2\nmore: 1", "upgrade"}}) {
    Program run(short_run + " --policy policy.yaml", "", warm_with_policy(policy));
    EXPECT_EQ(run.exit_code(), 2);
    EXPECT_THAT(run.err(), HasSubstr(why));
  }
}

TEST(Findings, ExplainKnowsEveryCodeAndTheManualIsUpToDate) {
  EXPECT_THAT(Program("explain ECC.uncorrected").out(),
              AllOf(HasSubstr("How sure"), HasSubstr("reset-gpu"), HasSubstr("amd-smi"),
                    Not(HasSubstr("{"))));
  const std::string list = Program("explain").out();
  for (const Rule* rule : all_rules()) EXPECT_THAT(list, HasSubstr(std::string(rule->code)));
  EXPECT_EQ(Program("explain ecc.wrong").exit_code(), 2);
  EXPECT_EQ(Program("explain --markdown").out(),
            ScratchFolder().read(HOTSOAK_SOURCE_DIR "/docs/codes.md"))
      << "run ./dev format";
}

TEST(Findings, ARunWithNoUsableGpuLeavesItsJournalAndReplacesAnEarlierPass) {
  for (const std::string command :
       {"check --device gpu --json r.json --csv r.csv", "gpu-benchmark", "gpubench --gpu-compute",
        "torch-hammer --batched-gemm --all-gpus"}) {
    Program run(command, "", [](const ScratchFolder& folder) {
      folder.write("r.json", R"({"verdict": "pass"})");
    });
    EXPECT_EQ(run.exit_code(), 3) << command << run.err();
    EXPECT_EQ(Program("report" + path_in(run, "hotsoak-results")).exit_code(), 3) << command;
    if (!command.starts_with("check")) continue;
    EXPECT_EQ(Document::parse(run.folder().read("r.json")).at("findings").at(0).at("code"),
              "run.no-device");
    EXPECT_EQ(Program("report" + path_in(run, "r.csv")).exit_code(), 3);
  }
}

TEST(Findings, AnErrorJustBeforeAKillIsInTheJournalAndTheJson) {
  const std::string counter = "root/sys/devices/system/edac/mc/mc0/ue_count";
  Program run("run fill --size 1MiB --duration 1h --verbose --json r.json", "",
              [&](const ScratchFolder& folder) { folder.write(counter, "0"); });
  run.await("sample 1,");
  run.folder().write(counter, "3");
  for (const Stopwatch waited;
       run.folder().read("r.json").find("ecc.uncorrected") == std::string::npos;) {
    ASSERT_LT(waited.elapsed(), Seconds(60));
    std::this_thread::sleep_for(Seconds(0.05));
  }
  kill(run.pid(), SIGKILL);
  run.exit_code();
  for (const char* file : {"hotsoak-results", "r.json"})
    EXPECT_EQ(
        Program("report --json -" + path_in(run, file)).json().at("hosts").at(0).at("verdict"),
        "fail")
        << file;
}

TEST(Findings, ACutJournalHidesNeitherTheJsonNorTheCsvOfItsRun) {
  Program run(short_run + " --temp-critical 91 --json r.json --csv r.csv", "", warm_with_policy());
  ASSERT_EQ(run.exit_code(), 1);
  run.folder().write("cut.jsonl",
                     R"({"type":"plan",)" + run.journal().at(0).dump().substr(1) + '\n');
  EXPECT_EQ(Program("report" + path_in(run, "cut.jsonl")).exit_code(), 3);
  for (const char* whole : {"r.json", "r.csv"})
    EXPECT_EQ(Program("report" + path_in(run, "cut.jsonl") + path_in(run, whole)).exit_code(), 1)
        << whole;
}

TEST(Findings, ABaselineThatJudgesNothingIsNoPass) {
  Program run(short_run + " --baseline b.yaml --json -", "", [](const ScratchFolder& folder) {
    folder.write("b.yaml",
                 "models: [{model: Another, rates: [{workload: gemm, rate: 1, unit: GFLOP/s}]}]");
  });
  EXPECT_EQ(run.exit_code(), 3);
  EXPECT_EQ(run.json().at("findings").at(0).at("code"), "baseline.unmatched");
}

TEST(Findings, APolicyCanComeThroughAPipe) {
  const std::string piped = R"(sh -c 'echo "strict: true" | "$@"' sh)";
  EXPECT_EQ(Program(short_run + " --policy /dev/stdin", piped, warm_with_policy()).exit_code(), 1);
  for (const char* command : {"torch-hammer --heat-equation --heat-grid-size 20",
                              "gpubench --cpu-single-thread --memory-bandwidth"}) {
    Program run(std::string(command) + " --dry-run --policy /dev/stdin", piped);
    EXPECT_EQ(run.exit_code(), 0) << run.err();
  }
}

TEST(Findings, AnInjectedFaultIsShownWithNoPartToBlame) {
  EXPECT_THAT(Program(short_run + " --inject wrong").out(),
              ContainsRegex("\nFAIL: 1 wrong - no GPU tested\n  no part is to blame\n.*"
                            "code: inject.caught, action: none\n$"));
}

TEST(Findings, AReportThatRunsOutOfMemorySaysSo) {
  Program run("report big.json", R"(sh -c 'ulimit -v 200000; exec "$@"' sh)",
              [](const ScratchFolder& folder) {
                std::string zeros = "0,";
                while (zeros.size() < 30'000'000) zeros += zeros;
                folder.write("big.json", R"({"results":[)" + zeros + "0]}");
              });
  EXPECT_EQ(run.exit_code(), 2);
  EXPECT_THAT(run.err(), HasSubstr("not enough memory"));
}

}  // namespace
}  // namespace hotsoak::test
