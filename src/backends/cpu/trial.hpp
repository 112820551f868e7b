#pragma once

#include <functional>
#include <optional>
#include <span>

#include "device/device.hpp"
#include "model/case_error.hpp"

namespace hotsoak::cpu {

/// The size of a trial problem, in multiply-adds. Below the minimum, a launch is too short to
/// compare. The maximum is for each thread, and takes about 10 ms.
inline constexpr double fewest_to_try = 4e6;
inline constexpr double most_to_try = 6e8;

/// Times a few launches of each kernel and returns the index of the fastest. A later kernel wins
/// only if it is clearly faster, so that identical nodes usually choose the same code.
std::size_t fastest_of(std::span<const Kernel> kernels);

/// One way to compute a problem. It gives nothing if it has no optimised code for it.
template <class Problem>
using Way = std::function<std::optional<Kernel>(const Problem&)>;

/// Times each way on `sample`, a smaller problem of the same kind, and prepares `problem` in the
/// fastest. Without a sample, it uses the first way that supports the problem.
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
