#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "judge/fleet/fleet.hpp"
#include "judge/fleet/rejudge.hpp"

namespace hotsoak::fleet {

struct ReadOptions {
  std::optional<Rejudge> baseline{};
  /// Whether to keep power, temperature and rate over time.
  bool wants_traces = false;
  /// The command's other files, which may lie among the results.
  std::vector<std::filesystem::path> ignored{};
};

/// Files, and all that is visible under folders, each in whichever format its content has. Throws
/// InputError, with the file and the line, and if there is no result at all.
Fleet read_results(std::span<const std::string> paths, const ReadOptions& options);

/// Sets the hosts' locations from a CSV of `hostname,location`.
void read_node_map(const std::filesystem::path& path, Fleet& fleet);

}  // namespace hotsoak::fleet
