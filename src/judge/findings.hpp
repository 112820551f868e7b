#pragma once

#include <vector>

#include "judge/rule.hpp"

namespace hotsoak {

/// Where something was found.
struct Place {
  Subject subject{};
  /// Whose commands the advice names.
  DeviceKind kind = DeviceKind::other_gpu;
  std::optional<std::size_t> case_id{};
  /// The case's title.
  std::string during{};
  /// Whether the case moves data between devices or ranks.
  bool is_on_link = false;
  /// Whether it is a stretch of sensor readings, in which the case only happened to run.
  bool is_of_sensor = false;
  /// Set before any load, to the name that `--waive` takes.
  std::string_view check{};

  /// The same part, before any load.
  [[nodiscard]] Place before_load(std::string_view check_name) const {
    return {.subject = subject, .kind = kind, .check = check_name};
  }
};

/// Gives a finding the rule's action and advice for that place.
void set_remedy(Finding& finding, const Rule& rule, const Place& place);
void set_remedy(Finding& finding, const Remedy& remedy, DeviceKind kind);

/// Collects what rules find, and gives each finding its severity under the policy, and its remedy.
class Findings {
 public:
  Findings(const Policy& policy, std::vector<Finding>& found) : policy_(&policy), found_(&found) {}

  /// The reference holds until the next call.
  Finding& add(const Rule& rule, const Place& place, std::string message, Values values = {});

  [[nodiscard]] const Policy& policy() const { return *policy_; }
  [[nodiscard]] double threshold(const Rule& rule) const { return threshold_of(*policy_, rule); }

 private:
  const Policy* policy_;
  std::vector<Finding>* found_;
};

}  // namespace hotsoak
