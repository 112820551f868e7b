#pragma once

#include <gmock/gmock.h>

#include <mutex>
#include <thread>

#include "platform/descriptor.hpp"
#include "support/program.hpp"

namespace hotsoak::test {

using Preparation = std::function<void(const ScratchFolder&)>;

Preparation with_file(const std::string& name, const std::string& content);
/// Gives the machine that a Program sees this much memory.
Preparation with_memory(int gigabytes);

std::vector<std::string> lines_of(const std::string& text);
std::size_t occurrences(const std::string& text, const std::string& part);

/// The one file in a Program's folder whose name starts so; throws if there is not exactly one.
std::string name_starting(const Program& run, const std::string& start);
std::string file_starting(const Program& run, const std::string& start);

/// The `cases` of its journal's Plan, once it has ended.
Document planned_cases(Program& run);

/// With times, names of this machine and measured figures replaced. A figure keeps a `d` for each
/// of up to four decimals.
std::string masked(std::string text);
/// A line for each key, in its order, with the kind of its value.
std::string structure_of(const std::string& json);

/// Parts of what `gpubench` prints: the JSON, and the table, masked and with `|` between its cells.
Document json_after_tables(const std::string& output);
std::string table_in(const std::string& output);

/// Compares with the file in tests/compat/golden/, which HOTSOAK_UPDATE_GOLDEN=1 rewrites.
void expect_golden(const std::string& name, const std::string& text);

/// A syslog daemon and a kernel log of the test's own, for the `/dev` that a Program sees.
class OwnLogs {
 public:
  OwnLogs();

  [[nodiscard]] Preparation in_place(bool with_kernel_log = true) const;
  /// All that has been sent so far.
  std::vector<std::string> messages();

 private:
  void drain();

  ScratchFolder folder_;
  Descriptor socket_;
  std::mutex guard_;
  std::vector<std::string> messages_;
  std::jthread reader_;
};

}  // namespace hotsoak::test
