#pragma once

#include <filesystem>
#include <functional>

#include "model/baseline.hpp"
#include "plan/files/yaml_file.hpp"

namespace hotsoak {

enum class BaselineUse : std::uint8_t {
  /// For `check` and `run`: torch-hammer's targets are converted to our way of counting work.
  translated,
  /// For the `torch-hammer` command: targets are not converted, and apply to every memory pattern.
  /// The default floor is 0, and an unknown key is an error.
  as_written
};

/// Reads a baseline in hotsoak's format or torch-hammer's, as YAML or JSON. Throws InputError with
/// the file and the line.
Baseline read_baseline(const std::filesystem::path& path,
                       BaselineUse use = BaselineUse::translated);

/// Reads torch-hammer's format, which maps each model to its targets, its peaks or both.
Baseline read_torch_hammer_baseline(const YamlFile& file, BaselineUse use);

/// Our workload for any spelling of a benchmark of torch-hammer's; empty if there is none.
std::string_view workload_for_benchmark(std::string_view name);

/// Reads one entry of a model's `rates`. An unknown key is offered to `more`, and is an error
/// unless that returns true.
ExpectedRate read_rate(const YamlFile& file, const YAML::Node& node,
                       const std::function<bool(const YamlFile::Item&)>& more = {});

}  // namespace hotsoak
