#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>
#include <span>

#include "base/units.hpp"

namespace hotsoak {

/// Calls `work(first, last)` for consecutive pieces of [0, count), on a thread for each of `cpus`.
/// If pieces throw, the exception of the lowest is rethrown, so the error does not depend on
/// timing.
void for_each_piece(std::span<const int> cpus, std::size_t count, std::size_t piece,
                    const std::function<void(std::size_t, std::size_t)>& work);

/// Lets the pieces of for_each_piece do one part of their work in order.
class Turns {
 public:
  /// Calls `work` once every lower turn is over. After one has thrown, the rest do nothing.
  void take(std::size_t turn, const std::function<void()>& work);

 private:
  std::mutex guard_;
  std::condition_variable changed_;
  std::size_t next_ = 0;
  bool has_failed_ = false;
};

/// How long the calling thread has run. Time that it waited for its core is not counted.
Seconds thread_cpu_time();

}  // namespace hotsoak
