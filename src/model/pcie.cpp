#include "model/pcie.hpp"

#include <cmath>

namespace hotsoak {

double pcie_generation_at(double gt_per_second) {
  if (gt_per_second < 8) return gt_per_second < 5 ? 1 : 2;
  return std::round(std::log2(gt_per_second));
}

double pcie_gb_per_second(double generation, double lanes) {
  // The first two send 8 bits as 10, and later ones 128 as 130.
  return lanes * (generation < 3 ? generation / 4 : std::exp2(generation) / 8 * 128 / 130);
}

}  // namespace hotsoak
