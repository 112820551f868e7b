// Full disks, lost folders, limits and pauses. Nothing finished may be lost, nothing may be left
// behind, and a healthy node may not fail.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>
#include <random>
#include <thread>

#include "base/text.hpp"
#include "cli/surroundings.hpp"
#include "compat/other_tools_support.hpp"
#include "platform/system_files.hpp"
#include "support/cases.hpp"

namespace hotsoak::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::AnyOf;
using testing::ContainsRegex;
using testing::Each;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

const std::string a_second = "{workload: gemm, duration: 1s}";
const std::string a_minute = "{workload: gemm, duration: 1m}";
/// Their records overflow what is left of a journal's last page.
const std::string eight_more = ", {workload: gemm, m: [1, 2, 3, 4, 5, 6, 7, 8]}";
const std::string tiny_hammer = "torch-hammer" + one_core() +
                                "--warmup 0 --batched-gemm --batch-count-gemm 1 --m 8 --n 8 --k 8 "
                                "--inner-loop-b 1 --heat-equation --heat-grid-size 20 ";

auto all_passed(std::size_t cases) { return AllOf(SizeIs(cases), Each("passed")); }

fs::path journal_in(const fs::path& folder) {
  for (const std::string& name : files_under(folder)) {
    if (name.ends_with(".jsonl")) return folder / name;
  }
  return {};
}

void expect_no_litter(const Program& run) {
  EXPECT_TRUE(run.left_nothing());
  EXPECT_THAT(files_under(run.folder().path()), Each(Not(EndsWith(".tmp"))));
}

class FullDisk : public testing::Test {
 protected:
  void SetUp() override {
    if (!can_mount()) GTEST_SKIP() << "needs a mount namespace of its own";
    disk.emplace(mebibytes(20));
    place = in_quotes(disk->path());
  }

  [[nodiscard]] std::string all_outputs() const {
    return fmt::format("--results-dir {0} --json {0}/out.json --csv {0}/out.csv", place);
  }
  [[nodiscard]] Document saved() const {
    return Document::parse(text_of(disk->path() / "out.json"));
  }

  std::optional<SmallDisk> disk;
  std::string place;
};

TEST_F(FullDisk, IsFoundBeforeAnyWork) {
  disk->fill();
  for (const std::string& command :
       {"check --results-dir " + place, "run fill --csv " + place + "/out.csv",
        tiny_hammer + "--json-output " + place + "/out.json"}) {
    Program run(command);
    EXPECT_EQ(run.exit_code(), 2) << command;
    EXPECT_THAT(run.err(), AllOf(HasSubstr("free some space"), Not(HasSubstr("verified"))));
    EXPECT_THAT(files_under(disk->path()), IsEmpty());
  }
}

TEST_F(FullDisk, ToTheEndLeavesTheWholeJournalElsewhere) {
  Underway run(a_second + eight_more, all_outputs() + " >" + place + "/summary");
  run.meanwhile([&] { disk->fill(); });
  EXPECT_EQ(run.exit_code(), 2);
  EXPECT_THAT(run.err(), AllOf(HasSubstr("hotsoak: cannot write to standard output"),
                               ContainsRegex("hotsoak: [^\n]*; the whole journal is tmp/")));
  const fs::path spare = journal_in(run.folder().path() / "tmp");
  EXPECT_THAT(outcomes_in_journal(spare), all_passed(10));
  EXPECT_EQ(Program("report " + in_quotes(spare)).exit_code(), 0);
  // What stayed behind is readable, and no pass.
  EXPECT_EQ(Program("report " + in_quotes(journal_in(disk->path()))).exit_code(), 3);
  EXPECT_EQ(saved().at("verdict"), "inconclusive");
  EXPECT_THAT(files_under(disk->path()), SizeIs(4));
}

TEST_F(FullDisk, ForAWhileCostsNothing) {
  Underway run(a_second + eight_more + ", {workload: fft, duration: 1s}", all_outputs());
  run.meanwhile([&] { disk->fill(); });
  run.await("the whole journal is");
  run.meanwhile([&] { disk->free(); });
  EXPECT_EQ(run.exit_code(), 0) << run.err();
  EXPECT_THAT(run.err(), ContainsRegex("warning: cannot write [^\n]*out.json: No space left"));
  EXPECT_THAT(outcomes_in_journal(journal_in(disk->path())), all_passed(11));
  EXPECT_THAT(outcomes_of(saved()), all_passed(11));
  EXPECT_EQ(saved().at("journal"), journal_in(disk->path()).string());
  EXPECT_TRUE(fs::is_empty(run.folder().path() / "tmp"));
}

