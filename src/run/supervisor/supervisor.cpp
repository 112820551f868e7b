#include "run/supervisor/supervisor.hpp"

#include <algorithm>
#include <list>
#include <set>

#include "base/awake_clock.hpp"
#include "run/supervisor/attempt.hpp"
#include "run/supervisor/monitor.hpp"
#include "run/supervisor/pacer.hpp"
#include "run/supervisor/workers.hpp"

namespace hotsoak {
namespace {

using Stage = Attempt::Stage;

class Supervisor {
 public:
  Supervisor(const Plan& plan, const Inventory& system, SignalQueue& interrupts, Listener& listener)
      : plan_(&plan),
        interrupts_(&interrupts),
        listener_(&listener),
        monitor_(plan, system, listener),
        deadline_(plan.settings),
        pacer_(plan.settings),
        paced_(plan.cases) {}

  std::optional<int> run() {
    run_steps(paced_, pacer_);
    while (!is_cut_short()) {
      const std::vector<std::size_t> suspects = listener_->cases_to_repeat();
      if (suspects.empty()) break;
      repeat(suspects);
    }
    if (!signal_) workers_.leave_ranks();
    take_last_readings();
    workers_.stop();
    return signal_;
  }

 private:
  [[nodiscard]] bool is_cut_short() const { return signal_ || deadline_.for_work().has_passed(); }
  /// Whether the last readings can still be waited for.
  [[nodiscard]] bool may_wait() const {
    return !signal_ && !deadline_.for_processes().has_passed();
  }

  /// A sustained load is repeated with the cases that ran beside it, since a device may be slow
  /// only in a node under load.
  void repeat(std::span<const std::size_t> suspects) {
    std::set<std::size_t> steps;
    for (const std::size_t id : suspects) steps.insert(plan_->cases.at(id).step);
    std::vector<Case> cases;
    for (Case planned : paced_) {
      const bool is_suspect = std::ranges::count(suspects, planned.id) > 0;
      const bool is_background = !is_suspect && is_sustained(planned) &&
                                 steps.contains(planned.step) && passed_.contains(planned.id);
      if (!is_suspect && !is_background) continue;
      if (is_background) background_.insert(planned.id);
      pacer_.pace_repeat(planned);
      cases.push_back(std::move(planned));
    }
    // The other ranks must not wait for what does not concern them.
    const auto local = std::ranges::stable_partition(cases, &Case::spans_ranks);
    run_steps({cases.begin(), local.begin()}, Pacer());
    if (!signal_) workers_.leave_ranks();
    run_steps(local, Pacer());
    background_.clear();
  }

  /// A device can fail while it is idle, after its last case.
  void take_last_readings() {
    const auto is_awaited = [&](const DeviceInfo& device) {
      return monitor_.is_awaited(device.name);
    };
    clock_.tick();
    for (const DeviceInfo& device : plan_->devices) monitor_.end_load(device.name, clock_.now());
    monitor_.poll_host(clock_.now());
    while (may_wait() &&
           (monitor_.is_host_awaited() || std::ranges::any_of(plan_->devices, is_awaited))) {
      wait();
      clock_.tick();
      signal_ = interrupts_->take();
      monitor_.advance(clock_.now());
    }
    monitor_.close_last_windows();
  }

  void run_steps(std::span<Case> rest, Pacer pacer) {
    while (!rest.empty() && !is_cut_short()) {
      clock_.tick();
      pacer.pace(rest, clock_.now());
      const auto next = std::ranges::find_if(
          rest, [&](const Case& planned) { return planned.step != rest.front().step; });
      const std::span<const Case> step(rest.begin(), next);
      rest = rest.subspan(step.size());
      workers_.make_room_for(step);
      for (const Case& planned : step) begin(planned);
      finish_step();
    }
  }

  void begin(const Case& planned) {
    if (planned.spans_ranks() && workers_.has_lost_ranks()) {
      listener_->case_ended(blank_record(
          planned, plan_->device(planned.device), Outcome::not_run,
          "the worker that had joined the other ranks is gone, and ranks can be joined only once"));
    } else {
      attempts_.emplace_back(*plan_, planned, workers_.worker_for(planned), *listener_,
                             clock_.now());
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
    } else if (is_cut_short()) {
      attempt.end_at_deadline(clock_.now());
    } else if (!monitor_.is_awaited(device)) {
      attempt.advance(clock_.now());
    }
    if (auto latest = attempt.take_latest()) {
      monitor_.annotate(device, *latest);
      attempt.note(*latest);
      if (!background_.contains(attempt.planned().id))
        listener_->case_advanced(attempt.record(), *latest);
    }
    if (attempt.stage() != Stage::ended) return;
    for (const std::string& used : devices_of(attempt)) monitor_.end_load(used, clock_.now());
  }

  /// Its own, and the partners that have no case in the step.
  static std::vector<std::string> devices_of(const Attempt& attempt) {
    std::vector<std::string> devices{attempt.planned().device};
    if (!attempt.planned().is_in_lockstep())
      std::ranges::copy(attempt.planned().partners(), std::back_inserter(devices));
    return devices;
  }

  void report_ended() {
    attempts_.remove_if([&](const Attempt& attempt) {
      const auto is_awaited = [&](const std::string& device) {
        return monitor_.is_awaited(device);
      };
      if (attempt.stage() != Stage::ended ||
          (may_wait() && std::ranges::any_of(devices_of(attempt), is_awaited)))
        return false;
      Record record = attempt.record();
      const std::vector<std::string> devices = devices_of(attempt);
      monitor_.close_windows(record, std::span(devices).subspan(1));
      if (record.outcome == Outcome::passed) passed_.insert(record.case_id);
      record.as_background_load = background_.contains(record.case_id);
      listener_->case_ended(record);
      return true;
    });
  }

  void release_ready() {
    std::vector<Attempt*> free_to_go;
    for (Attempt& attempt : attempts_) {
      const auto holds_it_up = [&](const Attempt& other) {
        const bool is_behind = other.stage() < Stage::ready || (other.stage() == Stage::sampling &&
                                                                attempt.planned().is_in_lockstep());
        return is_behind && other.planned().delay == attempt.planned().delay;
      };
      if (attempt.stage() == Stage::ready && std::ranges::none_of(attempts_, holds_it_up))
        free_to_go.push_back(&attempt);
    }
    for (Attempt* attempt : free_to_go) {
      for (const std::string& device : devices_of(*attempt)) {
        if (!attempt->has_begun()) monitor_.start_load(device, clock_.now());
      }
      attempt->release(clock_.now());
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
  Deadline deadline_;
  Pacer pacer_;
  /// The Plan's cases, each with the length that it was given.
  std::vector<Case> paced_;
  Workers workers_;
  std::set<std::size_t> passed_;
  /// Cases that are running again only to load the node while a suspect is measured again.
  std::set<std::size_t> background_;
  std::list<Attempt> attempts_;
  std::optional<int> signal_;
};

}  // namespace

std::optional<int> supervise(const Plan& plan, const Inventory& system, SignalQueue& interrupts,
                             Listener& listener) {
  return Supervisor(plan, system, interrupts, listener).run();
}

}  // namespace hotsoak
