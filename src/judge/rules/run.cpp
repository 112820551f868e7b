// What a run as a whole left undone.

#include "judge/rules/run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "judge/node.hpp"
#include "judge/remedies.hpp"
#include "judge/rules/fabric.hpp"

namespace hotsoak {

constexpr Rule run_unfinished{
    .code = "run.unfinished",
    .severity = Severity::unknown,
    .meaning = "The run was killed or is still running, or its file holds no result.",
    .certainty = "Unsure. A node that crashes under load also leaves an unfinished run.",
    .remedy = {Action::retest, "find out what ended the run, and run it again"},
    .is_essential = true};

constexpr Rule baseline_unmatched{
    .code = "baseline.unmatched",
    .severity = Severity::unknown,
    .meaning = "The given baseline has no entry for any of the cases.",
    .certainty =
        "It says nothing about the hardware, unless this is not the model that you ordered.",
    .remedy = {Action::fix_software,
               "compare the baseline's models, workloads and parameters with the results"}};

constexpr Rule results_incomplete{
    .code = "results.incomplete",
    .severity = Severity::unknown,
    .meaning =
        "A stored file lacks the data that a baseline or a policy needs. A CSV has outcomes and "
        "rates, but few sensor readings.",
    .certainty = "It says nothing about the hardware.",
    .remedy = {Action::retest, "run 'hotsoak report' on the runs' journals"}};

namespace {

constexpr Rule run_no_device{
    .code = "run.no-device",
    .severity = Severity::unknown,
    .meaning = "Nothing was tested, usually because no GPU was usable.",
    .certainty = "Unsure. The cause can be the driver, the job's settings or the hardware.",
    .remedy = {Action::fix_software, "follow the steps in the message, or run 'hotsoak doctor'"},
    .is_essential = true};

constexpr Rule run_test_skipped{
    .code = "run.test-skipped",
    .severity = Severity::unknown,
    .meaning = "A test of the gpubench command, or a case of --retest, could not run.",
    .certainty = "It says nothing about the hardware.",
    .remedy = remedy::run_again,
    .is_essential = true};

constexpr Rule baseline_partial{
    .code = "baseline.partial",
    .severity = Severity::warning,
    .meaning = "The baseline has no entry for one device, or one of its entries cannot be used.",
    .certainty = "It says nothing about the hardware.",
    .remedy = {Action::fix_software, ""}};

constexpr Rule speed_no_table{
    .code = "speed.no-table",
    .severity = Severity::warning,
    .meaning =
        "The built-in table lists this GPU model, but does not apply here. The device is a virtual "
        "GPU or a partition, or its power limit is unknown or under half the usual value.",
    .certainty = "It says nothing about the hardware.",
    .remedy = {Action::fix_software, "give a --baseline from a good node of this kind"}};

const Rule& rule_for_notice(Notice::Kind kind) {
  switch (kind) {
    case Notice::Kind::test_skipped: return run_test_skipped;
    case Notice::Kind::baseline_unmatched: return baseline_unmatched;
    case Notice::Kind::baseline_partial: return baseline_partial;
    case Notice::Kind::table_unfit: return speed_no_table;
    default: break;
  }
  return run_no_device;
}

/// Any rank can have stopped a run that had only cases across ranks left.
bool waited_for_other_ranks(const Node& node) {
  bool has_any = false;
  for (const NodeCase& one : node.cases()) {
    if (one.record.outcome != Outcome::not_run) continue;
    if (!one.planned->spans_ranks()) return false;
    has_any = true;
  }
  return has_any;
}

void test_run(const Node& node, Findings& findings) {
  const Plan& plan = node.plan();
  for (const Notice& notice : plan.notices) {
    // Those are faults of the node.
    if (notice.absent_gpu || notice.kind == Notice::Kind::silent_driver ||
        blames_node(notice, findings.policy()))
      continue;
    const NodeDevice* device = node.find_device(notice.device);
    findings.add(rule_for_notice(notice.kind), device == nullptr ? node.place() : device->place,
                 notice.text);
  }
  const auto says_why = [&](const Notice& notice) {
    if (notice.kind == Notice::Kind::broken_fabric && blames_node(notice, findings.policy()))
      return severity_of(findings.policy(), fabric_down) > Severity::warning;
    return rule_for_notice(notice.kind).is_essential;
  };
  if (plan.cases.empty() && node.evidence().finished && !plan.serves_rank_zero &&
      !plan.is_health_check() && std::ranges::none_of(plan.notices, says_why))
    findings.add(run_no_device, node.place(), "the run had no case");
  if (!node.evidence().finished)
    findings
        .add(run_unfinished, waited_for_other_ranks(node) ? Place{} : node.place(),
             unfinished_text(plan))
        .rank = 0;
}

}  // namespace

std::string unfinished_text(const Plan& plan) {
  return fmt::format("unfinished: run {} was killed, or is still going", plan.run_id);
}

RuleFamily run_rules() {
  return {.rules = {&run_unfinished, &run_no_device, &run_test_skipped, &baseline_unmatched,
                    &baseline_partial, &speed_no_table, &results_incomplete},
          .test_node = test_run};
}

}  // namespace hotsoak
