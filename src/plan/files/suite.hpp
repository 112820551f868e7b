#pragma once

#include <filesystem>

#include "plan/request.hpp"

namespace YAML {
class Node;
}

namespace hotsoak {

class YamlFile;

/// The workload that the node names. Throws InputError with the node's line if there is none.
const Workload* workload_at(const YamlFile& file, const YAML::Node& name);

/// Throws InputError with the file, the line and, for a misspelt name, the nearest one.
Suite read_suite(const std::filesystem::path& path);

/// Reads the built-in profile of that name, or else the suite at that path.
Suite read_profile(const std::string& name_or_path);

}  // namespace hotsoak
