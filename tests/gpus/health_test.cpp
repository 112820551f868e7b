// `health` and the prolog profile on simulated nodes.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "cli/cluster.hpp"
#include "gpus/simulated.hpp"

namespace hotsoak::test {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

/// A script's `--brief` lines, each up to its text.
std::vector<std::string> heads_in(Program& run) {
  std::vector<std::string> heads;
  for (const std::string& line : split(trim(run.out()), '\n'))
    heads.push_back(line.starts_with("PASS: ") ? "PASS" : line.substr(0, line.find(" - ")));
  return heads;
}

TEST(Health, PassesEachWholeMachineWithoutStartingCuda) {
  for (const char* machine : {"hgx-h100", "hgx-b200", "gb200", "gh200x4", "pcie8"}) {
    // With this fault, every call into CUDA fails.
    Program run("health --json", simulator(fmt::format("--machine {} --fault stub,busy", machine)));
    EXPECT_EQ(run.exit_code(), 0) << machine;
    EXPECT_EQ(run.json().at("findings").dump(), "[]") << machine;
    EXPECT_GE(run.json().at("devices").size(), 5U);
    EXPECT_TRUE(run.left_nothing());
  }
}

TEST(Health, FindsEachFaultThatNeedsNoLoad) {
  for (const auto& [fault, head] :
       {std::pair{"ecc-before@1", "FAIL: ecc.uncorrected cuda:1 reset-gpu"},
        {"remap-failed@1", "FAIL: remap.failed cuda:1 replace"},
        {"reset-needed-before@1", "FAIL: gpu.needs-reset cuda:1 reset-gpu"},
        {"logged-xid@1", "FAIL: xid.hardware cuda:1 reset-gpu"},
        {"nvlink-down@1", "FAIL: nvlink.down cuda:1 reseat"},
        {"narrow-pcie@1", "FAIL: pcie.narrow cuda:1 reseat"},
        {"unregistered@1", "FAIL: fabric.down cuda:1 fix-software"},
        {"no-peer@1", "FAIL: fabric.no-peer-access cuda:1 fix-software"},
        {"dead@1", "FAIL: gpu.not-started 0000:11:00.0 reseat"},
        {"no-fabric", "FAIL: fabric.down cuda:0 fix-software"},
        {"mismatch", "FAIL: driver.down node fix-software"},
        {"port-down", "FAIL: port.down mlx5_1:1 reseat"},
        {"adapter-narrow", "FAIL: pcie.narrow 0000:41:00.0 reseat"},
        {"host-ecc-before", "FAIL: ecc.uncorrected memory replace"},
        {"no-nvml", "INCONCLUSIVE: run.no-device node fix-software"},
        {"nvml-unsupported@0", "INCONCLUSIVE: sensors.blind cuda:0 fix-software"},
        {"mig,nvlinks-off,no-peer", "PASS"},
        {"vfio@1,denied@2,cured-xid@3", "PASS"}}) {
    Program run("health --brief", simulator(fmt::format("--machine hgx-h100 --fault {}", fault)));
    EXPECT_THAT(heads_in(run), ElementsAre(head)) << fault;
    EXPECT_EQ(run.exit_code(), head[0] == 'P' ? 0 : (head[0] == 'F' ? 1 : 3)) << fault;
  }
}

TEST(Health, SeesWhatHappenedBetweenCallsAndWritesAJournalOnlyForAChange) {
  Program run = run_script(R"(
check() { "$HOTSOAK" health --state state --brief --prometheus out.prom "$@"; ls hotsoak-results | wc -l >>counts; }
check; CUDA_VISIBLE_DEVICES=1 check
"$HOTSOAK" run fill --iterations 6 --results-dir job >/dev/null 2>&1
check; check; cp out.prom failed.prom
check --forget
rm -r "$HOTSOAK_SYSTEM_ROOT/sys/bus/pci/devices/0000:61:00.0"
check)",
                           simulator("--machine gh200x4 --fault nvlink-replays@2"));
  const char* replays = "FAIL: nvlink.replays cuda:2 reseat";
  EXPECT_THAT(heads_in(run), ElementsAre("PASS", "PASS", replays, replays, "PASS",
                                         "FAIL: pci.lost 0000:61:00.0 reseat"));
  EXPECT_EQ(run.folder().read("counts"), "1\n1\n2\n2\n3\n4\n");
  EXPECT_THAT(
      run.folder().read("failed.prom"),
      ContainsRegex(
          R"(errors_total[^#]*device="cuda:2",serial="SIM0002",counter="nvlink_replays"\} 36)"));
}

