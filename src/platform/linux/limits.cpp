#include "platform/limits.hpp"

#include <algorithm>
#include <sstream>

#include "base/text.hpp"

namespace hotsoak {
namespace {

using Path = std::filesystem::path;

/// This process's group and its ancestors, innermost first: a limit on any of them applies.
std::vector<Path> control_groups(const SystemFiles& files, const std::string& controller) {
  std::vector<Path> folders;
  for (const std::string& line : split(files.text("/proc/self/cgroup").value_or(""), '\n')) {
    const std::vector<std::string> parts = split(line, ':');
    if (parts.size() < 3) continue;
    const bool unified = parts[1].empty();
    if (!unified && std::ranges::count(split(parts[1], ','), controller) == 0) continue;
    const Path mount = Path("/sys/fs/cgroup") / (unified ? "" : controller);
    const Path own = line.substr(parts[0].size() + parts[1].size() + 2);
    for (Path group = own.relative_path();; group = group.parent_path()) {
      folders.push_back(mount / group);
      if (group.empty()) break;
    }
  }
  return folders;
}

void apply_memory_limit(const SystemFiles& files, const Path& group, MemoryBudget& budget) {
  const auto used = files.number(group / "memory.current")
                        .value_or(files.number(group / "memory.usage_in_bytes").value_or(0));
  // The kernel drops cached files, and their names and inodes, before it kills.
  double cached = 0;
  for (const std::string key : {"inactive_file", "active_file", "slab_reclaimable"}) {
    cached += files.numeric_field(group / "memory.stat", "total_" + key)
                  .value_or(files.numeric_field(group / "memory.stat", key).value_or(0));
  }
  for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
    if (const auto limit = files.number(group / name)) {
      budget.total = std::min(budget.total, Bytes::from(*limit));
      budget.free = std::min(budget.free, Bytes::from(*limit - std::max(used - cached, 0.0)));
    }
  }
}

MemoryBudget memory_of_nodes(const SystemFiles& files, bool with_cpus) {
  MemoryBudget sum;
  for (const Path& node : files.list("/sys/devices/system/node", "node")) {
    if (files.number(node / "cpulist").has_value() != with_cpus) continue;
    const auto bytes = [&](const char* key) {
      const std::string line = "Node " + node.filename().string().substr(4) + ' ' + key;
      return Bytes::from(1024 * files.numeric_field(node / "meminfo", line).value_or(0)).count;
    };
    sum.total.count += bytes("MemTotal");
    sum.free.count += bytes("MemFree");
  }
  return sum;
}

std::optional<double> quota_of(const SystemFiles& files, const Path& group) {
  if (const auto quota = files.number(group / "cpu.max")) {
    return *quota / parse_real(split(files.text(group / "cpu.max").value_or(""), ' ').back());
  }
  const auto quota = files.number(group / "cpu.cfs_quota_us");
  const auto period = files.number(group / "cpu.cfs_period_us");
  return quota && period && *quota > 0 ? std::optional(*quota / *period) : std::nullopt;
}

}  // namespace

std::optional<MemoryBudget> cpu_node_memory(const SystemFiles& files) {
  const MemoryBudget own = memory_of_nodes(files, true);
  return own.total > Bytes{} ? std::optional(own) : std::nullopt;
}

std::optional<MemoryBudget> memory_budget(const SystemFiles& files) {
  const auto total_kib = files.numeric_field("/proc/meminfo", "MemTotal");
  const auto free_kib = files.numeric_field("/proc/meminfo", "MemAvailable");
  if (!total_kib || !free_kib) return std::nullopt;
  MemoryBudget budget{.total = Bytes::from(*total_kib * 1024),
                      .free = Bytes::from(*free_kib * 1024)};
  if (const auto own = cpu_node_memory(files); own && own->total < budget.total) {
    const double elsewhere = memory_of_nodes(files, false).free.real();
    budget = {
        .total = own->total,
        .free = std::min(own->total, Bytes::from(std::max(budget.free.real() - elsewhere, 0.0)))};
  }
  for (const Path& group : control_groups(files, "memory"))
    apply_memory_limit(files, group, budget);
  return budget;
}

std::optional<double> cpu_quota(const SystemFiles& files) {
  std::optional<double> tightest;
  for (const Path& group : control_groups(files, "cpu")) {
    const auto quota = quota_of(files, group);
    if (quota && (!tightest || *quota < *tightest)) tightest = quota;
  }
  return tightest;
}

Seconds time_preempted(const SystemFiles& files) {
  std::chrono::duration<double, std::nano> total{};
  for (const auto& thread : files.list("/proc/self/task")) {
    std::istringstream counts(files.text(thread / "schedstat").value_or(""));
    double running = 0;
    double waiting = 0;
    if (counts >> running >> waiting) total += decltype(total)(waiting);
  }
  return total;
}

std::optional<Bytes> memlock_limit(const SystemFiles& files) {
  constexpr unsigned cap_ipc_lock = 14;
  const std::string capabilities = files.field("/proc/self/status", "CapEff").value_or("0");
  if (((std::strtoull(capabilities.c_str(), nullptr, 16) >> cap_ipc_lock) & 1U) != 0)
    return std::nullopt;
  const auto limit = files.numeric_field("/proc/self/limits", "Max locked memory");
  return limit ? std::optional(Bytes::from(*limit)) : std::nullopt;
}

std::uint64_t memory_kill_count(const SystemFiles& files) {
  for (const Path& group : control_groups(files, "memory")) {
    for (const char* name : {"memory.events", "memory.oom_control"}) {
      if (const auto kills = files.numeric_field(group / name, "oom_kill")) {
        return static_cast<std::uint64_t>(*kills);
      }
    }
  }
  return static_cast<std::uint64_t>(files.numeric_field("/proc/vmstat", "oom_kill").value_or(0));
}

}  // namespace hotsoak
