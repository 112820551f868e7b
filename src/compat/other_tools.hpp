#pragma once

#include <optional>
#include <span>
#include <string>

/// Commands that take another tool's flags and files and give its outputs. Each translates into a
/// Plan and writes Records, and returns the exit code that `run` would.
namespace hotsoak {

/// Nothing unless the name that the program was started under, or else its first argument, is such
/// a tool's.
std::optional<int> run_as_other_tool(const std::string& program,
                                     std::span<const std::string> arguments);

namespace compat {

int run_torch_hammer(std::span<const std::string> arguments);
int run_gpubench(std::span<const std::string> arguments);
int run_gpu_benchmark(std::span<const std::string> arguments);

}  // namespace compat
}  // namespace hotsoak
