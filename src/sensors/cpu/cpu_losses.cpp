#include "sensors/cpu/cpu_losses.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <sstream>

namespace hotsoak {
namespace {

Seconds waited_by_threads(const SystemFiles& files) {
  std::chrono::duration<double, std::nano> total{};
  for (const auto& thread : files.list("/proc/self/task")) {
    std::istringstream counts(files.text(thread / "schedstat").value_or(""));
    double running = 0;
    double waiting = 0;
    if (counts >> running >> waiting) total += decltype(total)(waiting);
  }
  return total;
}

Seconds stolen_from(const SystemFiles& files, std::span<const int> cpus) {
  std::istringstream lines(files.text("/proc/stat").value_or(""));
  double ticks = 0;
  for (std::string line; std::getline(lines, line) && line.starts_with("cpu");) {
    if (line.starts_with("cpu ")) continue;
    std::istringstream words(line.substr(3));
    int cpu = -1;
    // The last of these is `steal`.
    std::array<double, 8> counts{};
    words >> cpu;
    for (double& count : counts) words >> count;
    if (std::ranges::count(cpus, cpu) > 0) ticks += counts.back();
  }
  return Seconds(ticks / static_cast<double>(sysconf(_SC_CLK_TCK)) /
                 static_cast<double>(std::max<std::size_t>(cpus.size(), 1)));
}

}  // namespace

CpuLosses cpu_losses(const SystemFiles& files, std::span<const int> cpus) {
  return {.waited = waited_by_threads(files), .stolen = stolen_from(files, cpus)};
}

}  // namespace hotsoak
