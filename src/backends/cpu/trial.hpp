#pragma once

#include <functional>
#include <optional>
#include <span>

#include "device/device.hpp"
#include "model/case_error.hpp"

namespace hotsoak::cpu {

/// Multiply-adds. Below the first, a launch is over before any way has got going; the second is for
/// each thread, and takes it a hundredth of a second or so.
inline constexpr double fewest_to_try = 4e6;
inline constexpr double most_to_try = 6e8;

/// The place of the kernel that is fastest in a few launches of each, taken in turn. A later one
/// must be clearly faster, so that like nodes seldom choose unlike code.
std::size_t fastest_of(std::span<const Kernel> kernels);

/// One way to compute a problem. It gives nothing if it has no optimised code for it.
template <class Problem>
using Way = std::function<std::optional<Kernel>(const Problem&)>;

/// Prepares `problem` in the way that is fastest on `sample`, a like problem that is quick to try.
/// With no sample, in the first way that has code for it.
template <class Problem>
Kernel in_fastest_way(const std::vector<Way<Problem>>& ways, const Problem& problem,
                      const std::optional<Problem>& sample) {
  std::vector<Way<Problem>> order;
  if (sample && ways.size() > 1) {
    std::vector<Kernel> kernels;
    for (const Way<Problem>& way : ways) {
      if (auto kernel = way(*sample)) {
        kernels.push_back(std::move(*kernel));
        order.push_back(way);
      }
    }
    if (!kernels.empty()) order = {order[fastest_of(kernels)]};
  }
  order.insert(order.end(), ways.begin(), ways.end());
  for (const Way<Problem>& way : order) {
    if (auto kernel = way(problem)) return std::move(*kernel);
  }
  throw CaseError(Outcome::unsupported, "no library here has code for this shape");
}

}  // namespace hotsoak::cpu
