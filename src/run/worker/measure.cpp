#include "run/worker/measure.hpp"

#include <fmt/format.h>

#include <cmath>

#include "model/case_error.hpp"
#include "run/worker/bad_core.hpp"
#include "run/worker/burst_scheduler.hpp"
#include "run/worker/cpu_limit.hpp"
#include "run/worker/data_sets.hpp"
#include "run/worker/heartbeat_sender.hpp"
#include "run/worker/noise.hpp"
#include "run/worker/peak_search.hpp"
#include "run/worker/sample_metrics.hpp"
#include "run/worker/sampler.hpp"
#include "run/worker/step_deadlines.hpp"
#include "run/worker/stop_condition.hpp"

namespace hotsoak {
namespace {

constexpr Seconds between_partials{10};

class Measurement {
 public:
  Measurement(const message::Assign& assignment, Device& device,
              const SupervisorConnection& supervisor, Communicator& team, Record& record)
      : assignment_(&assignment),
        planned_(&assignment.planned),
        workload_(&find_workload(planned_->workload)),
        metrics_(workload_->work(planned_->params)),
        device_(&device),
        supervisor_(&supervisor),
        team_(&team),
        record_(&record),
        heartbeats_(supervisor),
        rounds_(Injection(*planned_, device).slowdown()),
        deadlines_(*workload_, *planned_, assignment.device, rounds_),
        stop_condition_(planned_->stop, supervisor) {
    if (planned_->duty_cycle) burst_scheduler_.emplace(*planned_->duty_cycle);
  }

  void run() {
    set_up();
    try {
      verify();
      sample();
      conclude();
    } catch (const CaseError&) {
      // Keep the job's details, which may say where it found errors.
      record_->details.merge(job_->details());
      throw;
    }
    measure_peak();
    record_->outcome = Outcome::passed;
  }

 private:
  void sample() {
    supervisor_->start_together();
    begin("sampling", deadlines_.sampling(sampler_->wall_time()));
    for (std::size_t i = 0; i < planned_->stop.warmup_samples; ++i) sampler_->take_uncounted();
    sample_until_done();
  }

  void conclude() {
    begin("concluding", deadlines_.concluding(sampler_->wall_time()));
    sampler_->conclude();
    record_->details.merge(job_->details());
  }

  void begin(const char* step, Seconds allowance) {
    heartbeats_.begin(step, allowance, sampler_ != nullptr);
    if (sampler_) sampler_->set_allowance(allowance);
    // Time out before the supervisor does, because the supervisor would blame this device.
    team_->set_timeout((planned_->timeout / 2) + allowance);
  }

  void set_up() {
    begin("preparing", deadlines_.preparing());
    require_memory(workload_->footprint(planned_->params), device_->free_memory());
    job_ = workload_->make_job(
        {.device = device_,
         .info = &assignment_->device,
         .params = planned_->params,
         .seed = planned_->seed,
         .progress = [this] { heartbeats_.beat(); },
         .team = team_,
         .partners = assignment_->partners,
         .inject = planned_->inject,
         .wants_rate = planned_->stop.max_samples != 1 || planned_->stop.warmup_samples > 0});
    team_->hear_all();
    const std::string_view option = workload_->launches_option;
    sampler_ = std::make_unique<Sampler>(*planned_, *device_, *supervisor_, *team_, *job_,
                                         option.empty() ? 1 : planned_->params.count(option),
                                         [this] { heartbeats_.beat(job_->status()); });
    record_->implementation = job_->implementation();
    record_->details = job_->details();
    record_->replicas = job_->replicas();
    record_->warnings = job_->warnings();
    if (!planned_->cpus.empty()) record_->details.set("cpus", format_cpu_list(planned_->cpus));
    record_->check.method =
        fmt::format("{}{}", job_->check_method().value_or(workload_->check),
                    sampler_->digests() ? "; then a digest of every launch" : "");
  }

  void verify() {
    begin("verifying", deadlines_.verifying(sampler_->launches()));
    sampler_->verify();
    record_->details.merge(job_->details());
    record_->warnings = job_->warnings();
    if (workload_->launches_option.empty() && !workload_->has_one_launch) sampler_->lengthen();
    record_->details.merge(sampler_->prepare_to_run_ahead());
    record_->details.set("launches_per_sample", static_cast<std::int64_t>(sampler_->tally().run));
    if (job_->can_change_data()) {
      // A stress test must stay hot.
      data_sets_ = DataSets(planned_->new_data, workload_->compares_devices ? 0.5 : 0.02);
      data_sets_.add_answer(sampler_->verified_digest());
    }
  }

  /// The metrics of the sample just taken. Its work was done `rounds` times but counts once.
  [[nodiscard]] std::vector<double> values_of(Seconds time, std::size_t rounds) const {
    std::vector<double> values = metrics_.values_for(sampler_->launches(), time);
    const std::vector<double> own = job_->own_figures();
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (!std::isnan(own[i])) values[i] = own[i] / (i == 0 ? static_cast<double>(rounds) : 1);
    }
    return values;
  }

  [[nodiscard]] std::string rate_unit() const {
    return std::string(metrics_.work().front().unit.name);
  }

