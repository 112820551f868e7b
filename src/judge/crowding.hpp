#pragma once

#include <algorithm>
#include <string_view>

/// How much of a CPU's slowness its surroundings explain.
namespace hotsoak {

/// The least share of its speed that a CPU keeps whose threads together waited for their cores for
/// this share of the time. They meet after every launch, so at worst each one's waiting holds up
/// all.
inline double unhindered_share(double waited) {
  return waited >= 0.05 ? std::max(1 - waited, 0.1) : 1;
}

/// Ends the reason of a result that its waiting excuses.
inline constexpr std::string_view cores_were_shared =
    "; but other processes took turns on its cores, so run it again when they are idle";

}  // namespace hotsoak
