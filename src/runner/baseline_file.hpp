#pragma once

#include <filesystem>
#include <functional>

#include "judge/baseline.hpp"
#include "runner/yaml_file.hpp"

namespace hotsoak {

/// Our own form or either of torch-hammer's, as YAML or JSON. Throws InputError with the file and
/// the line.
Baseline read_baseline(const std::filesystem::path& path);

/// A mapping of models to their targets, their peaks or both.
Baseline read_torch_hammer_baseline(const YamlFile& file);

/// One of a model's `rates`. `more` is given each key that this does not know, and says whether it
/// does.
ExpectedRate read_rate(const YamlFile& file, const YAML::Node& node,
                       const std::function<bool(const YamlFile::Item&)>& more = {});

}  // namespace hotsoak
