// The outputs for other systems, read by those systems' own parsers, and the files of deploy/.

#include "cli/cluster.hpp"
#include "judge/judge.hpp"
#include "results/write/junit_writer.hpp"
#include "results/write/prometheus_writer.hpp"
#include "support/evidence.hpp"

namespace hotsoak::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

const std::string awkward = "a\"b\\c\n<d>&\x01\xff\xc0\xaf\xed\xa0\x80\xef\xbf\xbf \xc3\xa9\xe2";

RunResult awkward_result() {
  const Record passed{.workload = "gemm",
                      .device = "cuda:0",
                      .label = awkward,
                      .outcome = Outcome::passed,
                      .metrics = {{"rate", {.unit = "GFLOP/s", .summary = {.median = 2.5}}},
                                  {"latency", {.unit = "us", .summary = {.median = 4}}},
                                  {"steps", {.unit = "steps/s", .summary = {.median = 7}}}}};
  const Record wrong{
      .workload = "fft", .device = "cuda:1", .outcome = Outcome::wrong, .reason = awkward};
  const Record unknown{.workload = "fft", .device = "cpu", .outcome = Outcome::unsupported};
  return {.evidence = {.plan = {.run_id = "1",
                                .host = awkward,
                                .started = "2001-09-09T01:46:40Z",
                                .command = awkward,
                                .devices = {{.name = "cuda:0", .model = awkward}}},
                       .finished = true},
          .judgement = {.verdict = Verdict::fail,
                        .findings = {{.code = "answer.wrong",
                                      .severity = Severity::fault,
                                      .subject = {.kind = SubjectKind::gpu,
                                                  .host = awkward,
                                                  .device = "cuda:1",
                                                  .serial = awkward},
                                      .message = awkward}},
                        .results = {{passed}, {passed}, {wrong}, {unknown}}}};
}

/// The shell's command to write the text to a file.
std::string writing(const std::string& file, const std::string& text) {
  return "cat >" + file + " <<'END'\n" + text + "END\n";
}

const std::string promtool = "PATH=$PATH:$HOTSOAK_CLUSTER_TOOLS promtool check metrics <out.prom";

TEST(Prometheus, HasBaseUnitsAVerdictForEachDeviceAndNoSeriesTwice) {
  const std::string text = prometheus_text(awkward_result());
  for (const char* series :
       {R"(case_flops\{[^#]*metric="rate"\} 2500000000)",
        R"(case_flops\{[^#]* #2",metric="rate"\})",
        R"(case_seconds\{[^#]*metric="latency"\} 4e-06)", R"(unit="steps/s"\} 7)",
        R"(start_timestamp_seconds\{[^#]*\} 1000000000)", R"(hotsoak_verdict[^#]*"fail"\} 1)",
        R"(device="cuda:0",verdict="pass"\} 1)", R"(device="cuda:1",verdict="fail"\} 1)",
        R"(device="cpu",verdict="inconclusive"\} 1)"})
    EXPECT_THAT(text, ContainsRegex(series));
  EXPECT_THAT(text, HasSubstr("{host=\"a\\\"b\\\\c?<d>&?????????? \xc3\xa9?\""));
}

TEST(Prometheus, PromtoolAcceptsAwkwardTextAndARealRun) {
  if (run_script("PATH=$PATH:$HOTSOAK_CLUSTER_TOOLS command -v promtool").exit_code() != 0)
    GTEST_SKIP() << "there is no promtool; './dev test' fetches it as root on Debian";
  for (const std::string& making :
       {writing("out.prom", prometheus_text(awkward_result())),
        std::string("\"$HOTSOAK\" run gemm contended-copy heat --iterations 1 --repeats 2 "
                    "--prometheus out.prom && grep -q hotsoak_case_flops out.prom &&\n")}) {
    Program run = run_script(making + promtool);
    EXPECT_EQ(run.exit_code(), 0) << run.err();
  }
  EXPECT_NE(run_script(writing("out.prom", "a{b=\"\xff\"} 1\n") + promtool).exit_code(), 0);
}

