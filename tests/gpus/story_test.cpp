// From fault to fixed, on simulated nodes.

#include <gmock/gmock.h>

#include "cli/cluster.hpp"
#include "gpus/simulated.hpp"

namespace hotsoak::test {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

/// `on NUMBER FAULTS ARGUMENT...` runs hotsoak on that node of a rack.
const std::string rack = R"(
on() {
  GPUSIM_NODE=$1 HOTSOAK_NODE=$(printf node%02d "$1") env -u HOTSOAK_SYSTEM_ROOT \
    "${HOTSOAK%/*}/gpusim" --gpus 3 --fault "$2" "$HOTSOAK" "${@:3}"
}
report() { "$HOTSOAK" report results --json "$1.json" "${@:2}" >"$1.txt"; }
)";

/// `HOST CODE STATUS` of a report's faults, or of those that it has closed.
std::vector<std::string> faults_in(const Program& run, const char* file, const char* list) {
  std::vector<std::string> faults;
  const Document report = Document::parse(run.folder().read(file));
  for (const Document& fault : report.at(list)) {
    if (fault.at("severity") == "fault")
      faults.push_back(fault["subject"].value("host", "") + ' ' + fault.value("code", "") + ' ' +
                       fault.value("status", "open"));
  }
  std::ranges::sort(faults);
  return faults;
}

std::set<std::string> cases_in(const Program& run, const char* file) {
  std::set<std::string> cases;
  const Document result = Document::parse(run.folder().read(file));
  for (const Document& one : result.at("results"))
    cases.insert(one.value("device", "") + ' ' + one.value("workload", ""));
  return cases;
}

