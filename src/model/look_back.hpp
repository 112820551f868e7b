#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/units.hpp"

namespace hotsoak {

/// A part of the node that worked at a health check.
struct KnownPart {
  enum class Kind : std::uint8_t { gpu, port, pci_device };

  Kind kind = Kind::gpu;
  /// `cuda:3`, `mlx5_0:1`, or for a PCI device `network`, `storage` or `nvswitch`.
  std::string name{};
  /// Equal for parts that can stand in for each other.
  std::string model{};
  std::string serial{};
  std::string uuid{};
  std::string pci_address{};
  /// A GPU's active NVLinks, a port's Gb/s, or a PCI device's lanes.
  double capacity = 0;
  /// When it was last seen like this. UTC, ISO 8601.
  std::string seen{};
};

std::span<const std::string_view> names_of(KnownPart::Kind any);

/// How far one part's counters rose between two health checks.
struct PastErrors {
  /// A GPU's UUID, a port's name, a PCI address or `mc0`.
  std::string part{};
  /// The time since the later of the two checks.
  Seconds ago{};
  Seconds length{};
  std::map<std::string, double> counts{};
};

/// What a health check knows from earlier ones.
struct LookBack {
  /// The parts that are now absent, or have less capacity.
  std::vector<KnownPart> parts{};
  /// The oldest first.
  std::vector<PastErrors> errors{};
  /// For how long the GPU driver has answered no check.
  Seconds driver_silence{};
};

}  // namespace hotsoak
