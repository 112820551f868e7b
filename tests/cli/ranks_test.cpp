// The host's own versions of the ways to move data, with real threads and real MPI.

#include <gmock/gmock.h>

#include <atomic>
#include <csignal>
#include <mutex>
#include <set>

#include "cli/cluster.hpp"
#include "support/faulty_device.hpp"
#include "workloads/links/pairs.hpp"

namespace hotsoak::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::Each;
using testing::HasSubstr;
using testing::SizeIs;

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

/// With a bit flipped after the `pass`th copy of the `timing`th timed stretch, both from 1.
Record with_flip(const std::string& words, std::size_t timing, std::size_t pass) {
  FaultyDevice device;
  std::atomic<std::size_t> passes = 0;
  device.on_launch = [&](const auto& launch, View output) {
    launch();
    if (device.timing() && device.samples() == timing && ++passes == pass)
      *output.address ^= std::byte{1};
  };
  return measure_on(device, words);
}

TEST(HostPaths, SeeAFaultInEveryPass) {
  for (const std::string workload : {"transfer direction=write", "allreduce"}) {
    // The two before it are verified and warm up.
    constexpr std::size_t first_sample = 3;
    std::size_t seen = 0;
    for (const std::size_t pass : {1U, 2U, 3U})
      seen +=
          with_flip(workload + " passes=3", first_sample, pass).outcome == Outcome::wrong ? 1U : 0U;
    const Record clean = with_flip(workload + " passes=3 iterations=1", 0, 0);
    EXPECT_EQ(seen, 3U);
    EXPECT_EQ(clean.check.launches_checked, seen);
    EXPECT_EQ(clean.check.launches_run, 3U);
    EXPECT_THAT(clean.check.method, HasSubstr("every pass"));
  }
}

TEST(HostPaths, CountAsCheckedOnlyThePassesThatMemoryHasRoomFor) {
  Program run("run transfer --direction write --size 16MiB --passes 100 --iterations 1 --json -");
  // A quarter of the 400 MB that are free.
  EXPECT_EQ(run.json().at("results").at(0).at("check").at("launches_checked"), 6);
  EXPECT_EQ(run.json().at("results").at(0).at("check").at("launches_run"), 100);
}

/// `host` and `peer` are how long each path takes alone, in seconds.
void expect_contended_passes(double host, double peer, std::size_t run, std::size_t checked) {
  SCOPED_TRACE(testing::Message() << host << " s and " << peer << " s");
  FaultyDevice device;
  device.time_lanes(Seconds(host), Seconds(peer));
  std::mutex guard;
  std::map<std::size_t, std::vector<std::byte*>> destinations_in;
  device.on_launch = [&](const auto& launch, View output) {
    launch();
    const std::scoped_lock lock(guard);
    if (device.timing() && output.bytes() > 4096)
      destinations_in[device.samples()].push_back(output.address);
  };
  const Record record = measure_on(device, "contended-copy passes=4 iterations=2");
  ASSERT_EQ(name_of(record.outcome), "passed") << record.reason;
  const std::vector<std::byte*>& last_sample = destinations_in.rbegin()->second;
  EXPECT_EQ(last_sample.size(), run);
  EXPECT_EQ(std::set(last_sample.begin(), last_sample.end()).size(), checked);
  EXPECT_EQ(record.check.launches_run, 2 * run);
  EXPECT_EQ(record.check.launches_checked, 2 * checked);
}

TEST(HostPaths, AContendedCopyChecksEveryPassOfBothPaths) {
  expect_contended_passes(1, 1, 8, 8);
  expect_contended_passes(3, 1, 16, 16);
  expect_contended_passes(1, 7, 16, 16);
  expect_contended_passes(16, 1, 17, 17);
}

TEST(HostPaths, AContendedCopyDoesNotCountAnOverwrittenPassAsChecked) {
  expect_contended_passes(40, 1, 41, 17);
  expect_contended_passes(1, 40, 41, 17);
}

TEST(HostPaths, EachTimingOfAPathAloneIsChecked) {
  // Two probes, and then the first path's seven timings.
  for (const std::size_t timing : {3U, 6U})
    EXPECT_EQ(with_flip("contended-copy passes=2", timing, 2).outcome, Outcome::wrong) << timing;
}

