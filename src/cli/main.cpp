#include <span>

#include "base/errors.hpp"
#include "cli/commands/arguments.hpp"
#include "cli/commands/child_roles.hpp"
#include "cli/terminal/ending.hpp"
#include "compat/other_tools.hpp"
#include "platform/descriptor.hpp"
#include "platform/signals.hpp"

int main(int argc, char** argv) {
  using namespace hotsoak;
  try {
    normalise_signals();
    occupy_standard_descriptors();
    const auto words = std::span(argv, static_cast<std::size_t>(argc)).subspan(1);
    if (serve_as_child(words)) return exit_code::pass;
    const std::vector<std::string> arguments(words.begin(), words.end());
    if (const auto code = run_as_other_tool(*argv, arguments)) return *code;
    return run_command_line(arguments);
  } catch (const InputError& error) {
    complain(error.what());
    return exit_code::bad_input;
  } catch (const std::exception& error) {
    // Whatever else stops a run says nothing about the node, and must not read as its failure.
    complain(error.what());
    return exit_code::inconclusive;
  }
}
