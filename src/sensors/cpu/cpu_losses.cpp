#include "sensors/cpu/cpu_losses.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>
#include <sstream>

#include "platform/limits.hpp"
#include "sensors/cpu/cores.hpp"

namespace hotsoak {
namespace {

struct CpuTimes {
  Seconds busy{};
  Seconds stolen{};
};

std::map<int, CpuTimes> times_by_cpu(const SystemFiles& files) {
  const Seconds tick(1 / static_cast<double>(sysconf(_SC_CLK_TCK)));
  std::istringstream lines(files.text("/proc/stat").value_or(""));
  std::map<int, CpuTimes> times;
  for (std::string line; std::getline(lines, line) && line.starts_with("cpu");) {
    if (line.starts_with("cpu ")) continue;
    std::istringstream words(line.substr(3));
    int cpu = -1;
    // The first three are `user`, `nice` and `system`, and the last is `steal`.
    std::array<double, 8> ticks{};
    words >> cpu;
    for (double& count : ticks) words >> count;
    times[cpu] = {.busy = (ticks[0] + ticks[1] + ticks[2]) * tick, .stolen = ticks.back() * tick};
  }
  return times;
}

}  // namespace

CpuLosses cpu_losses(const SystemFiles& files, std::span<const int> cpus) {
  std::map<int, CpuTimes> times = times_by_cpu(files);
  CpuLosses losses{.waited = time_preempted(files)};
  for (const int cpu : cpus) losses.stolen += times[cpu].stolen / static_cast<double>(cpus.size());
  for (const int cpu : sibling_threads(files, cpus))
    losses.siblings_busy.push_back(times[cpu].busy);
  return losses;
}

}  // namespace hotsoak
