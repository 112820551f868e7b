#include "sensors/cpu/cores.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <regex>
#include <set>

#include "base/text.hpp"
#include "base/units.hpp"

namespace hotsoak {
namespace {

constexpr const char* all_cpus = "/sys/devices/system/cpu";

std::filesystem::path folder_of_cpu(int cpu) { return fmt::format("{}/cpu{}", all_cpus, cpu); }

CpuList cpus_listed_in(const SystemFiles& files, const std::filesystem::path& file) {
  return files.number(file) ? parse_cpu_list(files.text(file).value_or("")) : CpuList{};
}

std::optional<double> base_clock_of(const SystemFiles& files, int cpu) {
  if (const auto khz = files.number(folder_of_cpu(cpu) / "cpufreq/base_frequency"); khz > 0.0)
    return khz.value_or(0) / 1000;
  const auto mhz = files.number(folder_of_cpu(cpu) / "acpi_cppc/nominal_freq");
  return mhz > 0.0 ? mhz : std::nullopt;
}

std::string kind_of_core(const SystemFiles& files, int cpu, const CpuList& used) {
  const std::filesystem::path folder = folder_of_cpu(cpu);
  // The favoured cores of one kind may boost a little higher than the rest.
  constexpr double step_khz = 500e3;
  const double top = files.number(folder / "cpufreq/cpuinfo_max_freq").value_or(0);
  const CpuList threads = cpus_listed_in(files, folder / "topology/thread_siblings_list");
  return fmt::format(
      "{} {} {} {} {} {} {}", std::round(top / step_khz), base_clock_of(files, cpu).value_or(0),
      files.text(folder / "cpu_capacity").value_or(""),
      files.text(folder / "regs/identification/midr_el1").value_or(""),
      files.text(folder / "cache/index2/size").value_or(""),
      files.text(folder / "cache/index3/size").value_or(""),
      std::ranges::count_if(threads, [&](int one) { return std::ranges::count(used, one) > 0; }));
}

}  // namespace

std::optional<std::size_t> online_cores(const SystemFiles& files) {
  std::set<std::string> cores;
  for (const auto& cpu : files.list(all_cpus, "cpu")) {
    if (const auto threads = files.text(cpu / "topology/thread_siblings_list"))
      cores.insert(*threads);
  }
  return cores.empty() ? std::nullopt : std::optional(cores.size());
}

std::optional<ThreadCounts> thread_counts(const SystemFiles& files) {
  const std::filesystem::path folder = all_cpus;
  const CpuList present = cpus_listed_in(files, folder / "present");
  const CpuList listed = cpus_listed_in(files, folder / "online");
  if (listed.empty()) return std::nullopt;
  ThreadCounts counts;
  for (const int cpu : present.empty() ? listed : present) {
    // In a container, lxcfs cuts the list down to the cpuset. Each CPU's own files stay true.
    const bool is_online = files.number(folder_of_cpu(cpu) / "online")
                               .value_or(files.exists(folder_of_cpu(cpu) / "topology") ||
                                                 std::ranges::binary_search(listed, cpu)
                                             ? 1
                                             : 0) > 0;
    ++(is_online ? counts.online : counts.offline);
  }
  if (files.text(folder / "smt/control").value_or("").ends_with("off")) counts.offline = 0;
  return counts;
}

CpuList sibling_threads(const SystemFiles& files, std::span<const int> cpus) {
  std::set<int> siblings;
  for (const int cpu : cpus) {
    const CpuList core =
        cpus_listed_in(files, folder_of_cpu(cpu) / "topology/thread_siblings_list");
    siblings.insert(core.begin(), core.end());
  }
  for (const int cpu : cpus) siblings.erase(cpu);
  return {siblings.begin(), siblings.end()};
}

std::vector<CoreGroup> core_groups(const SystemFiles& files, const CpuList& cpus) {
  std::map<std::string, std::size_t> kinds;
  std::map<std::pair<int, std::size_t>, CpuList> members;
  for (const int cpu : cpus) {
    const double socket =
        files.number(folder_of_cpu(cpu) / "topology/physical_package_id").value_or(0);
    const std::size_t kind =
        kinds.try_emplace(kind_of_core(files, cpu, cpus), kinds.size()).first->second;
    members[{static_cast<int>(socket), kind}].push_back(cpu);
  }
  std::vector<CoreGroup> groups;
  groups.reserve(members.size());
  for (const auto& [key, own] : members)
    groups.push_back({.socket = key.first, .kind = key.second, .cpus = own});
  return groups;
}

std::optional<double> base_clock_mhz(const SystemFiles& files, const CpuList& cpus,
                                     const std::string& model) {
  std::optional<double> lowest;
  for (const int cpu : cpus) {
    if (const auto base = base_clock_of(files, cpu))
      lowest = std::min(lowest.value_or(*base), *base);
  }
  std::smatch parts;
  if (!lowest && std::regex_search(model, parts, std::regex(R"(@ (\d\.\d+)GHz)")))
    lowest = 1000 * parse_real(parts.str(1));
  return lowest;
}

bool is_virtual_machine(const SystemFiles& files) {
  if (const auto flags = files.field("/proc/cpuinfo", "flags"))
    return std::ranges::count(split(*flags, ' '), "hypervisor") > 0;
  // Arm has no such flag.
  const std::string maker = files.text("/sys/class/dmi/id/sys_vendor").value_or("");
  const std::string product = files.text("/sys/class/dmi/id/product_name").value_or("");
  constexpr std::array makers{"QEMU", "Amazon EC2", "Google", "VMware, Inc.",
                              "OpenStack Foundation"};
  return product.find("Virtual Machine") != std::string::npos ||
         (std::ranges::count(makers, maker) > 0 && product.find("metal") == std::string::npos);
}

}  // namespace hotsoak
