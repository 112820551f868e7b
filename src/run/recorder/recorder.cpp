#include "run/recorder/recorder.hpp"

#include <fmt/format.h>
#include <set>

#include "base/errors.hpp"
#include "judge/judge.hpp"
#include "platform/deadline.hpp"
#include "results/write/journal.hpp"
#include "results/write/replay_file.hpp"
#include "run/recorder/live_outputs.hpp"
#include "run/recorder/settled_results.hpp"

namespace hotsoak {
namespace {

RunResult before_any_case(const Plan& plan, const Inventory& system) {
  RunResult result{.evidence = {.plan = plan, .system = system}};
  result.judgement = judge(result.evidence, plan.policy);
  return result;
}

double peak_temperature_c(const Telemetry& seen) {
  return seen.gauge("temperature_c").value_or(Gauge{}).max;
}

void note_overrun(Plan& plan) {
  if (!plan.settings.has("time_limit") || plan.settings.has("total_time")) return;
  const Seconds limit = plan.settings.duration("time_limit");
  if (const Seconds taken = process_age(); taken > limit)
    plan.notes.push_back(fmt::format(
        "the run took {}, which is over its time limit of {}; only sampling can be shortened",
        format_duration(taken), format_duration(limit)));
}

/// Saves what the supervisor sees as evidence, and passes on what the judge makes of it.
class Recorder : public Listener {
 public:
  Recorder(const Plan& plan, const Inventory& system, Observer& observer)
      : observer_(&observer),
        result_(before_any_case(plan, system)),
        outputs_(result_),
        journal_(plan.settings.text("results_dir"), plan, system),
        settled_(plan) {
    observer.run_started(findings_before_load(plan, system));
  }

  void case_started(const Case& planned) override { observer_->case_started(planned); }

  void status_changed(const Case& planned, const message::Heartbeat& doing) override {
    observer_->status_changed(planned, doing);
  }

  void sample_taken(const Case& planned, const message::Sample& sample) override {
    observer_->sample_taken(planned, sample);
  }

  void reading_taken(const Reading& reading) override {
    if (const auto point = journal_.add_reading(reading)) {
      const Telemetry known = evidence().open_windows[reading.device].telemetry;
      evidence().add_readings(*point);
      // A run that is killed now must leave these in its outputs.
      if (!std::ranges::includes(known.errors(), point->telemetry.errors()) ||
          peak_temperature_c(point->telemetry) > peak_temperature_c(known))
        note_change();
    }
    observer_->reading_taken(reading);
  }

  void case_advanced(const Record& partial, const TimelinePoint& latest) override {
    journal_.add_partial(partial, latest);
    evidence().partials[partial.case_id] = partial;
    note_change();
    observer_->case_advanced(partial, latest);
  }

  void window_closed(const SensorWindow& window) override {
    journal_.add(window);
    evidence().add(window);
  }

  void host_changed(const HostWindow& window) override {
    journal_.add(window);
    evidence().host_windows.push_back(window);
    note_change();
  }

  void case_ended(const Record& ended) override {
    const Record record = with_replay_file(ended);
    journal_.add(record);
    evidence().add(record);
    note_change();
    const Judgement latest =
        judge_latest(evidence(), policy(), evidence().records.size() - 1,
                     std::exchange(first_new_window_, evidence().windows.size()));
    const std::vector<CaseResult>& alone = latest.results;
    if (latest.verdict == Verdict::fail) observer_->fault_found(latest.findings.front());
    if (!record.as_background_load || verdict_of(alone.front().outcome) == Verdict::fail)
      observer_->case_ended(alone.front());
    observer_->results_settled(settled_.after_record(evidence()));
  }

  std::vector<std::size_t> cases_to_repeat() override {
    return judge(evidence(), policy()).suspects;
  }

  void tick() override {
    update_outputs_if_due();
    observer_->tick();
  }

  Conclusion finish(std::optional<int> signal) {
    note_overrun(evidence().plan);
    evidence().finished = true;
    evidence().interrupted_by = signal ? signal_name(*signal) : "";
    // The supervisor has closed every window, and the journal has no others.
    evidence().open_windows.clear();
    journal_.close(evidence().interrupted_by);
    std::vector<std::string> errors = update_outputs();
    if (auto problem = journal_.problem(); !problem.empty()) errors.push_back(std::move(problem));
    observer_->results_settled(settled_.rest(result_.judgement));
    return {.result = std::move(result_), .signal = signal, .output_errors = std::move(errors)};
  }

 private:
  Evidence& evidence() { return result_.evidence; }
  [[nodiscard]] const Policy& policy() const { return result_.evidence.plan.policy; }

  Record with_replay_file(Record record) {
    try {
      if (record.outcome == Outcome::wrong && !record.facts().replay.empty())
        record.details.set("replay_file", write_replay(journal_.path(), record).string());
    } catch (const InputError& error) {
      // The record has the same parameters.
      warn_once(error.what());
    }
    return record;
  }

  void note_change() {
    warn_once(journal_.problem());
    outputs_.note_change();
    update_outputs_if_due();
  }

  void update_outputs_if_due() {
    if (!outputs_.is_due()) return;
    for (const std::string& problem : update_outputs()) warn_once(problem);
  }

  std::vector<std::string> update_outputs() {
    return outputs_.update([&]() -> const RunResult& {
      result_.judgement = judge(evidence(), policy());
      result_.journal = journal_.path();
      return result_;
    });
  }

  void warn_once(const std::string& problem) {
    if (!problem.empty() && warned_of_.insert(problem).second) observer_->output_failed(problem);
  }

  Observer* observer_;
  RunResult result_;
  LiveOutputs outputs_;
  Journal journal_;
  SettledResults settled_;
  /// The first window that has closed since the last record.
  std::size_t first_new_window_ = 0;
  std::set<std::string> warned_of_;
};

}  // namespace

Conclusion execute(const Plan& plan, const Inventory& system, SignalQueue& interrupts,
                   Observer& observer) {
  Recorder recorder(plan, system, observer);
  return recorder.finish(plan.cases.empty() ? std::nullopt
                                            : supervise(plan, system, interrupts, recorder));
}

}  // namespace hotsoak
