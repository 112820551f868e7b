#include "judge/rule.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"

namespace hotsoak {

std::span<const RuleFamily> rule_families() {
  static const std::vector<RuleFamily> families{
#define RULE_FAMILY(name) name##_rules(),
#include "judge/rule_families.inc"
#undef RULE_FAMILY
  };
  return families;
}

std::span<const Rule* const> all_rules() {
  static const std::vector<const Rule*> table = [] {
    std::vector<const Rule*> rules;
    for (const RuleFamily& family : rule_families())
      rules.insert(rules.end(), family.rules.begin(), family.rules.end());
    std::ranges::sort(rules, {}, &Rule::code);
    return rules;
  }();
  return table;
}

const Rule* find_rule(std::string_view code) {
  const auto found = std::ranges::lower_bound(all_rules(), code, {}, &Rule::code);
  return found != all_rules().end() && (*found)->code == code ? *found : nullptr;
}

const Rule& rule_named(std::string_view code) {
  std::string wanted = canonical_key(code);
  std::ranges::replace(wanted, '_', '-');
  if (const Rule* rule = find_rule(wanted)) return *rule;
  std::vector<std::string> known;
  for (const Rule* rule : all_rules()) known.emplace_back(rule->code);
  std::optional<std::string> hint = suggest_close(wanted, known);
  const std::string family = wanted.substr(0, wanted.find('.')) + '.';
  std::erase_if(known, [&](const std::string& other) { return !other.starts_with(family); });
  if (!hint && !known.empty()) hint = suggest(wanted, known);
  throw InputError(fmt::format("unknown code '{}'; {}", code,
                               hint.value_or("'hotsoak explain' lists the codes")));
}

std::optional<double> chosen_threshold(const Policy& policy, const Rule& rule) {
  const auto changes = policy.rules.find(rule.code);
  if (changes == policy.rules.end() || !rule.threshold) return std::nullopt;
  const Values& chosen = changes->second.thresholds;
  const auto found = chosen.find(std::string(rule.threshold->name));
  return found == chosen.end() ? std::nullopt : std::optional(found->second);
}

double threshold_of(const Policy& policy, const Rule& rule) {
  return chosen_threshold(policy, rule).value_or(rule.threshold.value_or(Threshold{}).usual);
}

void set_threshold(Policy& policy, const Rule& rule, double value) {
  if (rule.threshold)
    policy.rules[std::string(rule.code)].thresholds[std::string(rule.threshold->name)] = value;
}

Severity severity_of(const Policy& policy, const Rule& rule) {
  const auto changes = policy.rules.find(rule.code);
  Severity severity = rule.severity;
  if (changes != policy.rules.end()) severity = changes->second.severity.value_or(severity);
  if (rule.is_essential) severity = std::max(severity, rule.severity);
  return policy.strict && severity == Severity::warning ? Severity::fault : severity;
}

Outcome outcome_of(const Rule& rule, Severity severity) {
  const Verdict verdict = verdict_of(severity);
  if (verdict == Verdict::pass) return Outcome::passed;
  if (verdict == verdict_of(rule.outcome)) return rule.outcome;
  return verdict == Verdict::fail ? Outcome::unhealthy : Outcome::not_run;
}

std::string advice_of(const Remedy& remedy, DeviceKind kind) {
  const VendorTraits& tools = traits_of(kind);
  return fmt::format(
      fmt::runtime(remedy.advice), fmt::arg("list_gpus", tools.list_gpus),
      fmt::arg("reset", tools.reset), fmt::arg("set_power_limit", tools.set_power_limit),
      fmt::arg("show_clocks", tools.show_clocks), fmt::arg("free_clocks", tools.free_clocks),
      fmt::arg("show_links", tools.show_links), fmt::arg("bug_report", tools.bug_report),
      fmt::arg("show_peer_access", tools.show_peer_access),
      fmt::arg("restore_peer_access", tools.restore_peer_access),
      fmt::arg("turn_on_ecc", tools.turn_on_ecc),
      fmt::arg("keep_driver_ready", tools.keep_driver_ready));
}

}  // namespace hotsoak
