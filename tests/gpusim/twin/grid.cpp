// Compiled without sanitizers, but with their macros, so that it can tell them what it does.

#include "gpusim/twin/grid.hpp"

#include <ucontext.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <map>
#include <memory>
#include <vector>

#ifdef GPUSIM_TSAN
#include <sanitizer/tsan_interface.h>
#endif

namespace gpusim {
namespace {

#ifdef GPUSIM_TSAN
/// Races are seen only between fibers, and switching must not order them as a barrier does.
constexpr bool fiber_for_each_thread = true;
void* new_identity() { return __tsan_create_fiber(0); }
void* own_identity() { return __tsan_get_current_fiber(); }
void become(void* identity) { __tsan_switch_to_fiber(identity, __tsan_switch_to_fiber_no_sync); }
void release(void* point) { __tsan_release(point); }
void acquire(void* point) { __tsan_acquire(point); }
#else
/// A fiber goes on to the next thread unless its own is waiting, which saves most switches.
constexpr bool fiber_for_each_thread = false;
void* new_identity() { return nullptr; }
void* own_identity() { return nullptr; }
void become(void* /*identity*/) {}
void release(void* /*point*/) {}
void acquire(void* /*point*/) {}
#endif

struct Fiber {
  using Stack = std::array<std::byte, std::size_t{128} << 10U>;

  ucontext_t context{};
  std::unique_ptr<Stack> stack = std::make_unique_for_overwrite<Stack>();
  void* identity = new_identity();
  unsigned thread = 0;
};

class Scheduler {
 public:
  static Scheduler& get() {
    static Scheduler scheduler;
    return scheduler;
  }

  void run(dim3 grid, dim3 block, const std::function<void()>& body, unsigned first_block) {
    body_ = &body;
    identity_ = own_identity();
    at_.grid_size = grid;
    at_.block_size = block;
    for (at_.block.x = first_block; at_.block.x < grid.x; ++at_.block.x) run_block();
  }

  void wait_at_barrier() {
    // Two points in turn, or a thread that has run ahead would order its later work too.
    void* point = &barrier_points_.at(barriers_passed_ % 2);
    release(point);
    ++waiting_;
    yield();
    acquire(point);
  }

  [[nodiscard]] const Coordinates& at() const { return at_; }

 private:
  void run_block() {
    release(&start_point_);
    next_thread_ = 0;
    std::size_t used = 0;
    while (next_thread_ < at_.block_size.x) resume(fiber(used++));
    while (waiting_ > 0) {
      if (waiting_ != at_.block_size.x) {
        static_cast<void>(
            std::fputs("gpusim: not every thread of a block reached __syncthreads\n", stderr));
        std::abort();
      }
      waiting_ = 0;
      ++barriers_passed_;
      for (std::size_t i = 0; i < used; ++i) resume(fibers_[i]);
    }
    acquire(&end_point_);
  }

  Fiber& fiber(std::size_t index) {
    if (index == fibers_.size()) {
      Fiber& made = fibers_.emplace_back();
      getcontext(&made.context);
      made.context.uc_stack = {
          .ss_sp = made.stack->data(), .ss_flags = 0, .ss_size = made.stack->size()};
      makecontext(&made.context, [] { get().run_threads(); }, 0);
    }
    return fibers_[index];
  }

  /// A fiber's whole life.
  [[noreturn]] void run_threads() {
    for (;;) {
      at_.thread.x = running_->thread = next_thread_++;
      acquire(&start_point_);
      (*body_)();
      release(&end_point_);
      if (fiber_for_each_thread || next_thread_ == at_.block_size.x) yield();
    }
  }

  void resume(Fiber& next) {
    running_ = &next;
    at_.thread.x = next.thread;
    become(next.identity);
    swapcontext(&context_, &next.context);
  }

  void yield() {
    become(identity_);
    swapcontext(&running_->context, &context_);
  }

  const std::function<void()>* body_ = nullptr;
  Coordinates at_{};
  ucontext_t context_{};
  void* identity_ = nullptr;
  std::deque<Fiber> fibers_;
  Fiber* running_ = nullptr;
  unsigned next_thread_ = 0;
  unsigned waiting_ = 0;
  unsigned barriers_passed_ = 0;
  long start_point_ = 0;
  long end_point_ = 0;
  std::array<long, 2> barrier_points_{};
};

std::map<const void*, TwinKernel>& registry() {
  static std::map<const void*, TwinKernel> kernels;
  return kernels;
}

}  // namespace

const Coordinates& coordinates() { return Scheduler::get().at(); }

void barrier() { Scheduler::get().wait_at_barrier(); }

void run_grid(dim3 grid, dim3 block, const std::function<void()>& body, unsigned first_block) {
  Scheduler::get().run(grid, block, body, first_block);
}

bool register_kernel(const void* address, TwinKernel kernel) noexcept {
  return registry().emplace(address, kernel).second;
}

}  // namespace gpusim

const gpusim::TwinKernel* gpusim_kernel_at(const void* address) {
  const auto found = gpusim::registry().find(address);
  return found == gpusim::registry().end() ? nullptr : &found->second;
}
