#include "cli/commands/child_roles.hpp"

#include <map>
#include <string>

#include "device/plugin_trial.hpp"
#include "run/worker/cpu_limit.hpp"
#include "run/worker/groups/member.hpp"
#include "run/worker/health_probe.hpp"
#include "run/worker/partners.hpp"
#include "run/worker/probes.hpp"
#include "run/worker/worker.hpp"

namespace hotsoak {

bool serve_as_child(std::span<char* const> arguments) {
  const std::map<std::string, void (*)()> child_roles{
      {"__worker", serve_cases},        {"__partner", serve_as_partner},
      {"__rank", serve_as_rank},        {"__discover", discover_gpus},
      {"__describe", describe_gpus},    {"__monitor", monitor_devices},
      {"__health", probe_health},       {"__try", try_plugin},
      {"__member", serve_as_member},    {"__ports", try_ports},
      {"__cpu-limit", report_cpu_limit}};
  if (arguments.empty() || !child_roles.contains(arguments.front())) return false;
  child_roles.at(arguments.front())();
  return true;
}

}  // namespace hotsoak
