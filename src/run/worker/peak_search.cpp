#include "run/worker/peak_search.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "run/worker/measure.hpp"
#include "workloads/compute/peak_shapes.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

constexpr std::size_t shapes_varied = 2;
constexpr std::size_t finalists = 3;

struct Trial {
  Fields shape;
  std::string label;
  double rate;
};

StopRule brief(const StopRule& whole) {
  constexpr std::size_t few = 3;
  const std::size_t samples = std::min(whole.max_samples.value_or(few), few);
  return {.warmup_samples = 0,
          .min_samples = samples,
          .max_samples = whole.max_samples ? std::optional(samples) : std::nullopt,
          .min_time = whole.max_time / 50,
          .max_time = whole.max_time / 50};
}

StopRule halved(StopRule rule) {
  rule.min_time /= 2;
  rule.max_time /= 2;
  return rule;
}

std::vector<Trial> best_of(std::vector<Trial> trials, std::size_t count) {
  std::ranges::stable_sort(trials, std::greater(), &Trial::rate);
  trials.resize(std::min(trials.size(), count));
  return trials;
}

/// Tries up to 15 output shapes, and then five more depths for the best two. The best three run for
/// half of the duration. The result's `details.run_again` is the command for the winning shape.
class PeakSearch {
 public:
  PeakSearch(const message::Assign& assignment, Device& device,
             const SupervisorConnection& supervisor)
      : assignment_(&assignment),
        planned_(&assignment.planned),
        device_(&device),
        supervisor_(&supervisor),
        last_failure_(
            blank_record(*planned_, assignment.device, Outcome::not_run,
                         "no shape fits in a quarter of the free memory; end other jobs on "
                         "the device or give smaller sizes")) {}

  Record run() {
    const PeakShapes shapes(planned_->params, assignment_->device, device_->free_memory());
    const Seconds budget = std::max(Seconds(60), 6 * planned_->stop.max_time);
    try_briefly(shapes.first(), budget * 2 / 3);
    for (const Trial& good : best_of(trials_, shapes_varied))
      try_briefly(shapes.variations_of(good.shape), budget);

    std::vector<Trial> sustained;
    for (const Trial& good : best_of(trials_, finalists))
      try_shape(good.shape, halved(planned_->stop), "finalist", sustained);
    if (has_failed() || sustained.empty()) return last_failure_;
    return measure_winner(best_of(sustained, finalists));
  }

 private:
  [[nodiscard]] bool has_failed() const {
    return verdict_of(last_failure_.outcome) == Verdict::fail;
  }

  void try_briefly(const std::vector<Fields>& shapes, Seconds deadline) {
    for (const Fields& shape : shapes) {
      if (std::ranges::count(seen_, shape) > 0) continue;
      seen_.push_back(shape);
      if (!trials_.empty() && clock_.elapsed() > deadline) {
        ++out_of_time_;
        continue;
      }
      try_shape(shape, brief(planned_->stop), "trying", trials_);
    }
  }

  void try_shape(const Fields& shape, const StopRule& stop, std::string_view stage,
                 std::vector<Trial>& passed) {
    if (has_failed()) return;
    message::Assign trial = assignment_of(shape);
    trial.planned.stop = stop;
    trial.planned.inject.clear();
    const std::string status = fmt::format("{} {}", stage, trial.planned.label);
    // The supervisor and the other devices see the whole search as the case's preparation.
    const SupervisorConnection aside{.send =
                                         [&](const message::Message& sent) {
                                           const auto* beat =
                                               std::get_if<message::Heartbeat>(&sent);
                                           if (beat == nullptr) return;
                                           supervisor_->send(message::Heartbeat{
                                               .step = fmt::format("{} ({})", beat->step, status),
                                               .allowance = beat->allowance});
                                         },
                                     .start_together = [] {},
                                     .was_suspended = supervisor_->was_suspended};
    const Record record = measure(trial, *device_, aside);
    if (record.outcome == Outcome::passed) {
      passed.push_back({shape, record.label, record.rate()->summary.median});
    } else {
      last_failure_ = as_found(record);
    }
  }

  Record measure_winner(const std::vector<Trial>& ranked) {
    SupervisorConnection supervisor = *supervisor_;
    supervisor.send = [&](message::Message sent) {
      if (auto* partial = std::get_if<message::Partial>(&sent))
        partial->record = as_found(partial->record);
      supervisor_->send(sent);
    };
    Record record = as_found(measure(assignment_of(ranked.front().shape), *device_, supervisor));
    std::vector<std::string> rates;
    for (const Trial& trial : ranked)
      rates.push_back(fmt::format("{} at {}", trial.label, format_figure(trial.rate)));
    record.details.set("finalists", fmt::format("{}", fmt::join(rates, ", ")));
    record.details.set("shapes_measured", static_cast<std::int64_t>(trials_.size()));
    record.details.set("shapes_refused",
                       static_cast<std::int64_t>(seen_.size() - trials_.size() - out_of_time_));
    record.details.set("shapes_out_of_time", static_cast<std::int64_t>(out_of_time_));
    if (record.outcome == Outcome::passed) {
      record.warnings.push_back(
          fmt::format("the best of {} is not compared with a baseline or a fleet; to run it as a "
                      "fixed case, use: {}",
                      counted(trials_.size(), "shape"), record.details.text("run_again")));
    }
    return record;
  }

  [[nodiscard]] message::Assign assignment_of(const Fields& shape) const {
    message::Assign fixed = *assignment_;
    fixed.planned.params = shape;
    fixed.planned.label = find_workload(planned_->workload).label(shape);
    return fixed;
  }

  /// Marks the Record of one shape as the result of the search.
  [[nodiscard]] Record as_found(Record record) const {
    std::string command = "hotsoak run " + record.workload;
    for (const auto& [key, value] : record.params)
      command += fmt::format(" --{} {}", key, to_text(value));
    command += " --device " + record.device;
    if (record.backend == "torch") command += " --backend torch";
    if (planned_->stop.has_duration())
      command += fmt::format(" --duration {:g}s", planned_->stop.max_time.count());
    record.details.set("run_again", command);
    record.params.set("find_peak", true);
    record.label = find_workload(record.workload).label(record.params);
    return record;
  }

  const message::Assign* assignment_;
  const Case* planned_;
  Device* device_;
  const SupervisorConnection* supervisor_;
  Stopwatch clock_;
  std::vector<Fields> seen_;
  std::vector<Trial> trials_;
  std::size_t out_of_time_ = 0;
  /// The Record of the latest shape that did not pass.
  Record last_failure_;
};

}  // namespace

Record find_peak(const message::Assign& assignment, Device& device,
                 const SupervisorConnection& supervisor) {
  return PeakSearch(assignment, device, supervisor).run();
}

}  // namespace hotsoak
