#include "platform/threads.hpp"

#include <algorithm>
#include <atomic>
#include <ctime>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "platform/topology.hpp"

namespace hotsoak {

void for_each_piece(std::span<const int> cpus, std::size_t count, std::size_t piece,
                    const std::function<void(std::size_t, std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::mutex guard;
  std::exception_ptr error;
  std::size_t error_at = count;
  const auto take_pieces = [&] {
    for (std::size_t first = next.fetch_add(piece); first < count; first = next.fetch_add(piece)) {
      try {
        work(first, std::min(first + piece, count));
      } catch (...) {
        const std::scoped_lock lock(guard);
        if (first < error_at) {
          error_at = first;
          error = std::current_exception();
        }
        next = count;
      }
    }
  };
  {
    const std::size_t wanted = std::min(cpus.size(), (count + piece - 1) / piece);
    std::vector<std::jthread> helpers;
    for (std::size_t thread = 1; thread < wanted; ++thread) {
      helpers.emplace_back([&] {
        // The caller may be pinned to one core, which a new thread would inherit.
        bind_thread(cpus);
        take_pieces();
      });
    }
    take_pieces();
  }
  if (error) std::rethrow_exception(error);
}

void Turns::take(std::size_t turn, const std::function<void()>& work) {
  std::unique_lock lock(guard_);
  changed_.wait(lock, [&] { return next_ == turn || has_failed_; });
  if (has_failed_) return;
  // The others cannot look until this thread unlocks.
  changed_.notify_all();
  has_failed_ = true;
  work();
  has_failed_ = false;
  ++next_;
}

Seconds thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace hotsoak
