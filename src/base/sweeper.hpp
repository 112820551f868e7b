#pragma once

#include <sys/types.h>

#include <filesystem>
#include <vector>

namespace hotsoak {

/// Removes some files when it is destroyed, or when this process dies first, even of SIGKILL. Make
/// it before the files. It holds a waiting process, so keep it briefly.
class Sweeper {
 public:
  explicit Sweeper(std::vector<std::filesystem::path> files);
  Sweeper(const Sweeper&) = delete;
  Sweeper& operator=(const Sweeper&) = delete;
  Sweeper(Sweeper&&) = delete;
  Sweeper& operator=(Sweeper&&) = delete;
  ~Sweeper();

 private:
  std::vector<std::filesystem::path> files_;
  /// None where a shell cannot be started; a death then leaves the files.
  pid_t shell_ = -1;
  /// The shell's input, whose end tells it of the death.
  int lifeline_ = -1;
};

}  // namespace hotsoak
