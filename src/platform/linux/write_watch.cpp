#include "platform/write_watch.hpp"

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <thread>
#include <vector>

namespace hotsoak {
namespace {

/// Holds each thread that writes to one page.
class PageGate {
 public:
  explicit PageGate(std::byte* address) {
    const auto size = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    page_ = {address - (reinterpret_cast<std::uintptr_t>(address) % size), size};
    current() = this;
    struct sigaction action{};
    action.sa_sigaction = on_fault;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGSEGV, &action, &usual_);
    mprotect(page_.data(), page_.size(), PROT_READ);
  }
  PageGate(const PageGate&) = delete;
  PageGate& operator=(const PageGate&) = delete;
  PageGate(PageGate&&) = delete;
  PageGate& operator=(PageGate&&) = delete;
  ~PageGate() {
    release_all();
    sigaction(SIGSEGV, &usual_, nullptr);
    current() = nullptr;
  }

  [[nodiscard]] std::size_t held() const { return std::min(arrivals_.load(), cpus_.size()); }
  [[nodiscard]] int cpu_of(std::size_t arrival) const { return cpus_.at(arrival); }

  /// Lets the first `count` of the held threads go on.
  void release(std::size_t count) {
    mprotect(page_.data(), page_.size(), PROT_READ | PROT_WRITE);
    released_ = count;
  }
  void release_all() { release(SIZE_MAX); }

 private:
  /// A signal handler has no other way to reach its object.
  static std::atomic<PageGate*>& current() {
    static std::atomic<PageGate*> gate;
    return gate;
  }

  static void on_fault(int /*signal*/, siginfo_t* fault, void* /*context*/) {
    PageGate& gate = *current();
    const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(fault->si_addr) -
                                  reinterpret_cast<std::uintptr_t>(gate.page_.data());
    if (offset >= gate.page_.size()) {
      // A real fault, which strikes again on return.
      sigaction(SIGSEGV, &gate.usual_, nullptr);
      return;
    }
    const std::size_t arrival = gate.arrivals_++;
    if (arrival < gate.cpus_.size()) gate.cpus_[arrival] = sched_getcpu();
    while (gate.released_ <= arrival) usleep(200);
  }

  std::span<std::byte> page_;
  struct sigaction usual_{};
  std::atomic<std::size_t> arrivals_ = 0;
  std::atomic<std::size_t> released_ = 0;
  /// More threads than this cannot share a page in whole cache lines.
  std::array<std::atomic<int>, 1024> cpus_{};
};

bool comes_true(Seconds patience, const std::function<bool()>& condition) {
  for (const Stopwatch clock; clock.elapsed() < patience;) {
    if (condition()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return condition();
}

}  // namespace

std::optional<int> cpu_that_writes(std::span<std::byte> watched, const std::function<void()>& work,
                                   Seconds patience) {
  const std::vector<std::byte> before(watched.begin(), watched.end());
  const auto has_changed = [&] {
    return !std::ranges::equal(watched, before, {},
                               [](std::byte& byte) { return std::atomic_ref(byte).load(); });
  };
  std::optional<int> writer;
  {
    PageGate gate(watched.data());
    const std::jthread keeper([&](const std::stop_token& work_is_done) {
      comes_true(Seconds::max(), [&] { return gate.held() > 0 || work_is_done.stop_requested(); });
      // By then every other thread is held too, has finished, or waits for a held one.
      comes_true(patience, [&] { return work_is_done.stop_requested(); });
      for (std::size_t turn = 0, held = gate.held(); turn < held && !writer; ++turn) {
        gate.release(turn + 1);
        if (comes_true(patience, has_changed)) writer = gate.cpu_of(turn);
      }
      gate.release_all();
    });
    work();
  }
  return writer;
}

}  // namespace hotsoak
