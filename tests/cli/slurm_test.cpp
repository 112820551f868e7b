// A real Slurm cluster of three nodes, with the real CPU. They compete for its cores, so their
// speeds are not compared.

#include "cli/cluster.hpp"

namespace hotsoak::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using testing::UnorderedElementsAre;

TEST(Slurm, TheReportNamesTheFaultyNodeAlone) {
  Program run = run_script(R"(
echo '{version: 1, settings: {iterations: 2}, cases: [gemm, fill]}' >short.yaml
srun -N 3 bash -c '[ $SLURMD_NODENAME != n2 ] || fault="--expect-model Another"
                   exec "$HOTSOAK" check --profile short.yaml --results-dir journals $fault'
"$HOTSOAK" report journals --expect-hosts 'n[1-3]' --slow-percent 100 --json report.json >report.txt
echo $? >report.code)",
                           in_cluster);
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

  EXPECT_EQ(folder.read("report.code"), "1\n") << run.err();
  EXPECT_THAT(verdicts_in(folder.read("report.json")),
              ElementsAre(Pair("n1", "pass"), Pair("n2", "fail"), Pair("n3", "pass")));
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
