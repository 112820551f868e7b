#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>

#include "judge/fleet/fleet.hpp"

namespace hotsoak::fleet {

/// Searches a host's later runs for proof that what failed now passes.
class Retests {
 public:
  /// It copies the passes of these hosts, so the fleet's measurements may change afterwards.
  Retests(const Fleet& fleet, const std::set<Id>& hosts);

  /// The first run after `since` in which the same case passed on the same part, or on the one that
  /// took its place. The case must have been about as large and as long.
  [[nodiscard]] std::optional<Id> of_case(const Measurement& failed, UtcTime since) const;

  /// The run after `since` by which all of the finding's cases had passed. For a finding with no
  /// case, the first that could have shown it and did not.
  [[nodiscard]] std::optional<Id> of_finding(const RunFinding& found, UtcTime since) const;

 private:
  [[nodiscard]] bool stands_for(Id later, Id earlier) const;
  [[nodiscard]] bool repeats(const Measurement& later, const Measurement& failed) const;
  /// The GPUs at the ends of a copy within a host.
  [[nodiscard]] std::array<Id, 2> ends_of(const Measurement& copy) const;
  [[nodiscard]] const Sighting* sighting_of(const Run& run, const Subject& gpu) const;
  [[nodiscard]] bool is_as_strict(const Run& run, const RunFinding& found) const;
  [[nodiscard]] bool could_show(const Run& run, const RunFinding& found) const;
  [[nodiscard]] bool shows(Id run, const Finding& finding) const;

  const Fleet* fleet_;
  /// For each test, a number that is equal for the same work, whatever its size in memory.
  std::vector<Id> work_of_test_;
  /// By host and work, in the order of time.
  std::map<std::pair<Id, Id>, std::vector<Measurement>> passes_;
  std::multimap<Id, const Finding*> findings_of_run_;
};

}  // namespace hotsoak::fleet