TEST_F(FullDisk, UnderTheDiskWorkloadIsNoFaultOfTheDisk) {
  // Mounted where the run itself is, since the workload resolves its path.
  Underway run(
      a_second +
          ", {workload: disk, path: tmp, size: 1MiB, access: [fsync, write], buffered: true}",
      "--json out.json", after_mounting("mount -t tmpfs -o size=20m none tmp"));
  run.meanwhile([&] { succeeds(fmt::format("cat /dev/zero >/proc/{}/cwd/tmp/full", run.pid())); });
  EXPECT_EQ(run.exit_code(), 3);
  EXPECT_THAT(outcomes_of(run.saved()), ElementsAre("passed", "passed", "not_run", "not_run"));
  EXPECT_EQ(occurrences(run.err(), "No space left"), 2U) << run.err();
}

TEST_F(FullDisk, OfSharedMemoryIsNoFaultOfTheNode) {
  Program run("run fill --iterations 1",
              after_mounting("mount -t tmpfs -o size=4k none /dev/shm && echo >/dev/shm/other"));
  EXPECT_EQ(run.exit_code(), 3);
  EXPECT_THAT(run.err(), HasSubstr("/dev/shm is full"));
}

TEST(ResultsFolder, ThatIsReadOnlyIsFoundBeforeAnyWork) {
  if (!can_mount()) GTEST_SKIP() << "needs a mount namespace of its own";
  const auto closed = [](const ScratchFolder& scratch) {
    fs::create_directory(scratch.path() / "hotsoak-results");
    fs::permissions(scratch.path() / "hotsoak-results", fs::perms(0555));
  };
  // In a user namespace with no root, even root is an ordinary user.
  for (const std::string& prefix :
       {std::string("unshare -U"), after_mounting("mount -t tmpfs -o ro none hotsoak-results")}) {
    for (const char* command : {"check", "run fill --results-dir hotsoak-results/below"}) {
      Program run(command, prefix, closed);
      EXPECT_EQ(run.exit_code(), 2);
      EXPECT_THAT(lines_of(run.err()),
                  ElementsAre(ContainsRegex("(denied|Read-only).*--results-dir")));
    }
  }
}

TEST(ResultsFolder, IsMadeIfMissingAndAgainIfRemoved) {
  Underway run(a_second, "--results-dir new/results --json new/results/out.json");
  fs::remove_all(run.folder().path() / "new");
  EXPECT_EQ(run.exit_code(), 0) << run.err();
  EXPECT_THAT(outcomes_in_journal(journal_in(run.folder().path() / "new")), all_passed(2));
  EXPECT_THAT(outcomes_of(Document::parse(run.folder().read("new/results/out.json"))),
              all_passed(2));
}

class MemoryLimit : public testing::Test {
 protected:
  void SetUp() override {
    if (!group.set("memory.limit_in_bytes", "128M") && !group.set("memory.max", "128M"))
      GTEST_SKIP() << "needs a control group of its own for memory";
    group.set("memory.swappiness", "0");
    group.set("memory.swap.max", "0");
  }

  ControlGroup group{"memory"};
};

TEST_F(MemoryLimit, SizesAShareOfMemory) {
  Underway run("{workload: memory, pattern: copy, size: 60%, passes: 1, iterations: 2}",
               "--json out.json", group.prefix());
  EXPECT_EQ(run.exit_code(), 0) << run.err();
  EXPECT_EQ(run.saved().at("devices").at(0).at("memory_bytes"), mebibytes(128).count);
}

TEST_F(MemoryLimit, ThatANeighbourReachesKillsOnlyTheWorker) {
  Underway run("{workload: memory, pattern: triad, size: 16MiB, passes: 1, duration: 1m}, fft",
               "--json out.json", group.prefix());
  // The larger of the two, and an ordinary process.
  EXPECT_TRUE(succeeds("echo 0 >/proc/self/oom_score_adj; " + group.prefix() +
                       " dd if=/dev/zero of=/dev/null bs=88M count=1"));
  EXPECT_EQ(run.exit_code(), 3);
  EXPECT_THAT(outcomes_of(run.saved()), ElementsAre("passed", "not_run", "passed"));
  EXPECT_THAT(run.err(), HasSubstr("killed by SIGKILL for lack of memory while sampling"));
  expect_no_litter(run);
}

TEST(NoMemoryLeft, ASilentWorkerIsNotHung) {
  Underway run(a_minute, "--json out.json --timeout 2s");
  run.folder().write("root/proc/meminfo", "MemTotal: 500000 kB\nMemAvailable: 100 kB\n");
  kill(run.worker(), SIGSTOP);
  EXPECT_EQ(run.exit_code(), 3);
  EXPECT_THAT(run.err(), HasSubstr("with no memory left"));
}

