// Faults that --inject planted. They test hotsoak, and say nothing about the node.

#include "judge/rules/injection.hpp"

#include <set>

namespace hotsoak {

constexpr Rule inject_caught{.code = "inject.caught",
                             .meaning =
                                 "A fault injected with --inject was caught. The run fails, as it "
                                 "should. No host or part is to blame.",
                             .certainty = "It says nothing about the hardware.",
                             .remedy = {Action::none, "nothing: the fault was injected"},
                             .is_essential = true};

namespace {

constexpr Rule inject_missed{
    .code = "inject.missed",
    .severity = Severity::unknown,
    .meaning =
        "A fault injected with --inject was not caught, so this case proves less than it should.",
    .certainty = "It says nothing about the hardware.",
    .remedy = {Action::retest, "run it again with more --iterations"},
    .is_essential = true};

}  // namespace

bool can_be_injected(const Rule& rule) {
  return rule.severity == Severity::fault && rule.outcome != Outcome::unhealthy;
}

void mark_as_injected(Finding& finding) {
  finding.code = inject_caught.code;
  finding.action = inject_caught.remedy.action;
  finding.advice = inject_caught.remedy.advice;
  finding.subject = {};
}

void account_for_injection(const Node& node, const Policy& policy, std::vector<Finding>& found) {
  std::set<std::size_t> not_passed;
  for (Finding& finding : found) {
    if (finding.cases.empty() || finding.outcome == Outcome::passed) continue;
    const NodeCase& one = node.case_with(finding.cases.front());
    not_passed.insert(one.planned->id);
    if (finding.severity == Severity::fault && !one.record.injected.empty() &&
        !one.device->info->fault && can_be_injected(*find_rule(finding.code))) {
      mark_as_injected(finding);
      finding.message += " (the fault was injected)";
    }
  }
  Findings findings(policy, found);
  for (const NodeCase& one : node.cases()) {
    if (!one.record.injected.empty() && !not_passed.contains(one.planned->id))
      findings.add(inject_missed, {.case_id = one.planned->id, .during = one.place.during},
                   "the injected fault was not caught");
  }
}

RuleFamily injection_rules() { return {.rules = {&inject_caught, &inject_missed}}; }

}  // namespace hotsoak
