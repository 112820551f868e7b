#pragma once

#include <filesystem>

#include "compat/torch_hammer/benchmarks.hpp"

namespace hotsoak::compat::hammer {

struct ConfigEntry {
  const Benchmark* benchmark;
  /// By the names of flags.
  GivenOptions flags{};
  bool enabled = true;
  /// As Entry::origin.
  std::string origin{};
};

struct Config {
  /// `profile`, `platform` and `description`.
  Fields about{};
  /// Those of `runtime`, over those of `global`, over those at the top level.
  GivenOptions flags{};
  std::vector<ConfigEntry> entries{};
};

/// Throws InputError with the file, the line and the cause.
Config read_config(const std::filesystem::path& path, std::span<const Option> flags);

/// Whether it is a file that has torch-hammer's keys, and none that only a suite has.
bool is_config(const std::filesystem::path& path);

/// What `--list-profiles` prints.
std::string profile_text(const std::string& path, const Config& config);

}  // namespace hotsoak::compat::hammer
