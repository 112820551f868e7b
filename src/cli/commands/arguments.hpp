#pragma once

#include <string>
#include <vector>

namespace hotsoak {

/// Parses the arguments that follow the program's name and runs the command. Returns the exit code.
int run_command_line(std::vector<std::string> arguments);

}  // namespace hotsoak
