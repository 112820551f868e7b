// A plugin built against other headers than the executable's.

#include "device/plugin.hpp"

namespace stale {
namespace hotsoak {
constexpr const char* build_id = "another";
}  // namespace hotsoak

constexpr int offer = 0;
HOTSOAK_PLUGIN(offer)
}  // namespace stale