TEST(Health, ANewGpuARepairAndAFaultAfterAnotherRunAreChangesToo) {
  Program run = run_script(R"(
export HOTSOAK_NODE=n1
on() { "${HOTSOAK%/*}/gpusim" --fault "$1" "$HOTSOAK" "${@:2}" >/dev/null 2>&1; }
check() { on "$1" health; ls hotsoak-results | wc -l; }
check known; check replaced
on replaced run fill --iterations 6; check replaced
"$HOTSOAK" repaired n1 --note reset >/dev/null; check replaced; check replaced
check replaced,ecc-before; on replaced run fill --iterations 6; check replaced,ecc-before)");
  EXPECT_EQ(run.out(), "1\n2\n3\n5\n5\n6\n8\n");
}

TEST(Health, ADamagedStateOrAnUnwritableFolderIsSaidAndHidesNoFault) {
  Program run = run_script(R"(
mkdir state && echo '{"cut' >state/.n1.state && touch file
export HOTSOAK_NODE=n1
for flags in '--state state' '--state state' '--results-dir file/x' '--results-dir file/x --expect-gpus 2'; do
  "$HOTSOAK" health $flags >/dev/null; echo $?
done)",
                           simulator("--gpus 1"));
  EXPECT_EQ(run.out(), "0\n0\n2\n1\n");
  EXPECT_THAT(run.err(), HasSubstr(".n1.state"));
}

TEST(Health, NeverReplacesTheMetricsOfAFailedCheck) {
  Program run = run_script(R"(
"$HOTSOAK" run fill --iterations 6 --prometheus out.prom >/dev/null 2>&1; cp out.prom before
"$HOTSOAK" health --prometheus out.prom && cmp before out.prom)",
                           simulator("--fault flip"));
  EXPECT_EQ(run.exit_code(), 0);
  EXPECT_THAT(run.out(), HasSubstr("was left as it is"));
}

TEST(Health, ListsAmdGpusFromSysfs) {
  Program run("health --brief", "", [](const ScratchFolder& folder) {
    for (const auto& [file, text] : {std::pair{"vendor", "0x1002"},
                                     {"device", "0x74a1"},
                                     {"class", "0x120000"},
                                     {"uevent", "DRIVER=amdgpu"},
                                     {"hwmon/hwmon0/temp1_input", "50000"},
                                     {"ras/umc_err_count", "ue: 1\nce: 0"}})
      folder.write(std::string("root/sys/bus/pci/devices/0000:05:00.0/") + file, text);
  });
  EXPECT_THAT(heads_in(run), ElementsAre("FAIL: ecc.uncorrected rocm:0 reset-gpu"));
}

TEST(SilentDriver, IsAFaultOnceItHasLastedAndAColdStartNeverIs) {
  Program run = run_script(R"(
export HOTSOAK_NODE=n1
check() { "${HOTSOAK%/*}/gpusim" --fault "$1" "$HOTSOAK" health --state state --brief --driver-timeout "${2:-1s}"; }
age() { touch --no-create -d '-4 minutes' state/.n1.silent; }
check driver-hang; check driver-hang; age; check driver-hang
check known 60s
until flock --nonblock state/.n1.silent.probe0 true; do sleep 0.1; done
# The probe stays until the driver has started, three seconds later.
"${HOTSOAK%/*}/gpusim" --fault slow-start bash -c '"$HOTSOAK" health --state state --brief --driver-timeout 1s
  while [ -e state/.n1.silent ]; do sleep 0.1; done'
age; check slow-start
# A probe that was killed long ago proves nothing.
until flock --nonblock state/.n1.silent.probe0 true; do rm -f state/.n1.silent; sleep 0.1; done
echo 'boot .' >state/.n1.silent; touch -d '-1 hour' state/.n1.silent{,.seen}; check slow-start
check driver-hang,logged-xid; rm -r state)");
  const char* silent = "INCONCLUSIVE: driver.silent node retest";
  const char* hung = "FAIL: driver.hung node reboot";
  EXPECT_THAT(heads_in(run),
              ElementsAre(silent, silent, hung, "PASS", silent, silent, silent, hung));
}

