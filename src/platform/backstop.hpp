#pragma once

#include <mutex>
#include <string>
#include <thread>

#include "platform/deadline.hpp"

namespace hotsoak {

/// Ends this process at a deadline, even if its main thread is stuck in a file system.
class Backstop {
 public:
  /// It then writes `last_words` to `descriptor`. It does nothing if the deadline is not set.
  Backstop(Deadline deadline, int descriptor, std::string last_words, int exit_code);

  void change_ending(std::string last_words, int exit_code);

 private:
  std::mutex guard_;
  std::string last_words_;
  int exit_code_;
  std::jthread waiter_;
};

}  // namespace hotsoak