  void count_sample(Seconds time, NoiseDetector& noise) {
    if (!(time > Seconds{})) {
      throw CaseError(Outcome::not_run,
                      "a sample was too short for the device's timer; choose a larger size");
    }
    const std::vector<double> values = values_of(time, rounds_);
    metrics_.add(values, record_->seconds);
    noise.add(values.front());
    timed_ += time;
    enqueueing_ += sampler_->enqueueing_time();
    job_->sample_counted(time);
    ++record_->samples;
    ++record_->check.samples_checked;
    const LaunchTally launches = sampler_->tally();
    record_->check.launches_run += launches.run;
    record_->check.launches_checked += launches.checked;
    if (assignment_->report_samples) {
      supervisor_->send(message::Sample{
          .number = record_->samples, .time = time, .rate = values.front(), .unit = rate_unit()});
    }
  }

  /// The CPUs that the case should have to itself.
  [[nodiscard]] std::span<const int> own_cpus() const {
    if (assignment_->device.is_gpu()) return {};
    return planned_->cpus.empty() ? assignment_->device.cpus : planned_->cpus;
  }

  void change_data() {
    begin("verifying new data", deadlines_.verifying(1));
    data_sets_.change(*sampler_, record_->seconds);
    begin("sampling", deadlines_.sampling(sampler_->wall_time()));
  }

  /// Begins as many samples as the device can hold and the case is likely to need.
  void fill_queue() {
    const Seconds sample = sampler_->wall_time();
    if (stop_condition_.is_met(record_->samples, record_->seconds, metrics_)) return;
    if (data_sets_.is_due(record_->seconds)) {
      if (sampler_->in_flight() > 0) return;
      change_data();
    }
    if (sampler_->in_flight() == 0) {
      if (burst_scheduler_) burst_scheduler_->await_turn(sample);
      // `--inject slow` also takes a normal sample each time, as the reference for the slowed one.
      if (rounds_ > 1) control_.add(values_of(sampler_->take_uncounted(), 1).front());
      sampler_->begin();
    }
    if (rounds_ > 1) return;
    for (std::size_t queued = sampler_->in_flight(); queued < sampler_->most_in_flight();
         ++queued) {
      if (stop_condition_.is_used_up(record_->samples + queued,
                                     record_->seconds + static_cast<double>(queued) * sample) ||
          (burst_scheduler_ && !burst_scheduler_->has_room(sample, queued)))
        return;
      sampler_->begin();
    }
  }

  void sample_until_done() {
    Seconds last_partial{};
    supervisor_->was_suspended();
    NoiseDetector noise(own_cpus());
    std::size_t suspended = 0;
    Stopwatch wall;
    for (fill_queue(); sampler_->in_flight() > 0; fill_queue()) {
      const Seconds time = sampler_->finish(record_->samples + 1);
      const Seconds lap = wall.elapsed();
      // Time spent suspended counts neither as device time nor towards the duration. It may have
      // affected every sample that was in flight.
      if (supervisor_->was_suspended()) suspended = 1 + sampler_->in_flight();
      wall.restart();
      if (suspended > 0) {
        --suspended;
        continue;
      }
      count_sample(time, noise);
      record_->seconds += lap;
      if (record_->seconds - last_partial >=
          (planned_->stop.settle ? planned_->stop.settle->bin : between_partials)) {
        last_partial = record_->seconds;
        summarise();
        supervisor_->send(
            message::Partial{.record = *record_,
                             .latest = {.time = record_->seconds,
                                        .values = {{"rate", metrics_.take_recent_rate()}}}});
      }
    }
    summarise();
    const std::optional<DutyCycle>& cycle = planned_->duty_cycle;
    if (record_->measures_speed())
      noise.note(*record_, record_->seconds,
                 cycle ? cycle->burst / (cycle->burst + cycle->idle) : 1);
    if (burst_scheduler_ &&
        sampler_->wall_time() > planned_->duty_cycle.value_or(DutyCycle{}).burst)
      record_->warnings.emplace_back(
          "one launch takes longer than a burst; choose a smaller size or a longer --burst");
  }

  [[nodiscard]] bool is_on_libtorch() const {
    return !backend_for(*workload_, planned_->params).empty();
  }

  void summarise() {
    record_->metrics = metrics_.metrics();
    record_->replicas = job_->replicas();
    record_->details.set("timed_seconds", timed_.count());
    // A model's pass is hundreds of calls, so a GPU can spend a long one waiting for the host.
    if (is_on_libtorch() && assignment_->device.is_gpu())
      record_->details.set("paced_by_host", enqueueing_ > 0.8 * timed_);
    if (data_sets_.count() > 1)
      record_->details.set("data_sets", static_cast<std::int64_t>(data_sets_.count()));
    if (workload_->compares_devices) record_->details.merge(data_sets_.digests());
    if (burst_scheduler_) record_->details.merge(burst_scheduler_->details());
    if (record_->measures_speed() &&
        (workload_->runs_on == RunsOn::whole_node || record_->seconds >= long_case))
      record_->timeline = metrics_.timeline();
    if (control_.size() > 0) {
      const double expected = control_.summary().median;
      record_->references = {{.kind = ReferenceKind::control,
                              .source = "the same case without the injected fault",
                              .unit = rate_unit(),
                              .expected = expected,
                              .floor = 0.85 * expected}};
    }
  }

