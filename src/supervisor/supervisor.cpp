#include "supervisor/supervisor.hpp"

#include <algorithm>
#include <list>
#include <map>

#include "supervisor/attempt.hpp"
#include "supervisor/awake_clock.hpp"

namespace hotsoak {
namespace {

using Stage = Attempt::Stage;

class Supervisor {
 public:
  Supervisor(const Plan& plan, SignalQueue& interrupts, Listener& listener)
      : plan_(&plan), interrupts_(&interrupts), listener_(&listener) {}

  std::optional<int> run() {
    std::span<const Case> rest = plan_->cases;
    while (!rest.empty() && !signal_) {
      clock_.tick();
      for (const std::size_t step = rest.front().step; !rest.empty() && rest.front().step == step;
           rest = rest.subspan(1)) {
        attempts_.emplace_back(*plan_, rest.front(), workers_[rest.front().device], *listener_,
                               clock_.now());
      }
      finish_step();
    }
    return signal_;
  }

 private:
  void finish_step() {
    for (;;) {
      clock_.tick();
      signal_ = interrupts_->take();
      for (Attempt& attempt : attempts_) {
        if (signal_) {
          attempt.interrupt(*signal_);
        } else {
          attempt.advance(clock_.now());
        }
      }
      report_ended();
      if (attempts_.empty()) return;
      release_ready();
      listener_->tick();
      wait();
    }
  }

  void report_ended() {
    attempts_.remove_if([&](const Attempt& attempt) {
      if (attempt.stage() == Stage::ended) listener_->case_ended(attempt.record());
      return attempt.stage() == Stage::ended;
    });
  }

  void release_ready() {
    for (Attempt& attempt : attempts_) {
      const auto holds_it_up = [&](const Attempt& other) {
        return other.stage() < Stage::ready && other.planned().delay == attempt.planned().delay;
      };
      if (attempt.stage() == Stage::ready && std::ranges::none_of(attempts_, holds_it_up)) {
        attempt.release(clock_.now());
      }
    }
  }

  void wait() const {
    std::vector<int> descriptors{interrupts_->descriptor()};
    for (const Attempt& attempt : attempts_) descriptors.push_back(attempt.descriptor());
    wait_for_input(descriptors, AwakeClock::period);
  }

  const Plan* plan_;
  SignalQueue* interrupts_;
  Listener* listener_;
  AwakeClock clock_;
  std::map<std::string, std::unique_ptr<ChildProcess>> workers_;
  std::list<Attempt> attempts_;
  std::optional<int> signal_;
};

}  // namespace

std::optional<int> supervise(const Plan& plan, SignalQueue& interrupts, Listener& listener) {
  return Supervisor(plan, interrupts, listener).run();
}

}  // namespace hotsoak
