#include <fcntl.h>
#include <gmock/gmock.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>

#include "base/errors.hpp"
#include "platform/files.hpp"
#include "support/scratch.hpp"

namespace hotsoak::test {
namespace {

/// Makes this process's calls to open a file with no name fail, as they do on NFS.
bool forbid_unnamed_files() {
  std::array<sock_filter, 6> rules{{
      {BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
      {BPF_JMP | BPF_JEQ | BPF_K, 0, 3, SYS_openat},
      {BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, args[2])},
      {BPF_JMP | BPF_JSET | BPF_K, 0, 1, O_TMPFILE & ~O_DIRECTORY},
      {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | EOPNOTSUPP},
      {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW},
  }};
  const sock_fprog program{.len = rules.size(), .filter = rules.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

/// The parameter says whether the file system can make a file with no name.
class ReplaceFile : public testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    folder.write("file", "old");
    if (wait_for(start([] {})) != 0) GTEST_SKIP() << "needs seccomp";
  }

  /// Runs `work` in a process group of its own. Its exit code is 2 after an InputError.
  static pid_t start(const std::function<void()>& work) {
    const pid_t child = fork();
    setpgid(child, 0);
    if (child != 0) return child;
    if (!GetParam() && !forbid_unnamed_files()) _exit(1);
    try {
      work();
    } catch (const InputError&) {
      _exit(2);
    }
    _exit(0);
  }

  static int wait_for(pid_t child) {
    int status = 0;
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  [[nodiscard]] std::ptrdiff_t count_files() const {
    return std::distance(std::filesystem::directory_iterator(folder.path()), {});
  }

  ScratchFolder folder;
  std::filesystem::path file = folder.path() / "file";
};

TEST_P(ReplaceFile, KeepsThePermissionsAndLeavesNoDraft) {
  const auto permissions = static_cast<std::filesystem::perms>(0640);
  std::filesystem::permissions(file, permissions);
  EXPECT_EQ(wait_for(start([&] { replace_file(file, "new"); })), 0);
  EXPECT_EQ(folder.read("file"), "new");
  EXPECT_EQ(std::filesystem::status(file).permissions(), permissions);
  EXPECT_EQ(count_files(), 1);
}

TEST_P(ReplaceFile, AFailedWriteKeepsTheOldContent) {
  const auto write_too_much = [&] {
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit limit{.rlim_cur = 4, .rlim_max = 4};
    setrlimit(RLIMIT_FSIZE, &limit);
    replace_file(file, "far too long");
  };
  EXPECT_EQ(wait_for(start(write_too_much)), 2);
  EXPECT_EQ(folder.read("file"), "old");
  EXPECT_EQ(count_files(), 1);
}

TEST_P(ReplaceFile, AKillLeavesWholeContentAndNoDraft) {
  const std::string text(100'000, 'n');
  for (int kills = 0; kills < 30; ++kills) {
    // The pipe closes when the writer and all that it started have ended.
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    const pid_t writer = start([&] {
      for (;;) replace_file(file, text);
    });
    close(ends[1]);
    std::this_thread::sleep_for(std::chrono::microseconds(1000 + 170 * kills));
    kill(-writer, SIGKILL);
    wait_for(writer);
    char none = 0;
    EXPECT_EQ(read(ends[0], &none, 1), 0);
    close(ends[0]);
    ASSERT_EQ(count_files(), 1);
    ASSERT_TRUE(folder.read("file") == "old" || folder.read("file") == text);
  }
}

INSTANTIATE_TEST_SUITE_P(FileSystems, ReplaceFile, testing::Bool(),
                         [](const auto& given) { return given.param ? "Local" : "LikeNfs"; });

}  // namespace
}  // namespace hotsoak::test
