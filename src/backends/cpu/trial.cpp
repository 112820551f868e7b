#include "backends/cpu/trial.hpp"

#include <algorithm>

namespace hotsoak::cpu {

std::size_t fastest_of(std::span<const Kernel> kernels) {
  constexpr int fewest_rounds = 5;
  constexpr int most_rounds = 12;
  constexpr Seconds enough{0.15};
  constexpr double clearly_shorter = 0.97;
  if (kernels.size() == 1) return 0;
  // Noise only ever adds time, so the shortest launch says most.
  std::vector<Seconds> shortest(kernels.size(), Seconds::max());
  const Stopwatch trial;
  for (int round = 0; round < most_rounds && (round < fewest_rounds || trial.elapsed() < enough);
       ++round) {
    for (std::size_t i = 0; i < kernels.size(); ++i) {
      const Stopwatch launch;
      kernels[i].launch();
      shortest[i] = std::min(shortest[i], launch.elapsed());
    }
  }
  std::size_t best = 0;
  for (std::size_t i = 1; i < kernels.size(); ++i) {
    if (shortest[i] < clearly_shorter * shortest[best]) best = i;
  }
  return best;
}

}  // namespace hotsoak::cpu
