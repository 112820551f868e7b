#include <map>
#include <span>

#include "base/errors.hpp"
#include "cli/commands/arguments.hpp"
#include "cli/commands/version.hpp"
#include "cli/terminal/ending.hpp"
#include "compat/other_tools.hpp"
#include "device/backend.hpp"
#include "platform/descriptor.hpp"
#include "platform/signals.hpp"
#include "run/worker/cpu_limit.hpp"
#include "run/worker/groups/member.hpp"
#include "run/worker/health_probe.hpp"
#include "run/worker/partners.hpp"
#include "run/worker/probes.hpp"
#include "run/worker/worker.hpp"

int main(int argc, char** argv) {
  using namespace hotsoak;
  try {
    normalise_signals();
    occupy_standard_descriptors();
    const auto words = std::span(argv, static_cast<std::size_t>(argc)).subspan(1);
    const std::vector<std::string> arguments(words.begin(), words.end());
    const std::map<std::string, void (*)()> child_roles{{"__worker", serve_cases},
                                                        {"__partner", serve_as_partner},
                                                        {"__rank", serve_as_rank},
                                                        {"__discover", discover_gpus},
                                                        {"__describe", describe_gpus},
                                                        {"__monitor", monitor_devices},
                                                        {"__health", probe_health},
                                                        {"__try", try_plugin},
                                                        {"__backend", report_backend_obstacle},
                                                        {"__member", serve_as_member},
                                                        {"__ports", try_ports},
                                                        {"__cpu-limit", report_cpu_limit}};
    if (!arguments.empty() && child_roles.contains(arguments.front())) {
      child_roles.at(arguments.front())();
      return exit_code::pass;
    }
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
