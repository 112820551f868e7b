#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/options.hpp"

/// The commands as data, which drive the parser, its hints, help, the manual and the completions.
namespace hotsoak {

struct OptionGroup {
  std::string_view heading;
  std::vector<Option> options;
};

struct Example {
  std::string_view arguments;
  std::string_view purpose;
};

/// What a command takes besides options.
enum class Operands : std::uint8_t { none, workloads, paths, file, hosts, command, shell, codes };

struct CommandRow {
  std::string_view name;
  std::string_view summary;
  Operands operands = Operands::none;
  std::vector<OptionGroup> groups{};
  /// Whether it takes the options of its workloads too.
  bool runs_workloads = false;
  /// Whether it stands in for another tool, and so has that tool's flags and help.
  bool is_other_tool = false;
  std::vector<Example> examples{};

  [[nodiscard]] std::vector<Option> options() const;
  /// `run WORKLOAD... [OPTION...]`.
  [[nodiscard]] std::string synopsis() const;
};

std::span<const CommandRow> commands();

/// Null if there is none.
const CommandRow* find_command(std::string_view name);

/// The profiles of this installation, in order.
std::vector<std::string> profile_names();

inline constexpr std::string_view program_summary =
    "Checks that a node computes correctly, and as fast as it should, under load";

}  // namespace hotsoak
