#pragma once

#include <filesystem>
#include <functional>

#include "model/baseline.hpp"
#include "plan/files/yaml_file.hpp"

namespace hotsoak {

enum class BaselineUse : std::uint8_t {
  /// For `check` and `run`: a target of torch-hammer's is put in our counts.
  translated,
  /// For the `torch-hammer` command: a target stays as it is written, holds for any pattern, and
  /// has
  /// a floor of 0 unless it gives one. An unknown key is an error.
  as_written
};

/// Our own form or either of torch-hammer's, as YAML or JSON. Throws InputError with the file and
/// the line.
Baseline read_baseline(const std::filesystem::path& path,
                       BaselineUse use = BaselineUse::translated);

/// A mapping of models to their targets, their peaks or both.
Baseline read_torch_hammer_baseline(const YamlFile& file, BaselineUse use);

/// Our workload for any spelling of a benchmark of torch-hammer's; empty if there is none.
std::string_view workload_for_benchmark(std::string_view name);

/// One of a model's `rates`. `more` is given each key that this does not know, and says whether it
/// does.
ExpectedRate read_rate(const YamlFile& file, const YAML::Node& node,
                       const std::function<bool(const YamlFile::Item&)>& more = {});

}  // namespace hotsoak