TEST(Junit, AParserReadsAwkwardTextAndNothingUnknownIsSkipped) {
  if (!has_cluster_tools()) GTEST_SKIP() << without_cluster_tools;
  Program run = run_script(writing("out.xml", junit_text(awkward_result())) + R"(
"$HOTSOAK_CLUSTER_TOOLS/python" -X utf8 -c '
from xml.etree import ElementTree
root = ElementTree.parse("out.xml").getroot()
print(root.get("tests"), root.get("failures"), root.get("errors"), len(root))
print(len({(case.get("classname"), case.get("name")) for case in root.iter("testcase")}))
print(root.find(".//error").get("type"), root.find(".//failure").get("message"))')");
  EXPECT_EQ(run.out(), "4 1 1 3\n4\nunsupported a\"b\\c?<d>&?????????? \xc3\xa9?\n") << run.err();
}

TEST(Monitoring, BothFilesAgreeWithTheExitCode) {
  const std::string outputs = " --iterations 1 --prometheus out.prom --junit -";
  Program good("run fill" + outputs);
  EXPECT_EQ(good.exit_code(), 0);
  EXPECT_THAT(good.out(), AllOf(testing::StartsWith("<?xml"),
                                HasSubstr(R"(tests="1" failures="0" errors="0")")));
  EXPECT_THAT(good.folder().read("out.prom"), ContainsRegex(R"(hotsoak_verdict[^#]*"pass"\} 1)"));
  Program bad("run fill --inject wrong" + outputs);
  EXPECT_EQ(bad.exit_code(), 1);
  EXPECT_THAT(bad.out(), HasSubstr("<failure type=\"wrong\""));
  EXPECT_THAT(bad.folder().read("out.prom"),
              AllOf(Not(HasSubstr("\"pass\"} 1")), Not(HasSubstr("bytes_per_second"))));
  EXPECT_EQ(Program("run fill --prometheus absent/out.prom").exit_code(), 2);
}

TEST(Monitoring, ARunThatHasNotEndedIsNoPass) {
  RunResult result{.evidence = healthy_node(1)};
  result.evidence.finished = false;
  result.judgement = judge(result.evidence, {});
  EXPECT_THAT(prometheus_text(result), ContainsRegex(R"(hotsoak_verdict[^#]*"inconclusive"\} 1)"));
  EXPECT_THAT(junit_text(result), HasSubstr(R"(tests="2" failures="0" errors="1")"));
}

TEST(Deploy, ReframePassesAGoodNodeAndNamesAFault) {
  if (!has_cluster_tools()) GTEST_SKIP() << without_cluster_tools;
  const std::string command = R"(
echo '{version: 1, settings: {iterations: 1}, cases: [gemm]}' >short.yaml
# ReFrame cannot work in a folder whose name has a space.
work=$(mktemp -d) && trap 'rm -r "$work"' EXIT
HOME=$work TMPDIR=$work PYTHONDONTWRITEBYTECODE=1 "$HOTSOAK_CLUSTER_TOOLS/reframe" -r --prefix "$work" \
  -c "$DEPLOY/reframe_check.py" -S "executable='$HOTSOAK'" -S "profile=$PWD/short.yaml" )";
  Program good = run_script(command);
  EXPECT_EQ(good.exit_code(), 0) << good.out();
  EXPECT_THAT(good.out(), ContainsRegex("cpu_gemm_fp32_[0-9x]*: [0-9.]* GFLOP/s"));
  Program bad = run_script(command + "-S options=--inject,wrong");
  EXPECT_NE(bad.exit_code(), 0);
  EXPECT_THAT(bad.out(), HasSubstr("fail: sample 1 differs"));
}

}  // namespace
}  // namespace hotsoak::test
