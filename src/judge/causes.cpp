#include "judge/causes.hpp"

#include <map>

#include "judge/rules/cases.hpp"

namespace hotsoak {
namespace {

/// The device, without the unit within it.
Subject whole_of(Subject subject) {
  subject.sm = subject.core = std::nullopt;
  return subject;
}

}  // namespace

void adopt_remedy(const Finding& cause, Finding& symptom) {
  symptom.action = cause.action;
  symptom.advice = cause.advice;
}

void adopt_remedies_of_causes(std::span<Finding> findings) {
  std::map<Subject, const Finding*> losses;
  std::map<std::pair<Subject, std::size_t>, const Finding*> causes;
  for (const Finding& finding : findings) {
    if (finding.code == gpu_lost.code) losses.emplace(finding.subject, &finding);
    const bool is_a_cause = finding.outcome == Outcome::unhealthy && !finding.cases.empty() &&
                            find_rule(finding.code)->severity == Severity::fault;
    if (!is_a_cause) continue;
    const Finding*& worst = causes[{whole_of(finding.subject), finding.cases.front()}];
    if (worst == nullptr || is_worse(finding, *worst)) worst = &finding;
  }
  for (Finding& finding : findings) {
    if (finding.severity != Severity::fault || finding.cases.empty()) continue;
    const bool is_a_symptom = finding.outcome != Outcome::unhealthy;
    const auto loss = losses.find(whole_of(finding.subject));
    const auto cause = causes.find({whole_of(finding.subject), finding.cases.front()});
    if (loss != losses.end() && (is_a_symptom || finding.code == device_failed.code)) {
      adopt_remedy(*loss->second, finding);
    } else if (is_a_symptom && cause != causes.end()) {
      adopt_remedy(*cause->second, finding);
    }
  }
}

}  // namespace hotsoak
