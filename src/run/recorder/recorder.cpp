#include "run/recorder/recorder.hpp"

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "judge/health.hpp"
#include "results/write/journal.hpp"
#include "results/write/junit_writer.hpp"
#include "results/write/prometheus_writer.hpp"
#include "results/write/result_file.hpp"

namespace hotsoak {
namespace {

std::vector<ResultFile> result_files(const Fields& settings) {
  std::vector<ResultFile> files;
  if (settings.has("json")) files.emplace_back(settings.text("json"), json_text);
  if (settings.has("csv")) files.emplace_back(settings.text("csv"), csv_text);
  if (settings.has("prometheus")) files.emplace_back(settings.text("prometheus"), prometheus_text);
  if (settings.has("junit")) files.emplace_back(settings.text("junit"), junit_text);
  return files;
}

/// Saves what the supervisor hears, and passes it on.
class Recorder : public Listener {
 public:
  Recorder(const Plan& plan, const Inventory& system, Listener& audience)
      : audience_(&audience),
        conclusion_{.result = {.plan = plan, .system = system, .judgement = judge(plan, {})}},
        files_(result_files(plan.settings)),
        journal_(start_outputs()) {}

  void case_started(const Case& planned) override { audience_->case_started(planned); }

  void status_changed(const Case& planned, const message::Heartbeat& doing) override {
    audience_->status_changed(planned, doing);
  }

  void sample_taken(const Case& planned, const message::Sample& sample) override {
    audience_->sample_taken(planned, sample);
  }

  void reading_taken(const Reading& reading) override {
    journal_.add_reading(reading);
    audience_->reading_taken(reading);
  }

  void case_advanced(const Record& partial, const TimelinePoint& latest) override {
    Record unfinished = partial;
    unfinished.reason = "the run ended during it";
    journal_.add_partial(partial, latest);
    keep(unfinished);
    audience_->case_advanced(unfinished, latest);
  }

  void case_ended(const Record& record) override {
    // Such a run can only add a fault, whether its worker met it or the sensors did.
    if (record.details.flag("ran_again_as_company") &&
        verdict_of(record.outcome) != Verdict::fail &&
        assess_health(conclusion_.result.plan, record).faults.empty())
      return;
    journal_.add(record);
    keep(record);
    audience_->case_ended(judge_case(conclusion_.result.plan, record));
  }

  std::vector<std::size_t> cases_to_repeat() override {
    return judge(conclusion_.result.plan, records_).suspects;
  }

  bool lacks_nvlinks(const DeviceInfo& gpu, const Telemetry& seen) override {
    return hotsoak::lacks_nvlinks(conclusion_.result.plan, gpu, seen);
  }

  void tick() override {
    update_files_if_due();
    audience_->tick();
  }

  Conclusion finish(std::optional<int> signal) {
    conclusion_.signal = signal;
    conclusion_.result.finished = true;
    journal_.close(signal ? signal_name(*signal) : "");
    conclusion_.output_errors = update_files();
    if (auto problem = journal_.problem(); !problem.empty())
      conclusion_.output_errors.push_back(std::move(problem));
    return std::move(conclusion_);
  }

 private:
  /// Writing the files now proves that they can be written, and leaves no earlier run's pass in
  /// them.
  Journal start_outputs() {
    const RunResult& result = conclusion_.result;
    // First, since the files may be meant to go in it. The journal reports a failure.
    std::error_code ignored;
    std::filesystem::create_directories(result.plan.settings.text("results_dir"), ignored);
    for (ResultFile& file : files_) file.update(result);
    return {result.plan.settings.text("results_dir"), result.plan, result.system};
  }

  void keep(const Record& record) {
    // A partial Record yields to the next of its case, and a finished measurement to none.
    std::erase_if(records_, [&](const Record& earlier) {
      return earlier.case_id == record.case_id && earlier.outcome != Outcome::passed;
    });
    records_.push_back(record);
    warn_once(journal_.problem());
    files_behind_ = !files_.empty();
    update_files_if_due();
  }

  /// After every case, unless a vast sweep would then spend its time rewriting them.
  void update_files_if_due() {
    constexpr std::size_t few_cases = 500;
    const bool cheap = conclusion_.result.plan.cases.size() <= few_cases;
    if (!files_behind_ || (!cheap && since_update_.elapsed() <= 20 * update_time_)) return;
    for (const std::string& problem : update_files()) warn_once(problem);
  }

  /// Returns what went wrong. Each file is written whole, so the next update mends it.
  std::vector<std::string> update_files() {
    since_update_.restart();
    RunResult& result = conclusion_.result;
    result.judgement = judge(result.plan, records_);
    result.journal = journal_.path();
    std::vector<std::string> problems;
    for (ResultFile& file : files_) {
      try {
        file.update(result);
      } catch (const InputError& error) {
        problems.emplace_back(error.what());
      }
    }
    files_behind_ = false;
    update_time_ = since_update_.elapsed();
    return problems;
  }

  void warn_once(const std::string& problem) {
    if (!problem.empty() && warned_of_.insert(problem).second) audience_->output_failed(problem);
  }

  Listener* audience_;
  Conclusion conclusion_;
  std::vector<ResultFile> files_;
  Journal journal_;
  std::vector<Record> records_;
  std::set<std::string> warned_of_;
  bool files_behind_ = false;
  Stopwatch since_update_;
  Seconds update_time_{};
};

}  // namespace

Conclusion execute(const Plan& plan, const Inventory& system, SignalQueue& interrupts,
                   Listener& audience) {
  Recorder recorder(plan, system, audience);
  return recorder.finish(supervise(plan, interrupts, recorder));
}

}  // namespace hotsoak
