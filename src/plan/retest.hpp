#pragma once

#include <set>

#include "model/evidence.hpp"
#include "plan/request.hpp"

/// Turns the cases of stored runs back into a request.
namespace hotsoak {

/// The options that plan the same case again, for as long as it ran.
GivenOptions options_to_repeat(const Evidence& run, const Case& planned);

/// The settings that say what the run's node was held to, where they differ from the defaults.
GivenOptions standards_of(const Plan& plan);

/// Gathers cases of stored runs, each once, for the devices that the node has now.
class RetestSuite {
 public:
  explicit RetestSuite(std::span<const DeviceInfo> devices) : devices_(devices) {}

  /// Adds those cases of the run. Cases that ran together do so again.
  void add(const Evidence& run, const std::set<std::size_t>& case_ids);

  /// The device that is the old one, or has taken its slot. Null if there is none.
  [[nodiscard]] const DeviceInfo* successor_of(const DeviceInfo& old) const;

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  /// The cases that cannot be run here, each with the reason.
  [[nodiscard]] const std::set<std::string>& obstacles() const { return obstacles_; }

 private:
  std::optional<Entry> entry_for(const Evidence& run, const Case& planned);

  std::span<const DeviceInfo> devices_;
  std::vector<Entry> entries_;
  /// For each step that was added, what it runs and where, and its first entry.
  std::map<std::string, std::size_t> steps_;
  std::set<std::string> obstacles_;
};

}  // namespace hotsoak
