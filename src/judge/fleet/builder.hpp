#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "judge/fleet/fleet.hpp"
#include "model/evidence.hpp"
#include "model/judgement.hpp"

namespace hotsoak::fleet {

/// What `report` is asked to do.
struct Criteria {
  /// From `--policy` and `--strict`. It overrules the policy of each stored run.
  Policy site{};
  /// Thresholds from the other flags, for comparing hosts and for other tools' results.
  Policy flags{};
  /// It takes the place of the runs' own.
  std::optional<Baseline> baseline{};
  std::vector<std::string> expected_hosts{};
  /// Only results whose workload has this in its name, and those of this type. Empty is any.
  std::string workload_part{};
  std::string dtype{};
  /// Whether to keep power, temperature and rate over time.
  bool wants_traces = false;
  /// Whether to keep each run's counters and temperatures.
  bool wants_history = false;
  /// If set, it gets each run that has its evidence, before that is judged.
  std::function<void(Evidence&)> on_run{};
};

/// Each device's `power_w` and `temperature_c`, in the run's time.
using SensorTraces = std::map<std::string, std::vector<TimelinePoint>>;

/// What can be worked out of a result without the Fleet, and so on any thread.
struct ResultOutline {
  KeyedTest test;
  CaseFacts facts;
};

struct JudgedRun {
  Evidence evidence;
  Judgement judgement;
  /// One for each result.
  std::vector<ResultOutline> outlines;
  /// Whether the criteria's baseline has a rate for any of it.
  bool has_baseline = false;
};

/// A run whose file has its judged results, and not the evidence behind them.
struct StatedRun {
  /// It has no cases and no records.
  Evidence outline;
  std::vector<CaseResult> results{};
  /// Those that belong to no case.
  std::vector<std::string> warnings{};
};

/// What a baseline must know of a row, beyond its Measurement.
struct RowContext {
  /// Whether it is `slow` for a reason that no baseline overrules, such as its siblings.
  bool stays_slow = false;
  /// The share of its host's cores that a CPU had.
  double granted = 1;
};

/// Makes a Fleet of stored results. It judges each run as it comes, and keeps only its findings and
/// a few numbers for each result, so that ten thousand runs fit in memory.
class Builder {
 public:
  explicit Builder(Criteria criteria);

  /// For the ids of hosts, devices, tests and texts.
  Fleet& fleet() { return fleet_; }
  [[nodiscard]] const Criteria& criteria() const { return criteria_; }

  /// These throw InputError if the baseline has a rate in a unit that its case does not have.
  void add_run(Evidence evidence, const SensorTraces& traces = {}) {
    JudgedRun judged = judge_run(std::move(evidence));
    add_run(judged, traces);
  }
  /// The first half of that. Unless the criteria have `on_run`, any thread may call it at any time.
  [[nodiscard]] JudgedRun judge_run(Evidence evidence) const;
  /// The second half. It takes what it keeps, and leaves the rest for the caller to free.
  void add_run(JudgedRun& judged, const SensorTraces& traces);
  void add_run(const StatedRun& run);

  void add_row(Measurement row, RowContext context);
  /// A finding that a file states, or that its reader met.
  void add_finding(const Rule& rule, std::string_view host, std::string message);

  /// Throws InputError if the criteria leave no result.
  Fleet finish() &&;

 private:
  /// Returns the run's place among the Fleet's, if it has one.
  Id add_outline(const Evidence& run);
  Id device_named(const Plan& plan, const std::string& name);
  Measurement measurement_of(const Plan& plan, const CaseResult& result,
                             const ResultOutline& outline);
  void add_timeline(const Measurement& measured, const Record& record);
  void keep_findings(const Plan& plan, Id run, Judgement& judgement,
                     std::span<const Measurement> measurements);
  [[nodiscard]] bool matches_choice(Id id) const;
  /// Counts it if it is not.
  bool is_chosen(const Measurement& measured);
  const std::optional<Reference>& baseline_for_rows(Id test);
  void add_row(Measurement row, RowContext context, const std::optional<Reference>& reference);

  Criteria criteria_;
  Fleet fleet_;
  std::map<Id, std::optional<Reference>> row_references_;
  bool baseline_has_any_ = false;
  bool has_own_rows_ = false;
  std::size_t not_chosen_ = 0;
};

}  // namespace hotsoak::fleet
