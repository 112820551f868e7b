#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "model/finding.hpp"
#include "model/hardware.hpp"

namespace hotsoak {

/// What was changed about one rule. The rest is as in the rule's row.
struct RulePolicy {
  std::optional<Severity> severity{};
  Values thresholds{};

  bool operator==(const RulePolicy&) const = default;
};

/// What a run is held to. It is stored with the run, so `report` reaches the same verdict.
struct Policy {
  /// Whether warnings fail.
  bool strict = false;
  /// Whether faults from before the run count, as they do in `check`. Otherwise they only warn.
  bool checks_before_load = false;
  /// Checks and ports whose faults from before the run only warn.
  std::vector<std::string> waived{};
  std::string expect_model{};
  Bytes expect_memory{};
  /// What a good node has.
  std::optional<Hardware> expect{};
  /// By code.
  std::map<std::string, RulePolicy, std::less<>> rules{};

  /// Takes over the strictness, severities and thresholds that `site` sets.
  void overrule_by(const Policy& site);
  bool operator==(const Policy&) const = default;
};

}  // namespace hotsoak
