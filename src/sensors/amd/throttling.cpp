#include "sensors/amd/throttling.hpp"

#include <algorithm>
#include <array>
#include <utility>

// Versions 1.4 and 1.5 of `gpu_metrics`, from older MI300 drivers, do not show throttling. From 1.6
// to 1.9, heat counts if it held the clocks down for 5% of the time.

namespace hotsoak {
namespace {

/// The bits are those of the kernel's amdgpu_smu.h.
std::set<std::string> from_bits(std::uint64_t bits) {
  constexpr std::array<std::pair<std::uint64_t, const char*>, 3> groups{
      {{0x0000'0000'00ff'00ff, "power_cap"},
       {0x0000'0fff'0000'0000, "sw_thermal"},
       {0x0000'f000'0000'0000, "hw_slowdown"}}};
  std::set<std::string> reasons;
  for (const auto& [mask, reason] : groups) {
    if ((bits & mask) != 0) reasons.insert(reason);
  }
  return reasons;
}

/// Allows for a counter that wraps. One that seems to rise by over half its range was reset.
std::uint32_t rise_of(std::uint32_t before, std::uint32_t now) {
  const std::uint32_t rise = now - before;
  return rise > INT32_MAX ? 0 : rise;
}

std::uint32_t largest_rise(std::span<const std::uint32_t> before,
                           std::span<const std::uint32_t> now) {
  std::uint32_t largest = 0;
  for (std::size_t i = 0; i < std::min(before.size(), now.size()); ++i)
    largest = std::max(largest, rise_of(before[i], now[i]));
  return largest;
}

std::set<std::string> from_residencies(const Residencies& before, const Residencies& now) {
  std::set<std::string> reasons;
  const double elapsed = rise_of(before.elapsed.value_or(0), now.elapsed.value_or(0));
  // The firmware has started again, or has not yet renewed the table.
  if (now.elapsed && elapsed == 0) return reasons;
  if (largest_rise(before.external, now.external) > 0) reasons.insert("hw_slowdown");
  if (largest_rise(before.power, now.power) > 0) reasons.insert("power_cap");
  // A share of the time that the firmware measured needs no thermometer to bear it out. A hot
  // voltage regulator shows on none.
  constexpr double lasting_share = 0.05;
  if (const double hot = largest_rise(before.heat, now.heat); hot > 0)
    reasons.insert(now.elapsed && hot >= lasting_share * elapsed ? "hw_thermal" : "sw_thermal");
  return reasons;
}

}  // namespace

std::optional<std::set<std::string>> AmdThrottling::reasons_in(const AmdMetrics& metrics) {
  if (metrics.throttle_bits) return from_bits(*metrics.throttle_bits);
  const std::optional<Residencies> before = std::exchange(last_, metrics.residencies);
  if (!before || !metrics.residencies) return std::nullopt;
  return from_residencies(*before, *metrics.residencies);
}

}  // namespace hotsoak
