#include "judge/score.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace hotsoak {
namespace {

double geometric_mean(std::span<const double> values) {
  double logs = 0;
  for (const double value : values) logs += std::log(value);
  return std::exp(logs / static_cast<double>(values.size()));
}

/// The sum over the devices of each one's best verified rate; nothing if any has none.
std::optional<double> node_rate(const ScoreTerm& term, std::span<const CaseResult> results) {
  double total = 0;
  for (const std::vector<std::size_t>& cases : term.cases) {
    double best = 0;
    for (const std::size_t id : cases) {
      const Record& record = results[id];
      const Metric* metric = record.metric_in(term.unit);
      const bool counts = record.outcome == Outcome::passed || record.outcome == Outcome::slow;
      if (counts && metric != nullptr && record.injected.empty())
        best = std::max(best, metric->summary.median);
    }
    if (best == 0) return std::nullopt;
    total += best;
  }
  return total > 0 ? std::optional(total) : std::nullopt;
}

}  // namespace

Score score_of(const Plan& plan, std::span<const CaseResult> results) {
  Score score{.groups = {}, .price_per_hour = plan.price_per_hour};
  std::map<std::string, std::vector<double>> ratios;
  for (const ScoreTerm& term : plan.score_terms) {
    auto group = std::ranges::find(score.groups, term.group, &GroupScore::group);
    if (group == score.groups.end()) group = score.groups.insert(group, {.group = term.group});
    if (const auto rate = node_rate(term, results)) {
      ratios[term.group].push_back(100 * *rate / term.reference);
    } else {
      group->missing_terms.push_back(term.name);
    }
  }
  std::vector<double> parts;
  bool is_whole = true;
  for (GroupScore& group : score.groups) {
    if (group.missing_terms.empty()) group.score = geometric_mean(ratios[group.group]);
    if (!std::ranges::find(plan.score_terms, group.group, &ScoreTerm::group)->in_overall) continue;
    is_whole &= group.score.has_value();
    parts.push_back(group.score.value_or(1));
  }
  if (is_whole && !parts.empty()) score.overall = geometric_mean(parts);
  return score;
}

}  // namespace hotsoak
