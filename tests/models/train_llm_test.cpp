// The real program training a language model, on CPU ranks over MPI.

#include <gmock/gmock.h>

#include <csignal>
#include <thread>

#include "base/text.hpp"
#include "cli/cluster.hpp"
#include "network/outputs.hpp"

namespace hotsoak::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const std::string train_on_cpus = "run train-llm --device cpu --seq-len 256 --json - ";

/// Each rank is a node of its own.
std::string four_nodes() {
  return mpirun(4) + R"( sh -c 'HOTSOAK_NODE=n$OMPI_COMM_WORLD_RANK exec "$0" "$@"')";
}

/// Other tests take turns on the cores, and only the real kernel can say for how long.
void show_preemption(const ScratchFolder& folder) {
  std::filesystem::create_directories(folder.path() / "root/proc/self");
  std::filesystem::create_directory_symlink("/proc/self/task",
                                            folder.path() / "root/proc/self/task");
}

TEST(TrainLlm, FourHealthyRanksPassAndEachIsTimed) {
  Program run(train_on_cpus + "--iterations 20 --price-per-hour 1", four_nodes(), show_preemption);
  EXPECT_THAT(blamed_in(run.json()), IsEmpty()) << run.err();
  const Document record = run.json().at("results").at(0);
  ASSERT_EQ(record.at("replicas").size(), 4U);
  EXPECT_EQ(record.at("replicas").at(3).at("host"), "n3");
  const double rate = record.at("metrics").at("rate").at("median");
  const double step_ms = record.at("metrics").at("step_time").at("median");
  EXPECT_NEAR(rate * step_ms / 1000, 4 * 2 * 256, 50);
  EXPECT_DOUBLE_EQ(run.json().at("token_costs").at(0).at("per_million_tokens"),
                   4 / (rate * 3600 / 1e6));
  EXPECT_TRUE(run.left_nothing());
}

TEST(TrainLlm, ARankThatIsStoppedAgainAndAgainIsNamedLiveAndInAReport) {
  Program run(
      train_on_cpus + "--iterations 20",
      mpirun(4) +
          R"( sh -c 'echo $$ >pid$OMPI_COMM_WORLD_RANK; HOTSOAK_NODE=n$OMPI_COMM_WORLD_RANK exec "$0" "$@"')",
      show_preemption);
  run.await("sampling");
  const std::string parent = std::string(trim(run.folder().read("pid2")));
  const pid_t worker =
      std::stoi(run.folder().read("/proc/" + parent + "/task/" + parent + "/children"));
  {
    const std::jthread brake([worker](const std::stop_token& ended) {
      while (!ended.stop_requested() && kill(worker, SIGSTOP) == 0) {
        std::this_thread::sleep_for(std::chrono::milliseconds(6));
        kill(worker, SIGCONT);
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
      }
    });
    EXPECT_EQ(run.exit_code(), 1);
  }
  EXPECT_THAT(blamed_in(run.json()), ElementsAre("rank.straggler n2 cpu"));
  // A later run that passes does not explain it away.
  const std::string results = " '" + (run.folder().path() / "hotsoak-results").string() + "'";
  EXPECT_EQ(
      Program(train_on_cpus + "--iterations 2 --results-dir" + results, four_nodes()).exit_code(),
      0);
  Program report("report --json -" + results);
  EXPECT_THAT(blamed_in(report.json()), ElementsAre("rank.straggler n2 cpu"));
}

TEST(TrainLlm, AnInjectedFaultStrikesOneRankWhichIsNamed) {
  for (const auto& [options, words] :
       {std::pair{"--inject slow", "rank 3 computes for"},
        {"--inject wrong --faulty-rank 1", "on rank 1: step 2 gave another gradient"}}) {
    Program run(train_on_cpus + "--iterations 8 " + options, four_nodes(), show_preemption);
    EXPECT_THAT(blamed_in(run.json()), ElementsAre("inject.caught"));
    EXPECT_THAT(run.json().at("findings").at(0).at("message"), HasSubstr(words));
  }
}

TEST(TrainLlm, OptionsThatCannotWorkAreRefused) {
  for (const auto& [options, words] : {std::pair{"--faulty-rank 0", "needs several ranks"},
                                       {"--members 2", "it has 1 member here"},
                                       {"--weights nowhere", "nowhere does not exist"}}) {
    Program run(train_on_cpus + options);
    EXPECT_EQ(run.exit_code(), 2);
    EXPECT_THAT(run.err(), HasSubstr(words));
  }
}

TEST(TrainLlm, SeveralRanksDoNotTrainInFp64) {
  Program run(train_on_cpus + "--dtype fp64", mpirun(2));
  EXPECT_EQ(run.exit_code(), 3);
  EXPECT_THAT(run.err(), HasSubstr("several ranks sum in fp32"));
}

TEST(TrainLlm, TheLongProfilesHaveBothLanguageWorkloads) {
  for (const std::string profile : {"standard", "burn-in"}) {
    Program run(
        "check --dry-run --json - --profile " + profile, "", [](const ScratchFolder& folder) {
          folder.write("root/proc/meminfo", "MemTotal: 8000000 kB\nMemAvailable: 7000000 kB\n");
        });
    const Document plan = run.json();
    std::vector<std::string> labels;
    for (const Document& planned : plan.at("cases")) {
      if (planned.at("workload") == "serve" || planned.at("workload") == "train-llm")
        labels.push_back(planned.at("label"));
    }
    EXPECT_THAT(labels, ElementsAre("135m prefill 1x128", "135m decode 1x128", "22m 2x128"));
  }
}

}  // namespace
}  // namespace hotsoak::test
