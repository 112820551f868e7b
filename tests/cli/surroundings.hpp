#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "platform/process.hpp"
#include "support/program.hpp"

/// Real disks, limits and namespaces of a test's own, and a run to put in them.
namespace hotsoak::test {

/// Whether the shell command exits 0. What it prints is dropped.
bool succeeds(const std::string& command);

std::string in_quotes(const std::filesystem::path& path);

/// Of the files at any depth, sorted.
std::vector<std::string> files_under(const std::filesystem::path& folder);

/// Whether a process may mount file systems that only it sees.
bool can_mount();

/// A Program's prefix that runs `command` in a new mount namespace first.
std::string after_mounting(const std::string& command);

/// `--cpu-list` with one core, so that a busy machine does not hold up a team of threads.
std::string one_core();

/// A tmpfs that goes with the object. Needs `can_mount`.
class SmallDisk {
 public:
  explicit SmallDisk(Bytes size);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  void fill() const;
  void free() const;

 private:
  ScratchFolder mount_point_;
  ChildProcess holder_;
  std::filesystem::path path_;
};

/// A new group below this process's own, of version 1 if the machine has the controller there.
class ControlGroup {
 public:
  /// With no controller, of version 2.
  explicit ControlGroup(const std::string& controller);
  ControlGroup(const ControlGroup&) = delete;
  ControlGroup& operator=(const ControlGroup&) = delete;
  ControlGroup(ControlGroup&&) = delete;
  ControlGroup& operator=(ControlGroup&&) = delete;
  ~ControlGroup();

  /// False if the group could not be made, has no such file, or refuses the value.
  bool set(const std::string& file, const std::string& value) const;  // NOLINT(*-nodiscard)
  [[nodiscard]] std::string parents(const std::string& file) const;
  /// Runs the command that follows it in the group.
  [[nodiscard]] std::string prefix() const;

 private:
  std::filesystem::path path_;
};

/// `check` of a short case and then `cases`, the first of which has started sampling. It sees its
/// real control groups, and has `tmp` for a temporary folder.
class Underway : public Program {
 public:
  explicit Underway(const std::string& cases, const std::string& options = "--json out.json",
                    const std::string& prefix = "");

  /// Does that with the run stopped, so that it cannot end first.
  void meanwhile(const std::function<void()>& action) const;
  /// Waits. From `out.json`.
  Document saved();
};

/// The `outcome` of each whole record of a journal.
std::vector<std::string> outcomes_in_journal(const std::filesystem::path& file);

std::string text_of(const std::filesystem::path& file);

}  // namespace hotsoak::test
