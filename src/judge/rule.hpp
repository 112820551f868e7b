#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "model/policy.hpp"

namespace hotsoak {

class Findings;
class Node;
namespace fleet {
class Fleet;
struct Measurement;
}  // namespace fleet

/// A number that a policy can change.
struct Threshold {
  /// It ends in its unit.
  std::string_view name;
  double usual = 0;
  std::string_view help{};
  double least = 0;
  double most = 1e18;
};

struct Remedy {
  Action action = Action::none;
  /// `{reset}` and the like stand for the commands in VendorTraits.
  std::string_view advice{};
};

/// One row of the rule table. `explain`, the page of codes and `--policy` all work from it.
struct Rule {
  /// `area.what`. Once released, it keeps its meaning.
  std::string_view code;
  Severity severity = Severity::fault;
  /// What it makes of a case's result, if it fails the case or leaves it unknown.
  Outcome outcome = Outcome::unhealthy;
  /// For people: what was seen, and how sure a sign of trouble that is.
  std::string_view meaning{};
  std::string_view certainty{};
  Remedy remedy{};
  /// Other remedies for other subjects. A failure that has one `on_link` can be a link's fault.
  std::optional<Remedy> on_host{};
  std::optional<Remedy> on_disk{};
  std::optional<Remedy> on_link{};
  std::optional<Threshold> threshold{};
  /// Whether the work was not shown to be right. No policy can make that a pass.
  bool is_essential = false;
};

/// The rules of one file in judge/rules/, with the functions that test them. Any may be null.
struct RuleFamily {
  std::vector<const Rule*> rules;
  /// Looks at the evidence of one run.
  void (*test_node)(const Node& node, Findings& findings) = nullptr;
  /// Looks at one row of a CSV or of another tool's output, which has no evidence behind it.
  void (*test_row)(fleet::Fleet& all, fleet::Measurement& row) = nullptr;
  /// Compares hosts and runs.
  void (*test_fleet)(fleet::Fleet& all, Findings& findings) = nullptr;
};

/// The build finds the files, and each NAME.cpp defines NAME_rules().
#define RULE_FAMILY(name) RuleFamily name##_rules();
#include "judge/rule_families.inc"
#undef RULE_FAMILY

std::span<const RuleFamily> rule_families();

/// In the order of their codes.
std::span<const Rule* const> all_rules();
/// Null if no rule has the code.
const Rule* find_rule(std::string_view code);
/// Takes any letter case, and `_` for `-`. Throws InputError, which suggests the nearest code.
const Rule& rule_named(std::string_view code);

/// The rule's threshold if the policy sets it.
std::optional<double> chosen_threshold(const Policy& policy, const Rule& rule);
/// That, or else its usual value.
double threshold_of(const Policy& policy, const Rule& rule);
void set_threshold(Policy& policy, const Rule& rule, double value);

Severity severity_of(const Policy& policy, const Rule& rule);
/// What a finding of that severity makes of a case's result.
Outcome outcome_of(const Rule& rule, Severity severity);

/// The advice with one maker's commands in it.
std::string advice_of(const Remedy& remedy, DeviceKind kind);

}  // namespace hotsoak
