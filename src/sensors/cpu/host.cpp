#include "sensors/cpu/host.hpp"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/errors.hpp"
#include "platform/limits.hpp"
#include "platform/machine.hpp"
#include "sensors/cpu/cores.hpp"
#include "sensors/facts.hpp"

namespace hotsoak {
namespace {

utsname kernel_names() {
  utsname names{};
  uname(&names);
  return names;
}

CpuList default_cpus(const Topology& topology, const SystemFiles& files) {
  CpuList cpus = topology.one_per_core(topology.granted_cpus());
  // Threads beyond the quota would be stopped mid-sample and read as a slow CPU.
  if (const auto quota = cpu_quota(files)) {
    cpus.resize(std::min(cpus.size(), static_cast<std::size_t>(std::max(1.0, std::floor(*quota)))));
  }
  return cpus;
}

/// None if a quota does not pay for them all.
std::vector<CpuList> usable_threads(const Topology& topology, const SystemFiles& files) {
  const CpuList granted = topology.granted_cpus();
  if (cpu_quota(files).value_or(HUGE_VAL) < static_cast<double>(granted.size())) return {};
  return topology.threads_by_core(granted);
}

/// Arm kernels give codes instead of a name.
std::string coded_model(const SystemFiles& files) {
  const std::string machine = static_cast<const char*>(kernel_names().machine);
  const auto maker = files.field("/proc/cpuinfo", "CPU implementer");
  const auto part = files.field("/proc/cpuinfo", "CPU part");
  return maker && part ? fmt::format("{} {} {}", machine, *maker, *part) : machine;
}

}  // namespace

void require_permitted(const Topology& topology, const CpuList& cpus) {
  if (!std::ranges::includes(topology.permitted_cpus(), cpus)) {
    throw InputError(fmt::format("CPUs {} are not all available here; choose among {}",
                                 format_cpu_list(cpus),
                                 format_cpu_list(topology.permitted_cpus())));
  }
}

std::vector<NumaNode> host_numa_nodes(const Topology& topology, const SystemFiles& files,
                                      const CpuList& cpus) {
  std::vector<NumaNode> nodes = topology.numa_nodes(cpus);
  // hwloc does not show the CPUs that the cpuset forbids.
  for (NumaNode& node : nodes)
    node.has_cpus |=
        files.number(fmt::format("/sys/devices/system/node/node{}/cpulist", node.number))
            .has_value();
  return nodes;
}

DeviceInfo describe_cpu(const Topology& topology, const SystemFiles& files,
                        const std::optional<CpuList>& chosen) {
  if (chosen) require_permitted(topology, *chosen);
  if (chosen && !can_bind_threads() && *chosen != topology.permitted_cpus())
    throw InputError("this system cannot keep threads on chosen CPUs; drop --cpu-list");
  const CpuList cpus = chosen ? *chosen : default_cpus(topology, files);
  const Bytes permitted = topology.permitted_memory();
  MemoryBudget memory =
      memory_budget(files).value_or(MemoryBudget{.total = permitted, .free = permitted});
  if (permitted > Bytes{}) {
    memory = {.total = std::min(memory.total, permitted), .free = std::min(memory.free, permitted)};
  }
  Fields identity{{"architecture", static_cast<const char*>(kernel_names().machine)}};
  if (const auto cores = online_cores(files); cores && *cores > cpus.size())
    identity.set("host_cores", static_cast<std::int64_t>(*cores));
  const std::string model =
      topology.cpu_model().value_or(apple_chip().value_or(coded_model(files)));
  put_count(identity, "base_clock_mhz", base_clock_mhz(files, cpus, model));
  put_count(identity, "max_clock_mhz",
            files.number(
                fmt::format("/sys/devices/system/cpu/cpu{}/cpufreq/cpuinfo_max_freq", cpus.back())),
            1e-3);
  if (is_virtual_machine(files)) identity.set("virtual_machine", true);
  if (!can_bind_threads()) identity.set("unbound_threads", true);
  return {.name = "cpu",
          .backend = "cpu",
          .model = model,
          .cores = cpus.size(),
          .memory = memory.total,
          .free_memory = memory.free,
          .cache = topology.last_level_cache(cpus),
          .cpus = cpus,
          .numa_nodes = host_numa_nodes(topology, files, cpus),
          .missing_types = {"tf32", "fp8", "fp4"},
          .identity = identity,
          .core_groups = core_groups(files, cpus),
          .core_threads = chosen ? std::vector<CpuList>() : usable_threads(topology, files)};
}

}  // namespace hotsoak