/// Longer than the case.
constexpr Seconds long_pause{1.6};

void expect_pause_left_out(Underway& run) {
  EXPECT_EQ(run.exit_code(), 0) << run.err();
  const Document paused = run.saved().at("results").at(1);
  EXPECT_GE(paused.at("seconds"), 1);
  EXPECT_LT(paused.at("seconds"), long_pause.count());
}

TEST(Suspended, ByAFreezerLeavesThePauseOut) {
  const ControlGroup group("freezer");
  const auto freeze = [&](bool frozen) {
    return group.set("freezer.state", frozen ? "FROZEN" : "THAWED") ||
           group.set("cgroup.freeze", frozen ? "1" : "0");
  };
  if (!freeze(false)) GTEST_SKIP() << "needs a control group of its own to freeze";
  Underway run(a_second, "--json out.json", group.prefix());
  freeze(true);
  std::this_thread::sleep_for(long_pause);
  freeze(false);
  expect_pause_left_out(run);
}

TEST(Suspended, FromTheKeyboardLeavesThePauseOut) {
  // Only a group that a shell could continue is stopped by SIGTSTP.
  Underway run(a_second, "--json out.json", R"(bash -c 'set -m; "$@" & set +m; wait $!' bash)");
  const pid_t worker = run.worker();
  kill(-getpgid(worker), SIGTSTP);
  std::this_thread::sleep_for(long_pause);
  EXPECT_EQ(SystemFiles("/").field(fmt::format("/proc/{}/status", worker), "State"), "T (stopped)");
  kill(-getpgid(worker), SIGCONT);
  expect_pause_left_out(run);
}

TEST(Suspended, AloneAndThenEndedTheSupervisorKeepsWhatItsWorkerFinished) {
  // Long samples are few. The messages of many would fill the socket and hold the worker up.
  Underway run("{workload: gemm, duration: 1s, m: 1024, n: 1024, k: 1024}, fft");
  const std::string worker = fmt::format("/proc/{}/status", run.worker());
  kill(run.pid(), SIGSTOP);
  std::this_thread::sleep_for(long_pause);
  while (SystemFiles("/").field(worker, "State") == "R (running)")
    std::this_thread::sleep_for(Seconds(0.05));
  kill(run.pid(), SIGTERM);
  kill(run.pid(), SIGCONT);
  EXPECT_EQ(run.exit_code(), 128 + SIGTERM);
  EXPECT_THAT(outcomes_of(run.saved()), ElementsAre("passed", "passed", "not_run"));
}

TEST(OneCoreCpuset, GetsOneThreadAndRefusesMore) {
  const CpuList cpus = small_cpu().cpus;
  const ControlGroup group("cpuset");
  if (cpus.size() < 2 || !group.set("cpuset.cpus", std::to_string(cpus.back())))
    GTEST_SKIP() << "needs two cores, and a cpuset of its own";
  group.set("cpuset.mems", group.parents("cpuset.mems"));
  Program run("run gemm fft hash burn --iterations 1 --json -", group.prefix());
  EXPECT_THAT(outcomes_of(run.json()), all_passed(4));
  EXPECT_THAT(run.err(), HasSubstr(fmt::format("1 thread on CPUs {},", cpus.back())));
  EXPECT_EQ(Program(tiny_hammer, group.prefix()).exit_code(), 0);
  Program outside(fmt::format("run gemm --cpu-list {}", cpus.front()), group.prefix());
  EXPECT_EQ(outside.exit_code(), 2);
  EXPECT_THAT(outside.err(), HasSubstr(fmt::format("choose among {}", cpus.back())));
}

TEST(DecimalCommas, ChangeNoInputAndNoOutput) {
  const ScratchFolder locales;
  const std::string german = "env LC_ALL=de_DE LOCPATH=" + in_quotes(locales.path());
  if (!succeeds("localedef -i de_DE -f ISO-8859-1 " + in_quotes(locales.path() / "de_DE")))
    GTEST_SKIP() << "needs localedef and the sources of locales";
  ASSERT_TRUE(succeeds(german + " printf %.1f 1 | grep 1,0"));

  Program run(
      "run heat disk --path local --access randread,fsync --size 1.5MiB --sample-time 0.05s "
      "--delta-t 0.125 --iterations 1 --json out.json --csv out.csv" +
          one_core(),
      german);
  EXPECT_EQ(run.exit_code(), 0) << run.err();
  EXPECT_THAT(run.out() + run.err(), Not(ContainsRegex("[0-9],[0-9]")));
  const Document heat = Document::parse(run.folder().read("out.json")).at("results").at(0);
  EXPECT_EQ(heat.at("params").at("delta_t"), 0.125);
  const std::string median = format_figure(heat.at("metrics").at("rate").at("median"));
  for (const char* file : {"out.json", "out.csv"}) {
    EXPECT_THAT(Program("report " + in_quotes(run.folder().path() / file), german).out(),
                HasSubstr(median));
  }
  Program hammer(tiny_hammer + "--delta-t 0.125 --compact", german);
  EXPECT_EQ(hammer.exit_code(), 0) << hammer.err();
  for (const std::string& line : lines_of(hammer.out())) EXPECT_THAT(split(line, ','), SizeIs(14));
}

