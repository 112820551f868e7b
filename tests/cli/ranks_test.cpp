// The host's own versions of the ways to move data, with real threads and real MPI.

#include <gmock/gmock.h>

#include <csignal>

#include "support/faulty_device.hpp"
#include "support/program.hpp"

namespace hotsoak::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::Each;
using testing::HasSubstr;
using testing::SizeIs;

std::string mpirun(int ranks) {
  return "env OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 '" HOTSOAK_MPIEXEC
         "' --oversubscribe -n " +
         std::to_string(ranks);
}

void expect_verified_on_the_cpu(Program& run, std::size_t cases) {
  ASSERT_EQ(run.exit_code(), 0) << run.err();
  const Document result = run.json();
  EXPECT_GE(result.at("results").size(), cases);
  for (const Document& record : result.at("results")) {
    EXPECT_THAT(record.at("details").at("path").get<std::string>(),
                testing::StartsWith("CPU only: "));
    EXPECT_GT(record.at("metrics").at("latency_p99").at("median"), 0);
  }
  EXPECT_TRUE(run.left_nothing());
}

TEST(HostPaths, RunInOneProcess) {
  Program run(
      "run transfer pinned-copy peer-copy contended-copy allreduce --device cpu --iterations 2 "
      "--json -");
  expect_verified_on_the_cpu(run, 10);
}

TEST(HostPaths, ACopyOrAProbeThatMovesNothingIsWrong) {
  for (const std::string words : {"pinned-copy direction=read", "pinned-copy direction=write",
                                  "transfer direction=both", "allreduce"}) {
    for (const bool only_when_timed : {false, true}) {
      FaultyDevice device;
      // Late enough that only the check of every sample can see it.
      device.on_launch = [&](const auto& launch, View output) {
        const bool is_bulk = output.bytes() > 4096;
        if (only_when_timed ? !is_bulk || device.samples() < 4 : is_bulk) launch();
      };
      EXPECT_EQ(measure_on(device, words + " iterations=6").outcome, Outcome::wrong)
          << words << only_when_timed;
    }
  }
}

TEST(HostPaths, CountWhatTheySay) {
  FaultyDevice device;
  device.clock = [] { return Seconds(1e-9); };
  const auto rate = [&](const std::string& words, const char* metric = "rate") {
    return measure_on(device, words + " size=1000 passes=3").metrics.at(metric).summary.median;
  };
  // 62 words of 16 bytes, three times.
  EXPECT_DOUBLE_EQ(rate("pinned-copy"), 2976);
  EXPECT_DOUBLE_EQ(rate("transfer direction=both"), 5952);
  EXPECT_DOUBLE_EQ(rate("allreduce", "algorithm"), 2976);
}

TEST(Ranks, TwoRunEveryRemoteCaseAndOnlyTheFirstReports) {
  Program run("run remote-copy remote-pinned-copy allreduce --device cpu --iterations 2 --json -",
              mpirun(2));
  expect_verified_on_the_cpu(run, 5);
  EXPECT_THAT(run.err(), HasSubstr("both ranks are on one host"));
  EXPECT_EQ(std::ranges::count_if(run.journal(),
                                  [](const Document& line) { return line.at("type") == "plan"; }),
            1);
}

TEST(Ranks, AFailedCaseLeavesThemTogetherForTheNext) {
  for (const std::string fault : {"wrong", "slow"}) {
    Program run("run remote-copy allreduce --device cpu --iterations 10 --json - --inject " + fault,
                mpirun(2));
    EXPECT_THAT(outcomes_of(run.json()), AllOf(SizeIs(3), Each(fault))) << run.err();
    EXPECT_EQ(run.exit_code(), 1);
  }
}

TEST(Ranks, ThreeCanSumButNotCopy) {
  EXPECT_EQ(Program("run allreduce --device cpu --iterations 1", mpirun(3)).exit_code(), 0);
  Program run("run remote-copy --device cpu", mpirun(3));
  EXPECT_EQ(run.exit_code(), 3);
  EXPECT_THAT(run.err(), HasSubstr("needs two ranks and has 3"));
}

TEST(Ranks, ThoseThatDidNotConnectAreNoPassAndNoFault) {
  // As under a launcher whose way of starting ranks this MPI does not know.
  Program apart("run remote-copy --device cpu", "env PMI_RANK=0 PMI_SIZE=2");
  EXPECT_EQ(apart.exit_code(), 3);
  EXPECT_THAT(apart.err(), HasSubstr("started 2 ranks and 1 connected"));
  Program late(
      "run remote-copy --device cpu --timeout 2s",
      mpirun(2) + R"( sh -c '[ $OMPI_COMM_WORLD_RANK = 0 ] || exec sleep 60; exec "$0" "$@"')");
  EXPECT_EQ(late.exit_code(), 3);
  EXPECT_THAT(late.err(), ContainsRegex("not_run: [^\n]* waiting for the other ranks"));
}

TEST(Ranks, OneThatDiesOrStallsEndsTheRunWithAMessage) {
  for (const auto& [signal, message] : {std::pair{SIGKILL, "rank 1 on [^ ]* was killed by SIGKILL"},
                                        {SIGSTOP, "hung: [^\n]*was silent"}}) {
    Program run("run remote-copy --device cpu --duration 1m --timeout 2s --verbose", mpirun(2));
    run.await("sample 2");
    kill(run.child("__rank", ""), signal);
    EXPECT_NE(run.exit_code(), 0);
    EXPECT_THAT(run.err(), ContainsRegex(message));
    EXPECT_TRUE(run.left_nothing());
  }
}

}  // namespace
}  // namespace hotsoak::test