TEST(Pairs, MeetOnceEachAndNoRankIsInTwoOfARound) {
  for (const std::string_view pattern : {"all", "ring"}) {
    for (std::size_t ranks = 2; ranks <= 33; ++ranks) {
      std::multiset<links::RankPair> wanted;
      for (std::size_t far = 0; far < ranks; ++far) {
        for (std::size_t near = 0; near < far; ++near) {
          if (pattern == "all" || far - near == 1 || far - near == ranks - 1)
            wanted.insert({near, far});
        }
      }
      std::multiset<links::RankPair> met;
      for (std::size_t round = 0; round < links::count_rounds(pattern, ranks); ++round) {
        std::set<std::size_t> busy;
        for (const links::RankPair pair : links::pairs_of_round(pattern, ranks, round)) {
          EXPECT_TRUE(busy.insert(pair.near).second && busy.insert(pair.far).second);
          met.insert(pair);
        }
      }
      EXPECT_EQ(met, wanted) << pattern << ranks;
      EXPECT_EQ(links::count_pairs(pattern, ranks), wanted.size());
      EXPECT_LE(links::count_rounds(pattern, ranks), pattern == "all" ? ranks : 3);
    }
  }
}

TEST(Pairs, FourRanksMeasureTwoPairsAtATimeAndThenSum) {
  Program run("run remote-copy allreduce --pairs all --device cpu --iterations 2 --json -",
              mpirun(4));
  expect_verified_on_the_cpu(run, 13);
  std::string order;
  const Document result = run.json();
  for (const Document& record : std::span(&result.at("results").at(0), 6)) {
    for (const char* key : {"round", "near_rank", "far_rank"})
      order += record.at("details").at(key).dump();
    order += ' ';
  }
  EXPECT_EQ(order, "103 112 202 213 301 323 ");
}

TEST(Pairs, FaultsAreCaughtInPairsThatRankZeroIsNotIn) {
  for (const std::string fault : {"wrong", "slow"}) {
    Program run(
        "run remote-copy --pairs ring --direction write --device cpu --iterations 10 --json - "
        "--inject " +
            fault,
        mpirun(3));
    EXPECT_THAT(outcomes_of(run.json()), AllOf(SizeIs(3), Each(fault))) << run.err();
  }
}

TEST(Pairs, ARankThatStallsIsNamedAndTheRestAreNotRun) {
  Program run(
      "run remote-copy --pairs ring --direction write --device cpu --timeout 5s --inject hang "
      "--json -",
      mpirun(3));
  EXPECT_THAT(outcomes_of(run.json()), testing::ElementsAre("hung", "not_run", "not_run"))
      << run.err();
  EXPECT_THAT(run.err(), ContainsRegex("rank 1 on [^ ]* was silent"));
  EXPECT_TRUE(run.left_nothing());
}

TEST(Pairs, WhatCannotBeIsRefusedWithTheReason) {
  EXPECT_THAT(Program("run remote-copy --pairs all").err(), HasSubstr("needs two ranks and has 1"));
  Program named("run remote-copy --pairs all --dst-gpu 1");
  EXPECT_EQ(named.exit_code(), 2);
  EXPECT_THAT(named.err(), HasSubstr("--dst-gpu is for two ranks"));
  Program vast("run remote-copy --pairs all", "env PMI_RANK=0 PMI_SIZE=1000");
  EXPECT_EQ(vast.exit_code(), 2);
  EXPECT_THAT(vast.err(), HasSubstr("use --pairs ring"));
}

TEST(Ranks, AFileThatTheyMayShareSaysWhoseResultsItHolds) {
  const std::string second = "env PMI_RANK=1 PMI_SIZE=2 HOTSOAK_NODE=b";
  Program run("run fill --iterations 1 --json all.json --csv {host}.csv", second);
  EXPECT_THAT(run.out(), HasSubstr("--json all.json holds the results of one rank of 2"));
  EXPECT_THAT(run.out(), testing::Not(HasSubstr("--csv")));
  EXPECT_THAT(run.folder().read("b.csv"), HasSubstr(",b,cpu,"));
}

TEST(Ranks, ANodeNameThatMpirunMayHaveCopiedIsNotBelieved) {
  const auto host_under = [](const std::string& task) {
    return Program("run fill --dry-run --json -",
                   "env OMPI_COMM_WORLD_RANK=0 SLURMD_NODENAME=first SLURM_TASK_PID=" + task)
        .json()
        .at("host");
  };
  EXPECT_EQ(host_under("$$"), "first");
  EXPECT_NE(host_under("999999999"), "first");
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
  // On shared cores, a few samples of some microseconds can be too uneven to prove anything slow.
  for (const std::string fault : {"wrong", "slow"}) {
    Program run("run remote-copy allreduce --device cpu --iterations 99 --json - --inject " + fault,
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
    Program run("run remote-copy --device cpu --duration 1m --timeout 6s --verbose", mpirun(2));
    run.await("sample 2");
    kill(run.child("__rank", ""), signal);
    EXPECT_NE(run.exit_code(), 0);
    EXPECT_THAT(run.err(), ContainsRegex(message));
    EXPECT_TRUE(run.left_nothing());
  }
}

}  // namespace
}  // namespace hotsoak::test
