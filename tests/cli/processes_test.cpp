// Kills, stops and signals the real processes in the middle of a run.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>
#include <set>
#include <thread>

#include <sys/stat.h>
#include "platform/system_files.hpp"
#include "support/cases.hpp"
#include "support/program.hpp"

namespace hotsoak::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// A short case, a long one that has started sampling, and another short one.
class MidRun : public Program {
 public:
  explicit MidRun(const std::string& duration = "60s", const std::string& options = "",
                  const std::string& prefix = "")
      : Program("run --config suite.yaml --json out.json --csv out.csv --verbose " + options,
                prefix, [&](const ScratchFolder& scratch) {
                  scratch.write(
                      "suite.yaml",
                      "settings: {iterations: 1}\ncases: [fill, {workload: gemm, duration: " +
                          duration + "}, fft]");
                }) {
    await("gemm fp32 1x96x96x96: sample 2,");
  }

  Document saved() {
    exit_code();
    return Document::parse(folder().read("out.json"));
  }

  void expect(int code, const std::vector<std::string>& outcomes) {
    EXPECT_EQ(exit_code(), code);
    EXPECT_EQ(outcomes_of(saved()), outcomes);
    EXPECT_EQ(journal().at(2).at("outcome"), "passed");
    EXPECT_THAT(folder().read("out.csv"), HasSubstr(",passed,GB/s,"));
    EXPECT_TRUE(left_nothing());
  }

  std::string reason() { return saved().at("results").at(1).at("reason"); }
};

TEST(Worker, KilledIsCrashedAndTheRestStillRun) {
  MidRun run;
  kill(run.worker(), SIGKILL);
  run.expect(1, {"passed", "crashed", "passed"});
  EXPECT_EQ(run.reason(), "the worker for cpu was killed by SIGKILL while sampling");
}

TEST(Worker, KilledForMemoryIsNotTheNodesFault) {
  MidRun run;
  run.folder().write("root/proc/vmstat", "oom_kill 1\n");
  kill(run.worker(), SIGKILL);
  run.expect(3, {"passed", "not_run", "passed"});
  EXPECT_THAT(run.reason(), HasSubstr("lack of memory"));
}

TEST(Worker, TerminatedIsNotTheNodesFault) {
  MidRun run;
  kill(run.worker(), SIGTERM);
  run.expect(3, {"passed", "not_run", "passed"});
}

TEST(Worker, StoppedIsHung) {
  MidRun run("60s", "--timeout 2s");
  kill(run.worker(), SIGSTOP);
  run.expect(1, {"passed", "hung", "passed"});
  EXPECT_THAT(run.reason(),
              testing::MatchesRegex("the worker for cpu was silent for .* while sampling"));
}

/// The CPUs that each of the worker's computing threads may use.
std::multiset<std::string> bindings_in(const MidRun& run) {
  const SystemFiles files("/");
  std::multiset<std::string> bound;
  for (const auto& thread : files.list(fmt::format("/proc/{}/task", run.worker()))) {
    if (files.text(thread / "comm") != "suspensions")
      bound.insert(*files.field(thread / "status", "Cpus_allowed_list"));
  }
  return bound;
}

TEST(Worker, HasAThreadPinnedToEachCoreWhateverTheShellSays) {
  const MidRun run("60s", "", "env OMP_NUM_THREADS=1 OMP_THREAD_LIMIT=1 OMP_PROC_BIND=master");
  std::multiset<std::string> cores;
  for (const int cpu : small_cpu().cpus) cores.insert(std::to_string(cpu));
  EXPECT_EQ(bindings_in(run), cores);
}

TEST(Worker, KeepsToTheCpusThatItsLauncherGranted) {
  const std::string last = std::to_string(small_cpu().cpus.back());
  EXPECT_THAT(bindings_in(MidRun("60s", "", "taskset -c " + last)), ElementsAre(last));
}

TEST(Supervisor, SavesAndExitsWithTheSignal) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGUSR1}) {
    // A terminal and a scheduler signal the whole group; `kill` signals one process.
    for (const int sign : {1, -1}) {
      MidRun run;
      kill(sign * run.pid(), signal);
      run.expect(128 + signal, {"passed", "not_run", "not_run"});
      EXPECT_THAT(run.out(), HasSubstr("INCONCLUSIVE"));
    }
  }
}

TEST(Supervisor, KilledTakesItsWorkerAlongAndLeavesNoPass) {
  MidRun run;
  kill(run.worker(), SIGSTOP);
  kill(run.pid(), SIGKILL);
  run.expect(-SIGKILL, {"passed", "not_run", "not_run"});
  EXPECT_EQ(run.saved().at("verdict"), "inconclusive");
  EXPECT_EQ(run.saved().at("finished"), false);
}

TEST(Supervisor, ASuspendedRunIsNotHung) {
  MidRun run("1s", "--timeout 2s");
  kill(-run.pid(), SIGSTOP);
  std::this_thread::sleep_for(Seconds(4));
  kill(-run.pid(), SIGCONT);
  run.expect(0, {"passed", "passed", "passed"});
}

TEST(Supervisor, OutlivesAHangUpUnderNohup) {
  MidRun run("1s", "", "nohup");
  kill(-run.pid(), SIGHUP);
  run.expect(0, {"passed", "passed", "passed"});
}

TEST(Supervisor, ALongCaseLeavesItsPartialFigure) {
  Program run("run gemm --duration 1h --json out.json");
  run.await("GFLOP/s at 10s");
  kill(run.pid(), SIGKILL);
  run.exit_code();
  const Document partial = run.journal().back();
  EXPECT_EQ(partial.at("type"), "partial");
  EXPECT_GT(partial.at("metrics").at("rate").at("median"), 0);
  EXPECT_THAT(outcomes_of(Document::parse(run.folder().read("out.json"))), ElementsAre("not_run"));
}

TEST(Supervisor, AnAdapterThatBlocksItsCountersHidesNoLogAndGivesNoPass) {
  const std::string counter = "root/sys/class/infiniband/mlx5_0/ports/1/counters/symbol_error";
  Program run("run gemm --duration 2s --timeout 4s --verbose --json -", "",
              [&](const ScratchFolder& folder) {
                folder.write(counter, "0");
                folder.write("root/dev/kmsg", "");
              });
  run.await("sample 1,");
  const std::filesystem::path pipe = run.folder().path() / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), S_IRWXU), 0);
  std::filesystem::rename(pipe, run.folder().path() / counter);
  run.folder().write("root/dev/kmsg",
                     "3,1,9,-;mlx5_core 0000:41:00.0: device's health compromised\n");
  EXPECT_THAT(run.json().at("findings").dump(),
              testing::AllOf(HasSubstr("adapter.failed"), HasSubstr("sensors.blind")));
}

}  // namespace
}  // namespace hotsoak::test
