#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/commands/command_table.hpp"
#include "plan/request.hpp"

namespace hotsoak {

/// A command's arguments, sorted. Values stay text: what they mean depends on the workload and on
/// the device.
struct Invocation {
  std::vector<std::string> operands;
  GivenOptions flags;
  /// Those of `--compare`, the one option that adds up when it is repeated.
  std::vector<std::string> old_paths;
  bool wants_help = false;
};

/// Throws InputError, with a hint.
Invocation parse_arguments(const CommandRow& command, std::span<const std::string> arguments);

}  // namespace hotsoak
