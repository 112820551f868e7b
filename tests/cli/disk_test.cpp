#include <gmock/gmock.h>

#include <csignal>

#include "model/case_error.hpp"
#include "support/program.hpp"
#include "workloads/host/fio.hpp"

namespace hotsoak::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> names_in(const std::filesystem::path& folder) {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder))
    names.push_back(entry.path().filename());
  return names;
}

/// A folder on a disk, which the usual one for temporary files need not be.
class Disk : public testing::Test {
 protected:
  void SetUp() override { folder.write("precious", "kept"); }
  void TearDown() override {
    EXPECT_THAT(names_in(folder.path()), ElementsAre("precious"));
    EXPECT_EQ(folder.read("precious"), "kept");
  }

  [[nodiscard]] std::string disk(const std::string& options) const {
    return "run disk --json - --path '" + folder.path().string() + "' " + options;
  }

  /// With a fio that first runs `script`, in which $file is the scratch file and $* the options.
  [[nodiscard]] Document under_fio(const std::string& script, const std::string& options) const {
    return Program(disk(options + " --iterations 2"), "env HOTSOAK_FIO=./fio",
                   [&](const ScratchFolder& own) {
                     own.write("fio",
                               "#!/bin/sh\nfor word; do case $word in --filename=*) "
                               "file=${word#*=};; esac; done\n" +
                                   script + "\nexec '" + Fio::find().string() + "' \"$@\"\n");
                     permissions(own.path() / "fio", std::filesystem::perms::owner_all);
                   })
        .json()
        .at("results")
        .at(0);
  }

  ScratchFolder folder{"/var/tmp"};
};

TEST_F(Disk, GivesBandwidthOperationsAndLatencyForEachKindOfAccess) {
  Program run(disk("--jobs 2 --iterations 1"));
  ASSERT_THAT(outcomes_of(run.json()),
              ElementsAre("passed", "passed", "passed", "passed", "passed"))
      << run.err();
  const Document metrics = run.json().at("results").at(3).at("metrics");
  const auto median = [&](const char* name) { return metrics.at(name).at("median").get<double>(); };
  EXPECT_NEAR(median("rate") * 1e6 / median("iops"), 4096, 1e-6);
  EXPECT_GT(median("latency"), 0);
  EXPECT_LE(median("latency"), median("latency_p99"));
  EXPECT_LE(median("latency_p99"), median("latency_p99.9"));
}

TEST_F(Disk, DataThatChangesOnTheDiskIsWrong) {
  const std::string spoil = "printf x | dd of=$file bs=1 seek=5000 conv=notrunc,fsync status=none";
  EXPECT_EQ(
      under_fio("case $* in *time_based*) " + spoil + ";; esac", "--access read").at("outcome"),
      "wrong");
  EXPECT_EQ(
      under_fio("case $* in *verify_only*) " + spoil + ";; esac", "--access write").at("outcome"),
      "wrong");
}

TEST_F(Disk, AWriteThatIsLostIsWrongThoughTheOldDataIsSound) {
  // As releases do that cannot be told to compare seeds.
  const std::string ignore_seeds =
      R"(for word; do shift; case $word in *header_seed*) ;; *) set -- "$@" "$word";; esac; done; )";
  // Only the second sample is lost, so that the old data is the first one's.
  const std::string lose_second =
      "case $* in *verify_only*) [ ! -e old ] || dd if=old of=$file conv=notrunc,fsync bs=1M "
      "status=none; cat $file >old;; esac";
  for (const std::string access : {"write", "randwrite"}) {
    EXPECT_EQ(under_fio(ignore_seeds + lose_second, "--size 1MiB --access " + access).at("outcome"),
              "wrong");
  }
}

TEST_F(Disk, AnInjectedErrorIsInTheFileAndFoundThere) {
  const Document result = Program(disk("--size 2MiB --iterations 1 --inject wrong")).json();
  ASSERT_THAT(outcomes_of(result), ElementsAre("wrong", "wrong", "wrong", "wrong", "wrong"));
  for (const Document& record : result.at("results"))
    EXPECT_THAT(record.at("reason").dump(), HasSubstr("the disk returned different data"));
}

TEST(DiskError, ABadSectorOrAFailedDriveIsTheNodesFaultAndAFullDiskIsNot) {
  const auto outcome_of = [](int number) {
    try {
      disk_error(number, "");
    } catch (const CaseError& error) {
      return error.outcome();
    }
  };
  for (const int number : {EIO, ENODATA, EREMOTEIO})
    EXPECT_EQ(outcome_of(number), Outcome::unhealthy) << number;
  EXPECT_EQ(outcome_of(ENOSPC), Outcome::not_run);
}

TEST_F(Disk, AFioThatVerifiesNothingOrFailsIsNoPass) {
  EXPECT_THAT(under_fio(R"([ "$1" = --version ] || set -- "$@" --verify=0)", "--access read")
                  .at("reason")
                  .dump(),
              HasSubstr("missed an error"));
  EXPECT_EQ(under_fio(R"([ "$1" = --version ] || exit 1)", "--access read").at("outcome"),
            "not_run");
  EXPECT_THAT(outcomes_of(Program(disk("--access read"), "env HOTSOAK_FIO=absent").json()),
              ElementsAre("unsupported"));
}

TEST_F(Disk, AKillLeavesNoFileAndNoFio) {
  Program run(disk("--access randwrite --duration 1m --verbose"));
  run.await("sample 1");
  EXPECT_THAT(names_in(folder.path()), ElementsAre("precious"));
  kill(run.pid(), SIGKILL);
  EXPECT_TRUE(run.left_nothing());
}

TEST_F(Disk, RefusesAFileADeviceAndTooLittleSpaceBeforeAnyWork) {
  for (const auto& [options, message] :
       {std::pair<std::string, std::string>{
            "--path '" + (folder.path() / "precious").string() + "'", "is not a folder"},
        {"--path /dev/null", "is not a folder"},
        {"--size 4000TB", "too little for a file"},
        {"--block-size 1000", "multiple of 512"}}) {
    Program run(disk(options));
    EXPECT_EQ(run.exit_code(), 2) << options;
    EXPECT_THAT(run.err(), HasSubstr(message));
  }
}

TEST_F(Disk, ExplainsAFileSystemWithNoDirectIo) {
  Program run("run disk --access read --size 1MiB --path /dev/shm");
  EXPECT_EQ(run.exit_code(), 3);
  EXPECT_THAT(run.err(), HasSubstr("add --buffered"));
}

}  // namespace
}  // namespace hotsoak::test
