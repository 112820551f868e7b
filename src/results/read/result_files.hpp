#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "judge/fleet/builder.hpp"
#include "judge/fleet/fleet.hpp"

namespace hotsoak::fleet {

/// Files, and all that is visible under folders, each in whichever format its content has. Throws
/// InputError, with the file and the line, and if there is no result at all. `ignored` are the
/// command's other files, which may lie among the results.
Fleet read_results(std::span<const std::string> paths, const Criteria& criteria,
                   std::span<const std::filesystem::path> ignored = {});

/// Sets the hosts' locations from a CSV of `hostname,location`.
void read_node_map(const std::filesystem::path& path, Fleet& fleet);

}  // namespace hotsoak::fleet
