#pragma once

#include <sys/types.h>

#include <nlohmann/json.hpp>

#include "support/scratch.hpp"

namespace hotsoak::test {

using Document = nlohmann::json;

/// The real executable, run in a scratch folder and a session of its own.
class Program {
 public:
  /// `arguments` and `prefix` are shell text: the command is `PREFIX hotsoak ARGUMENTS`. `set_up`
  /// makes any files first. The machine's own GPUs, if it has any, are out of its sight.
  explicit Program(const std::string& arguments, const std::string& prefix = "",
                   const std::function<void(const ScratchFolder&)>& set_up = {});
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  Program(Program&&) = delete;
  Program& operator=(Program&&) = delete;
  ~Program();

  /// Waits. A death by signal gives minus its number.
  int exit_code();
  /// These wait too.
  std::string out();
  std::string err();
  Document json();

  [[nodiscard]] const ScratchFolder& folder() const { return folder_; }
  /// The lines so far.
  [[nodiscard]] std::vector<Document> journal() const;
  /// Returns once standard error holds `text`; throws if it never does.
  void await(const std::string& text) const;

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] pid_t worker(const std::string& device = "cpu") const;
  /// A process of its session whose command has these two words in a row.
  [[nodiscard]] pid_t child(const std::string& role, const std::string& argument) const;
  /// Whether every process of the session is gone, or soon is.
  [[nodiscard]] bool left_nothing() const;

 private:
  [[nodiscard]] std::vector<pid_t> processes() const;

  ScratchFolder folder_;
  pid_t pid_ = 0;
  std::optional<int> exit_code_;
};

/// The `outcome` of each of a JSON result's cases.
std::vector<std::string> outcomes_of(const Document& result);

}  // namespace hotsoak::test