TEST(Story, OfThreeBadNodesTheReplacedAndTheRepairedPassAndTheLuckyOneDoesNot) {
  Program run = run_script(rack + R"(
cat >accept.yaml <<END
settings: {iterations: 6, expect_gpus: 3, device: gpu}
cases: [gemm, memtest, {workload: peer-copy, transport: p2p, dst_gpu: next, direction: write, mode: together}]
END
faults=([3]=flip@1,logged-xid@1,cured-xid@2 [7]=hot@0 [12]=stuck@2)
for node in {1..16}; do on $node "${faults[node]:-}" check --profile accept.yaml --results-dir results --brief; done
report first

# The old Xid gives the simulated node a kernel log, without which a logged fault stays open.
on 3 replaced@1,cured-xid@2 check --retest results --profile accept.yaml --device gpu --json new-gpu.json --brief
"$HOTSOAK" repaired node07 --note 'Replaced fan 2' --results-dir results
report between
on 7 '' check --retest results --brief
on 12 '' check --retest results --json lucky.json --brief
report last -o report.html

"$HOTSOAK" history results --device SIM0301 -o history.html >history.txt
"$HOTSOAK" history results --device node03 --json host.json --quiet
"$HOTSOAK" bundle results --device SIM0301 -o return.tar.gz && tar -xzf return.tar.gz
"$HOTSOAK" report hotsoak-SIM0301/journals --brief >vendor.txt
export PATH=${HOTSOAK%/*}:$PATH
GPUSIM_NODE=3 gpusim --gpus 3 --fault flip@1 sh hotsoak-SIM0301/reproduce.sh >reproduced.txt 2>&1)");
  run.exit_code();
  const ScratchFolder& folder = run.folder();

  EXPECT_THAT(faults_in(run, "first.json", "findings"),
              ElementsAre("node03 answer.wrong open", "node03 xid.hardware open",
                          "node07 heat.critical open", "node12 answer.wrong open"))
      << run.out() << run.err();
  EXPECT_THAT(faults_in(run, "between.json", "findings"),
              ElementsAre("node07 heat.critical awaiting-retest", "node12 answer.wrong open"));
  EXPECT_THAT(faults_in(run, "last.json", "findings"),
              ElementsAre("node12 answer.wrong intermittent"));
  EXPECT_THAT(faults_in(run, "last.json", "closed_faults"),
              ElementsAre("node03 answer.wrong closed", "node03 xid.hardware closed",
                          "node07 heat.critical closed"));
  EXPECT_THAT(folder.read("last.txt"),
              HasSubstr("failed hosts: node12\nFAIL: 1 failed, 15 passed of 16"));
  for (const char* fact : {"Replaced fan 2", "NEW0301", "0000:11:00.0", "999.0", "00.00.01"})
    EXPECT_THAT(folder.read("report.html"), HasSubstr(fact));

  // The copies ran together, so they are run together again.
  EXPECT_THAT(cases_in(run, "lucky.json"), ElementsAre("cuda:0 peer-copy", "cuda:1 peer-copy",
                                                       "cuda:2 memtest", "cuda:2 peer-copy"));
  EXPECT_EQ(cases_in(run, "new-gpu.json").size(), 9U);

  EXPECT_THAT(folder.read("history.txt"),
              ContainsRegex("^SIM0301, .*replaced by NEW0301.*answer.wrong"));
  EXPECT_THAT(folder.read("host.json"), HasSubstr(R"("replaced": "SIM0301")"));
  const std::string summary = folder.read("hotsoak-SIM0301/summary.txt");
  for (const char* fact :
       {"SIM0301", "000-SIM-0001", "lifetime counters", "answer.wrong", "xid.hardware"})
    EXPECT_THAT(summary, HasSubstr(fact));
  EXPECT_LE(std::ranges::count(summary, '\n'), 60);
  EXPECT_THAT(folder.read("hotsoak-SIM0301/kernel.log"),
              testing::MatchesRegex("20[-0-9]*T[:0-9]*Z node03 0000:11:00.0 Xid 119, [^\n]*\n"));
  EXPECT_THAT(folder.read("vendor.txt"), testing::StartsWith("FAIL: answer.wrong node03/cuda:1"));
  EXPECT_THAT(folder.read("reproduced.txt"), HasSubstr("code: answer.wrong"));
}

TEST(Story, ARetestPlansEveryCaseOfAProfileAsItWas) {
  Program run = run_script(rack + R"(
on 1 '' check --profile standard --dry-run --json - >plan.json
python3 - <<END
import json, os
plan = json.load(open("plan.json"))
os.mkdir("results")
with open("results/killed.jsonl", "w") as journal:
    print(json.dumps({"type": "plan", **plan}, separators=(",", ":")), file=journal)
END
echo 'cases: [hash]' >other.yaml
on 1 '' check --retest results --profile other.yaml --dry-run --json -)");
  const auto cases_of = [](const Document& plan) {
    std::set<std::string> cases;
    for (const Document& one : plan.at("cases"))
      cases.insert(one.value("device", "") + one.value("workload", "") + one.at("params").dump());
    return cases;
  };
  ASSERT_EQ(run.exit_code(), 0) << run.err();
  const std::set<std::string> before = cases_of(Document::parse(run.folder().read("plan.json")));
  EXPECT_GT(before.size(), 100U);
  const std::set<std::string> again = cases_of(run.json());
  for (const std::string& one : before) EXPECT_TRUE(again.contains(one)) << one;
}

TEST(Story, ARetestIsNoPassIfTheFailedGpuIsGoneAndHasNothingToDoOnAGoodHost) {
  Program run = run_script(rack + R"(
on 1 flip@1 run fill --iterations 6 --results-dir results >/dev/null 2>&1
on 2 '' run fill --iterations 6 --results-dir results >/dev/null 2>&1
on 1 vfio@1 check --retest results --brief
on 2 '' check --retest results --prometheus out.prom)");
  EXPECT_THAT(run.out(), ContainsRegex("^INCONCLUSIVE: run.test-skipped .*nothing to retest"));
  EXPECT_THAT(run.folder().read("out.prom"), HasSubstr(R"(command="health",verdict="pass"} 1)"));
}

}  // namespace
}  // namespace hotsoak::test
