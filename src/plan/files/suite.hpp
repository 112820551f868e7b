#pragma once

#include <filesystem>

#include "plan/request.hpp"

namespace YAML {
class Node;
}

namespace hotsoak {

class YamlFile;

/// The workload that a file names there.
const Workload* workload_at(const YamlFile& file, const YAML::Node& name);

/// Throws InputError with the file, the line and, for a misspelt name, the nearest one.
Suite read_suite(const std::filesystem::path& path);

/// One of the profiles that come with hotsoak, or else a file.
Suite read_profile(const std::string& name_or_path);

}  // namespace hotsoak
