// A real Slurm cluster of three nodes, with the real CPU. They compete for its cores, so their
// speeds are not compared.

#include "cli/cluster.hpp"

namespace hotsoak::test {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using testing::UnorderedElementsAre;

/// Runs the script in a cluster whose slurmd runs the health check as `role`: on a node once for
/// each time that `armed-NODE` is made. n2 is not the expected model, and n3's check is cut short.
Program with_health_check(const std::string& role, const std::string& script) {
  return run_script("role='" + role + "'\n" + R"(
echo '{version: 1, settings: {iterations: 2}, cases: [gemm, fill]}' >short.yaml
cat >health.conf <<END
hotsoak='$HOTSOAK' results='$PWD/health'
export HOTSOAK_SYSTEM_ROOT='$PWD/root'
case \$node in
  n1) options+=(--iterations 1 --warmup 0) ;;
  n2) options=(--profile '$PWD/short.yaml' --expect-model Another) ;;
  n3) options=(--profile '$PWD/short.yaml' --duration 1h) seconds=2 ;;
esac
END
cat >health.sh <<END
#!/bin/bash
cd '$PWD' && rm armed-\$SLURMD_NODENAME 2>/dev/null || exit 0
SLURM_CONF=slurm/slurm.conf HOTSOAK_HEALTH_CONF=health.conf '$DEPLOY/health-check.sh' >>said 2>&1
status=\$?
touch checked-\$SLURMD_NODENAME
exit \$status
END
chmod +x health.sh
printf '%s\n' "$role=/proc/1/cwd/health.sh" HealthCheckInterval=1 >extra.conf
cat >inside.sh <<'END'
check() {
  for node; do rm -f "checked-$node" && touch "armed-$node"; done
  for node; do await test -e "checked-$node"; done
}
states() { sinfo --noheader --Node --format='%N %T %E'; }
)" + script + "\nEND\nexec " +
                    in_cluster + " bash inside.sh");
}

TEST(Slurm, TheReportNamesTheFaultyNodeAloneAndTheHealthCheckDrainsIt) {
  Program run = with_health_check("HealthCheckProgram", R"(
srun -N 3 bash -c '[ $SLURMD_NODENAME != n2 ] || fault="--expect-model Another"
                   exec "$HOTSOAK" check --profile short.yaml --results-dir journals $fault'
"$HOTSOAK" report journals --expect-hosts 'n[1-3]' --slow-percent 100 --json report.json >report.txt
echo $? >report.code
check n1 n2 n3
states >states)");
  if (run.exit_code() == without_slurm) GTEST_SKIP() << run.err();
  ASSERT_EQ(run.exit_code(), 0) << run.err();
  const ScratchFolder& folder = run.folder();

  std::vector<std::string> hosts;
  for (const JournalLines& journal : journals_in(run, "journals")) {
    const Document& system = journal.at("system").front();
    hosts.push_back(journal.at("plan").front().at("host"));
    EXPECT_EQ(system.at("scheduler_node"), hosts.back());
    EXPECT_EQ(system.at("job_id"), "1");
    EXPECT_NE(system.at("hostname"), hosts.back());
  }
  EXPECT_THAT(hosts, UnorderedElementsAre("n1", "n2", "n3"));

  EXPECT_THAT(
      folder.read("states"),
      ContainsRegex("^n1 idle none\nn2 drained hotsoak: cpu, [^\n]*'Another' was expected[^\n]* "
                    "\\[expect.model, action: replace\\]\nn3 idle none\n$"));
  EXPECT_THAT(folder.read("said"), HasSubstr("n1: PASS"));
  EXPECT_THAT(folder.read("said"), ContainsRegex("n3: (INCONCLUSIVE|no verdict)"));

  EXPECT_EQ(folder.read("report.code"), "1\n") << run.err();
  EXPECT_THAT(verdicts_in(folder.read("report.json")),
              ElementsAre(Pair("n1", "pass"), Pair("n2", "fail"), Pair("n3", "pass")));
}

TEST(Slurm, TheHealthCheckKeepsOffABusyNodeAndKeepsAnothersReason) {
  Program run = with_health_check("HealthCheckProgram", R"(
srun -w n2 sh -c 'touch started; until [ -e enough ]; do sleep 0.1; done' &
await test -e started
check n2
states >busy
touch enough && wait
scontrol update NodeName=n2 State=DRAIN Reason='new fans'
check n2
states >drained)");
  if (run.exit_code() == without_slurm) GTEST_SKIP() << run.err();
  EXPECT_THAT(run.folder().read("said"), ContainsRegex("it has jobs\n.*it is drained"))
      << run.err();
  EXPECT_THAT(run.folder().read("busy"), ContainsRegex("n2 (mixed|allocated) none"));
  EXPECT_THAT(run.folder().read("drained"), ContainsRegex("n2 drain[a-z]* new fans"));
}

TEST(Slurm, AsAPrologItKeepsAJobOffTheFaultyNode) {
  Program run = with_health_check("Prolog", R"(
touch armed-n2 armed-n3
srun -w n2 touch ran-n2 &
srun -w n3 touch ran-n3
wait
states >states)");
  if (run.exit_code() == without_slurm) GTEST_SKIP() << run.err();
  EXPECT_THAT(run.folder().read("states"), ContainsRegex("n2 drain[a-z]* hotsoak: cpu"))
      << run.err();
  EXPECT_FALSE(exists(run.folder().path() / "ran-n2"));
  EXPECT_TRUE(exists(run.folder().path() / "ran-n3"));
}

TEST(Slurm, RanksOfOneNodeDivideItAndWriteAJournalEach) {
  Program run = run_script(
      R"(srun -N 2 -n 3 "$HOTSOAK" run fill --iterations 1 --json '{job}-{host}-{rank}.json')",
      in_cluster);
  if (run.exit_code() == without_slurm) GTEST_SKIP() << run.err();
  ASSERT_EQ(run.exit_code(), 0) << run.err();
  const auto cpus_of = [&](const std::string& name) -> std::vector<int> {
    const std::string text = run.folder().read("1-" + name + ".json");
    // With one core, the second rank has none.
    return text.empty() ? Document::array() : Document::parse(text).at("devices").at(0).at("cpus");
  };
  std::vector<int> together = cpus_of("n1-0");
  std::ranges::copy(cpus_of("n1-1"), std::back_inserter(together));
  EXPECT_EQ(together, cpus_of("n2-2"));
  EXPECT_EQ(journals_in(run, "hotsoak-results").size(), together.size() > 1 ? 3U : 2U);
}

TEST(Slurm, TheAcceptanceScriptDoesNotPassLinksThatItCouldNotTest) {
  Program run = run_script(R"(
echo '{version: 1, settings: {iterations: 1}, cases: [fill]}' >short.yaml
echo "exec '$HOTSOAK' \"\$@\" --slow-percent 100" | sed '1i #!/bin/sh' >any-speed && chmod +x any-speed
salloc -N 3 env HOTSOAK=./any-speed HOTSOAK_MPI=absent bash "$DEPLOY/accept.sbatch" --profile short.yaml)",
                           in_cluster);
  if (run.exit_code() == without_slurm) GTEST_SKIP() << run.err();
  EXPECT_EQ(run.exit_code(), 3) << run.err();
  EXPECT_THAT(run.out(), HasSubstr("INCONCLUSIVE: a step did not succeed"));
}

}  // namespace
}  // namespace hotsoak::test
