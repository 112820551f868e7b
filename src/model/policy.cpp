#include "model/policy.hpp"

namespace hotsoak {

void Policy::overrule_by(const Policy& site) {
  strict |= site.strict;
  for (const auto& [code, changes] : site.rules) {
    RulePolicy& own = rules[code];
    if (changes.severity) own.severity = changes.severity;
    for (const auto& [name, value] : changes.thresholds) own.thresholds[name] = value;
  }
}

}  // namespace hotsoak
