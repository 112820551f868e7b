#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "backends/cpu/team.hpp"
#include "device/view.hpp"

namespace hotsoak::cpu {

/// How a kernel loads and stores as it streams through arrays. Every mode gives the same bits.
struct AccessMode {
  /// Whether to use non-temporal stores, which avoid reading memory that is about to be
  /// overwritten. Some cores can keep only a few in flight, and are faster without them.
  bool past_cache = false;
  /// Whether the kernel prefetches in software, instead of relying on the hardware prefetcher.
  bool prefetches = false;
};

std::string name_of(AccessMode access);

/// The modes worth trying on arrays larger than the cache. In-place work has just read its output
/// into the cache, so non-temporal stores cannot help it.
inline std::vector<AccessMode> access_modes(bool in_place) {
  if (in_place) return {{}, {.prefetches = true}};
  return {{.past_cache = true}, {.prefetches = true}, {.past_cache = true, .prefetches = true}};
}

struct StreamShape {
  std::string_view kernel;
  View out;
  /// As for share_out.
  std::size_t count;
  std::size_t granule = vector_granule;
  bool in_place = false;
};

/// Finds the fastest AccessMode by timing each one, once for each kernel and type.
class AccessModeTuner {
 public:
  explicit AccessModeTuner(Bytes cache) : cache_(cache) {}

  /// Whether an output of this size would leave the caches before it is read again.
  [[nodiscard]] bool outgrows_cache(View output) const { return 2 * output.bytes() > cache_.count; }
  /// May run `work` on the start of each thread's share.
  AccessMode fastest(const StreamShape& shape, const std::function<void(Share, AccessMode)>& work);
  /// Skips the timing and always uses this mode, so that tests can reach every mode on any CPU.
  void force(AccessMode access) { only_ = access; }

 private:
  Bytes cache_;
  std::optional<AccessMode> only_;
  std::map<std::tuple<std::string_view, DType, bool>, AccessMode> found_;
};

}  // namespace hotsoak::cpu