Program prolog_with(const std::string& faults, const std::string& flags) {
  return Program("check --profile prolog --expect-gpus 4 " + flags,
                 "env CUDA_VISIBLE_DEVICES=2,3 " + simulator("--gpus 4 --fault " + faults));
}

TEST(Prolog, LoadsOnlyTheJobsGpusUnderTheNodesNumbersAndWatchesAll) {
  Program run = prolog_with("flip@0", "--json - --deadline 120s");
  EXPECT_EQ(run.exit_code(), 0) << run.err();
  std::set<std::string> loaded;
  const Document result = run.json();
  for (const Document& one : result.at("results"))
    loaded.insert(one.value("device", "") + ' ' + one.value("workload", ""));
  EXPECT_THAT(loaded, ElementsAre("cuda:2 gemm", "cuda:2 memory", "cuda:2 peer-copy", "cuda:3 gemm",
                                  "cuda:3 memory", "cuda:3 peer-copy"));
  for (const auto& [fault, head] : {std::pair{"flip@3", "FAIL: answer.wrong cuda:3 replace"},
                                    {"corrupt-pair@2", "FAIL: answer.wrong cuda:2-cuda:3 reseat"},
                                    {"ecc-before@0", "FAIL: ecc.uncorrected cuda:0 reset-gpu"}}) {
    Program bad = prolog_with(fault, "--brief --deadline 120s");
    EXPECT_THAT(heads_in(bad), ElementsAre(head));
  }
}

TEST(Prolog, EndsAtItsDeadlineWhateverHangs) {
  // Without the deadline, each would wait for ten minutes, and the test would time out.
  const std::string patient = "--brief --timeout 10m --driver-timeout 10m";
  Program kernel = prolog_with("hang@2", patient + " --deadline 15s");
  Program driver = prolog_with("driver-hang", patient + " --deadline 4s");
  Program sensors = prolog_with("nvml-block@1", patient + " --deadline 4s");
  Program file = run_script(
      "mkfifo unread; \"$HOTSOAK\" check --profile prolog --deadline 4s --json unread --brief");
  EXPECT_THAT(heads_in(kernel), ElementsAre("FAIL: case.hung cuda:2 reboot"));
  EXPECT_THAT(heads_in(driver), ElementsAre("INCONCLUSIVE: driver.silent node retest"));
  EXPECT_EQ(sensors.exit_code(), 3);
  EXPECT_THAT(heads_in(file), ElementsAre("INCONCLUSIVE: run.unfinished node retest"));
  EXPECT_EQ(file.exit_code(), 3);
  EXPECT_TRUE(kernel.left_nothing());
}

TEST(Prolog, ASoundCaseThatTheDeadlineCutsShortIsNoFault) {
  Program run("run fill --duration 10m --deadline 6s --brief", simulator("--gpus 1"));
  EXPECT_THAT(run.out(), StartsWith("INCONCLUSIVE: case.not-run cuda:0"));
}

TEST(TimeLimit, AnOverrunIsSaid) {
  const std::string note = "over its time limit of";
  EXPECT_THAT(Program("run fill --time-limit 1s", simulator("--fault slow-start")).out(),
              HasSubstr(note));
  EXPECT_THAT(Program("run fill --iterations 6 --time-limit 1h", simulator("--gpus 1")).out(),
              Not(HasSubstr(note)));
}

}  // namespace
}  // namespace hotsoak::test
