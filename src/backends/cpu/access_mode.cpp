#include "backends/cpu/access_mode.hpp"

#include <algorithm>

#include "backends/cpu/trial.hpp"

namespace hotsoak::cpu {

std::string name_of(AccessMode access) {
  return std::string(access.past_cache ? "non-temporal" : "cached") +
         (access.prefetches ? ", prefetched" : "");
}

AccessMode AccessModeTuner::fastest(const StreamShape& shape,
                                    const std::function<void(Share, AccessMode)>& work) {
  if (only_) return *only_;
  if (!outgrows_cache(shape.out)) return {};
  const double parts = static_cast<double>(shape.out.bytes()) / std::max(3 * cache_.real(), 64e6);
  // An array that partly fits in the cache behaves differently, so it is tuned separately.
  const std::tuple key{shape.kernel, shape.out.type, parts >= 1};
  if (const auto known = found_.find(key); known != found_.end()) return known->second;

  const std::vector<AccessMode> ways = access_modes(shape.in_place);
  // Each thread keeps to its own share, whose pages are near it.
  const auto divisor = std::max<std::size_t>(static_cast<std::size_t>(parts), 1);
  std::vector<Kernel> kernels;
  for (const AccessMode way : ways) {
    kernels.push_back({.launch = [&, way] {
      share_out(shape.count, shape.granule, [&](Share share) {
        share.last = share.first + ((share.last - share.first) / divisor);
        work(share, way);
      });
    }});
  }
  return found_[key] = ways[fastest_of(kernels)];
}

}  // namespace hotsoak::cpu