  /// Measures the device's peak. It reuses the memory that the case frees, while the cores are
  /// still warm.
  void measure_peak() {
    sampler_.reset();
    job_.reset();
    // The peak is of a type that did not run, or of cores that the ranks had only in part.
    const auto shares_cores = [](const Replica& one) { return one.sharers > 1; };
    if (record_->details.flag("fits_cache") || record_->facts().fallback_reason ||
        std::ranges::any_of(record_->replicas, shares_cores)) {
      record_->peak.reset();
      return;
    }
    if (workload_->limit == nullptr) return;
    Limit limit = workload_->limit(planned_->params);
    if (limit.name.empty()) return;
    if (limit.name != "memory" && record_->details.has("computed_in"))
      limit.name = record_->details.text("computed_in");
    heartbeats_.begin("measuring the limit");
    std::optional<Peak> peak = device_->measure_limit(limit.name);
    if (is_on_libtorch() && !assignment_->device.is_gpu()) {
      peak = measure_cpu_limit_apart(assignment_->device, limit.name);
      // A limit that the case has exceeded was measured badly.
      if (peak && peak->rate < limit.per_rate * record_->rate()->summary.median) peak.reset();
    }
    if (peak) record_->peak = {.source = peak->source, .rate = peak->rate / limit.per_rate};
  }

  const message::Assign* assignment_;
  const Case* planned_;
  const Workload* workload_;
  SampleMetrics metrics_;
  Device* device_;
  const SupervisorConnection* supervisor_;
  Communicator* team_;
  Record* record_;
  HeartbeatSender heartbeats_;
  /// How many times a sample's work is done while it is counted once.
  std::size_t rounds_;
  StepDeadlines deadlines_;
  StopCondition stop_condition_;
  std::unique_ptr<Job> job_;
  std::unique_ptr<Sampler> sampler_;
  Seconds timed_{};
  /// How much of that time the host spent enqueueing.
  Seconds enqueueing_{};
  std::optional<BurstScheduler> burst_scheduler_;
  DataSets data_sets_;
  Series control_;
};

Record attempt(const message::Assign& assignment, Device& device,
               const SupervisorConnection& supervisor, Communicator& team) {
  Record record = blank_record(assignment.planned, assignment.device, Outcome::not_run, "");
  try {
    if (assignment.planned.params.flag("find_peak"))
      return find_peak(assignment, device, supervisor);
    Measurement(assignment, device, supervisor, team, record).run();
  } catch (const std::exception&) {
    record_current_exception(record);
  }
  if (record.outcome == Outcome::wrong && team.size() == 1)
    look_for_bad_core(assignment, device, supervisor, record);
  return record;
}

}  // namespace

void record_current_exception(Record& record) {
  record.metrics.clear();
  record.references.clear();
  record.timeline.clear();
  try {
    throw;
  } catch (const CaseError& error) {
    record.outcome = error.outcome();
    record.reason = error.what();
    record.details.merge(error.details());
    if (error.member() != 0)
      record.details.set("failed_member", static_cast<std::int64_t>(error.member()));
  } catch (const std::bad_alloc&) {
    record.outcome = Outcome::not_run;
    record.reason =
        "the host ran out of memory; raise the limit (ulimit -v) or choose a smaller size";
  } catch (const std::exception& error) {
    // A library's error is not evidence of a hardware fault.
    record.outcome = Outcome::not_run;
    record.reason = error.what();
  }
}

Record failure_of(const message::Assign& own) {
  Record record = blank_record(own.planned, own.device, Outcome::not_run, "");
  record_current_exception(record);
  return record;
}

Record measure(const message::Assign& assignment, Device& device,
               const SupervisorConnection& supervisor) {
  Communicator alone;
  return measure(assignment, device, supervisor, alone);
}

Record measure(const message::Assign& assignment, Device& device,
               const SupervisorConnection& supervisor, Communicator& team) {
  const Case& planned = assignment.planned;
  const Workload& workload = find_workload(planned.workload);
  if (auto obstacle = obstacle_to(workload, planned.params, assignment.device); !obstacle.empty())
    return blank_record(planned, assignment.device, Outcome::unsupported, std::move(obstacle));
  team.tell_all(message::encode(assignment));
  Record record = attempt(assignment, device, supervisor, team);
  // Never retry after a failure: a second try could hide it.
  if (workload.retry != nullptr && verdict_of(record.outcome) == Verdict::inconclusive) {
    if (const auto params = workload.retry(planned.params, record.reason)) {
      message::Assign again = assignment;
      again.planned.params = *params;
      record = attempt(again, device, supervisor, team);
      record.params = planned.params;
    }
  }
  try {
    // Dismiss the followers only now, when the job no longer uses their memory.
    team.dismiss();
  } catch (const std::exception&) {
    if (record.outcome == Outcome::passed) record_current_exception(record);
  }
  return record;
}

}  // namespace hotsoak
