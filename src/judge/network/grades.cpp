#include "judge/network/grades.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/errors.hpp"
#include "judge/network/line_rates.hpp"
#include "judge/rules/cases.hpp"
#include "judge/rules/speed.hpp"

namespace hotsoak {
namespace {

/// Equal for groups that should be equally fast.
struct Likeness {
  std::size_t hosts;
  std::size_t members;
  std::optional<std::size_t> device;
  std::set<std::string> models;
  bool is_on_nvlink;

  auto operator<=>(const Likeness&) const = default;
};

class Grader {
 public:
  Grader(const GroupRun& run, const Case& planned, const Policy& policy)
      : run_(&run),
        planned_(&planned),
        grouping_(planned.data_path.value_or(DataPath{}).grouping.value_or(Grouping{})),
        margin_(slow_margin(policy)) {}

  std::vector<Grade> grade() {
    std::map<std::string_view, std::size_t> places;
    for (std::size_t i = 0; i < run_->hosts.size(); ++i) places[run_->hosts[i].name] = i;
    for (const Trial& trial : run_->trials) {
      Grade& grade = grades_.emplace_back();
      if (trial.hosts.empty() || trial.members == 0) throw InputError("a group has no members");
      for (const std::string& name : trial.hosts) {
        if (!places.contains(name)) throw InputError("a group has the unknown host " + name);
        grade.hosts.push_back(places[name]);
      }
    }
    find_usual_rates();
    for (std::size_t i = 0; i < grades_.size(); ++i) grade_one(run_->trials[i], grades_[i]);
    return std::move(grades_);
  }

 private:
  [[nodiscard]] Likeness likeness_of(const Trial& trial, const Grade& grade) const {
    Likeness likeness{
        trial.hosts.size(), trial.members, trial.device, {}, is_interconnect(trial.transport)};
    for (const std::size_t host : grade.hosts) likeness.models.insert(run_->hosts[host].model);
    return likeness;
  }

  /// Groups that run at the same time may share switches or CPUs. So only full rounds set the
  /// standard, and any other round can only do better.
  void find_usual_rates() {
    std::map<std::size_t, std::size_t> groups_in_round;
    std::size_t fullest = 0;
    for (const Trial& trial : run_->trials) {
      if (trial.stage == SearchStage::survey)
        fullest = std::max(fullest, ++groups_in_round[trial.round]);
    }
    std::map<Likeness, std::vector<double>> rates;
    for (std::size_t i = 0; i < grades_.size(); ++i) {
      const Trial& trial = run_->trials[i];
      const bool counts = trial.stage == SearchStage::survey
                              ? 3 * groups_in_round[trial.round] >= 2 * fullest
                              : trial.stage == SearchStage::gpus ||
                                    (trial.stage == SearchStage::halves && trial.hosts.size() != 2);
      if (trial.stage == SearchStage::control && trial.outcome == Outcome::passed)
        controls_[{trial.round, likeness_of(trial, grades_[i])}] = trial.rate;
      if (counts && trial.outcome == Outcome::passed)
        rates[likeness_of(trial, grades_[i])].push_back(trial.rate);
    }
    for (auto& [likeness, found] : rates) {
      if (found.size() < 2) continue;
      std::ranges::sort(found, std::greater());
      // Three bad hosts can spoil all but one of a few groups, and a checked rate cannot be too
      // high.
      usual_[likeness] = found[found.size() <= 16 ? 0 : (found.size() / 4) - 1];
    }
  }

  [[nodiscard]] std::optional<Reference> line_reference(const Trial& trial,
                                                        const Grade& grade) const {
    if (grade.hosts.size() < 2 || trial.device || is_interconnect(trial.transport) ||
        trial.transport == "Socket")
      return std::nullopt;
    std::optional<Reference> least;
    bool is_guide = grouping_.tests_ports && !reaches_line_rate(trial.transport);
    for (const std::size_t place : grade.hosts) {
      const GroupHost& host = run_->hosts[place];
      std::optional<Reference> own;
      if (grouping_.tests_ports && host.port)
        own = port_reference(*host.port, planned_->device != "cpu", trial.size);
      if (grouping_.fills_ports) own = collective_reference(host, trial.members, trial.size);
      if (!own) return std::nullopt;
      is_guide |= own->kind == ReferenceKind::guide;
      if (!least || own->floor < least->floor) least = own;
    }
    if (least && is_guide) least->kind = ReferenceKind::guide;
    return least;
  }

  [[nodiscard]] std::vector<Reference> references_of(const Trial& trial, const Grade& grade) const {
    std::vector<Reference> references;
    // A collective's baseline is for all of its hosts.
    if (grouping_.tests_ports || grade.hosts.size() == run_->hosts.size()) {
      std::ranges::copy_if(
          planned_->references, std::back_inserter(references), [&](const Reference& any) {
            return any.kind == ReferenceKind::baseline && any.unit == "GB/s" && !trial.device;
          });
    }
    if (const auto line = line_reference(trial, grade)) references.push_back(*line);
    if (const auto usual = usual_.find(likeness_of(trial, grade)); usual != usual_.end()) {
      // Whatever slows all groups for a while is no fault of this one.
      const auto control = controls_.find({trial.round, usual->first});
      const double expected =
          std::min(usual->second, control == controls_.end() ? HUGE_VAL : control->second);
      // The way between racks is longer, and TCP's rate depends on what else the CPUs do.
      const bool varies = trial.stage == SearchStage::racks || trial.transport == "tcp" ||
                          trial.transport == "Socket";
      references.push_back({.kind = ReferenceKind::siblings,
                            .source = "similar groups",
                            .unit = "GB/s",
                            .expected = expected,
                            .floor = std::pow(1 - margin_, varies ? 2 : 1) * expected});
    }
    return references;
  }

  void grade_one(const Trial& trial, Grade& grade) const {
    if (trial.outcome != Outcome::passed) {
      grade.failure = &rule_for(trial.outcome);
      return;
    }
    const Speed speed{.median = trial.rate, .at_most = trial.at_most};
    for (Reference& reference : references_of(trial, grade)) {
      if (reference.kind == ReferenceKind::guide) {
        if (shortfall_of(speed, reference.floor) == &speed_slow)
          grade.missed_guide = std::move(reference);
      } else if (!grade.reference || reference.floor > grade.reference->floor) {
        grade.reference = std::move(reference);
      }
    }
    const Rule* shortfall = grade.reference ? shortfall_of(speed, grade.reference->floor) : nullptr;
    grade.is_slow = shortfall != nullptr && shortfall != &speed_unsteady;
    if (grade.is_slow) grade.failure = shortfall;
  }

  const GroupRun* run_;
  const Case* planned_;
  Grouping grouping_;
  double margin_;
  std::vector<Grade> grades_;
  std::map<Likeness, double> usual_;
  /// By round.
  std::map<std::pair<std::size_t, Likeness>, double> controls_;
};

}  // namespace

std::vector<Grade> grade_trials(const GroupRun& run, const Case& planned, const Policy& policy) {
  return Grader(run, planned, policy).grade();
}

}  // namespace hotsoak
