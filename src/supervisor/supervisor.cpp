#include "supervisor/supervisor.hpp"

#include <algorithm>
#include <list>
#include <map>

#include "supervisor/attempt.hpp"
#include "supervisor/awake_clock.hpp"
#include "supervisor/monitor.hpp"
#include "supervisor/pacer.hpp"

namespace hotsoak {
namespace {

using Stage = Attempt::Stage;

struct Worker {
  std::unique_ptr<ChildProcess> process;
  CpuList cpus;
  std::optional<int> memory_node;

  /// Libraries size and place their threads once, so another placement takes another process.
  std::unique_ptr<ChildProcess>& placed_for(const Case& planned) {
    if (planned.cpus != cpus || planned.memory_node != memory_node) process.reset();
    cpus = planned.cpus;
    memory_node = planned.memory_node;
    return process;
  }
};

class Supervisor {
 public:
  Supervisor(const Plan& plan, SignalQueue& interrupts, Listener& listener)
      : plan_(&plan), interrupts_(&interrupts), listener_(&listener), monitor_(plan, listener) {}

  std::optional<int> run() {
    std::vector<Case> cases = plan_->cases;
    run_steps(cases, Pacer(plan_->settings));
    while (!signal_) {
      cases.clear();
      for (const std::size_t id : listener_->cases_to_repeat()) {
        StopRule& stop = cases.emplace_back(plan_->cases.at(id)).stop;
        stop.min_time = std::min(stop.min_time, long_case);
        stop.max_time = std::min(stop.max_time, long_case);
      }
      if (cases.empty()) break;
      run_steps(cases, Pacer({}));
    }
    return signal_;
  }

 private:
  void run_steps(std::span<Case> rest, Pacer pacer) {
    while (!rest.empty() && !signal_) {
      clock_.tick();
      pacer.pace(rest, clock_.now());
      for (const std::size_t step = rest.front().step; !rest.empty() && rest.front().step == step;
           rest = rest.subspan(1)) {
        attempts_.emplace_back(*plan_, rest.front(),
                               workers_[rest.front().device].placed_for(rest.front()), *listener_,
                               clock_.now());
      }
      finish_step();
    }
  }

  void finish_step() {
    for (;;) {
      clock_.tick();
      signal_ = interrupts_->take();
      monitor_.advance(clock_.now());
      for (Attempt& attempt : attempts_) advance(attempt);
      report_ended();
      if (attempts_.empty()) return;
      release_ready();
      finish_if_settled();
      listener_->tick();
      wait();
    }
  }

  void advance(Attempt& attempt) {
    const std::string& device = attempt.planned().device;
    if (attempt.stage() == Stage::ended) return;
    if (signal_) {
      attempt.interrupt(*signal_);
    } else if (!monitor_.is_awaited(device)) {
      attempt.advance(clock_.now());
    }
    if (auto latest = attempt.take_latest()) {
      monitor_.annotate(device, *latest);
      attempt.note(*latest);
    }
    if (attempt.stage() == Stage::ended) monitor_.end_load(device, clock_.now());
  }

  void report_ended() {
    attempts_.remove_if([&](const Attempt& attempt) {
      if (attempt.stage() != Stage::ended ||
          (!signal_ && monitor_.is_awaited(attempt.planned().device)))
        return false;
      Record record = attempt.record();
      monitor_.annotate(record);
      listener_->case_ended(record);
      return true;
    });
  }

  void release_ready() {
    for (Attempt& attempt : attempts_) {
      const auto holds_it_up = [&](const Attempt& other) {
        return other.stage() < Stage::ready && other.planned().delay == attempt.planned().delay;
      };
      if (attempt.stage() == Stage::ready && std::ranges::none_of(attempts_, holds_it_up)) {
        attempt.release(clock_.now());
        monitor_.start_load(attempt.planned().device, clock_.now());
      }
    }
  }

  /// Together, since a device that stopped alone would leave the others more air and power.
  void finish_if_settled() {
    if (!std::ranges::all_of(attempts_, &Attempt::is_settled)) return;
    for (Attempt& attempt : attempts_) attempt.finish();
  }

  void wait() const {
    std::vector<int> descriptors{interrupts_->descriptor(), monitor_.descriptor()};
    for (const Attempt& attempt : attempts_) descriptors.push_back(attempt.descriptor());
    wait_for_input(descriptors, AwakeClock::period);
  }

  const Plan* plan_;
  SignalQueue* interrupts_;
  Listener* listener_;
  AwakeClock clock_;
  Monitor monitor_;
  std::map<std::string, Worker> workers_;
  std::list<Attempt> attempts_;
  std::optional<int> signal_;
};

}  // namespace

std::optional<int> supervise(const Plan& plan, SignalQueue& interrupts, Listener& listener) {
  return Supervisor(plan, interrupts, listener).run();
}

}  // namespace hotsoak
