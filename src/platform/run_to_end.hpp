#pragma once

#include <functional>

#include "platform/process.hpp"

namespace hotsoak {

struct EndedProgram {
  ExitStatus status;
  /// The program's standard output and standard error.
  std::string said;

  [[nodiscard]] bool succeeded() const { return status.signal == 0 && status.code == 0; }
};

/// Runs another program, with no deadline. `while_waiting` is called a few times a second.
EndedProgram run_to_end(const std::filesystem::path& program, std::vector<std::string> arguments,
                        const std::function<void()>& while_waiting = {});

}  // namespace hotsoak