/// Three tiny cases, with a /dev/shm that is the folder `shm` if that can be had.
class RandomKills : public testing::Test {
 protected:
  enum class Victim : std::uint8_t { supervisor, group, worker };

  [[nodiscard]] std::unique_ptr<Program> start() const {
    return std::make_unique<Program>(
        "run fill gemm fft --iterations 1 --warmup 0 --json out.json --csv out.csv" + one_core(),
        has_own_shm ? after_mounting("mount --bind shm /dev/shm") : "",
        [](const ScratchFolder& scratch) { fs::create_directory(scratch.path() / "shm"); });
  }

  /// Returns whether the victim was there to be killed.
  static bool strike(Program& run, Victim victim) {
    if (victim != Victim::worker) {
      kill(victim == Victim::group ? -run.pid() : run.pid(), SIGKILL);
      return run.exit_code() == -SIGKILL;
    }
    try {
      return kill(run.worker(), SIGKILL) == 0;
    } catch (const std::runtime_error&) {
      return false;
    }
  }

  static void expect_results_kept(Program& run, Victim victim) {
    const std::size_t announced = occurrences(run.err(), ": verified, ");
    const std::string json = run.folder().read("out.json");
    const fs::path journal = journal_in(run.folder().path() / "hotsoak-results");
    const std::vector<std::string> journalled =
        journal.empty() ? std::vector<std::string>() : outcomes_in_journal(journal);
    const auto passed = static_cast<std::size_t>(std::ranges::count(journalled, "passed"));
    EXPECT_GE(passed, announced);
    if (json.empty()) {
      EXPECT_EQ(passed, 0U);
      return;
    }
    const Document saved = Document::parse(json);
    EXPECT_GE(std::ranges::count(outcomes_of(saved), "passed"), std::ptrdiff_t(announced));
    EXPECT_GE(occurrences(run.folder().read("out.csv"), ",passed,"), announced);
    if (victim == Victim::worker) {
      // It costs the case that it was in, which says so, and no other.
      EXPECT_THAT(journalled, AllOf(SizeIs(3), Each(AnyOf("passed", "crashed"))));
      EXPECT_GE(passed, 2U);
      EXPECT_EQ(run.exit_code(), passed == 3 ? 0 : 1);
    } else {
      EXPECT_TRUE(saved.at("verdict") == "inconclusive" || passed == 3) << json;
    }
  }

  bool has_own_shm = can_mount();
};

TEST_F(RandomKills, AHundredLoseNothingFinishedAndLeaveNothing) {
  const Stopwatch undisturbed;
  const std::unique_ptr<Program> whole = start();
  ASSERT_EQ(whole->exit_code(), 0) << whole->err();
  Seconds length = undisturbed.elapsed();
  EXPECT_THAT(files_under(whole->folder().path() / "shm"), IsEmpty());

  std::mt19937 random(1);  // NOLINT(cert-*,bugprone-random-generator-seed): to be repeatable
  for (int kills = 0; kills < 100 && !HasFailure();) {
    const auto victim = static_cast<Victim>(kills % 3);
    const double share = std::uniform_real_distribution()(random);
    SCOPED_TRACE(fmt::format("kill {}, after {:.3f} s", kills, (share * length).count()));
    const std::unique_ptr<Program> run = start();
    std::this_thread::sleep_for(share * length);
    const bool has_hit = strike(*run, victim);
    kills += has_hit ? 1 : 0;
    // So that the moments go on covering the whole run as the machine's load changes.
    length *= has_hit || share < 0.5 ? 1.02 : 0.85;
    run->exit_code();
    expect_no_litter(*run);
    EXPECT_THAT(files_under(run->folder().path() / "shm"), IsEmpty());
    expect_results_kept(*run, victim);
  }
}

}  // namespace
}  // namespace hotsoak::test
