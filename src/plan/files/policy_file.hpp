#pragma once

#include <filesystem>

#include "model/policy.hpp"

namespace hotsoak {

/// A site's severities and thresholds, as YAML or JSON. Throws InputError with the file and the
/// line.
Policy read_policy(const std::filesystem::path& path);

}  // namespace hotsoak
