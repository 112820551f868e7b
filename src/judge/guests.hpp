#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "model/facts.hpp"

namespace hotsoak {

/// What a virtual machine's case shares with other guests, whose load it cannot see. They can take
/// half of a CPU's speed, and any part of a `path` to a disk or to another NUMA node.
enum class SharedWithGuests : std::uint8_t { nothing, cpu, path };

inline std::span<const std::string_view> names_of(SharedWithGuests /*any*/) {
  static constexpr std::array<std::string_view, 3> names{"", "cpu", "path"};
  return names;
}

inline SharedWithGuests shared_with_guests(const DeviceFacts& device, const CaseFacts& facts) {
  if (!device.virtual_machine) return SharedWithGuests::nothing;
  return facts.path ? SharedWithGuests::path : SharedWithGuests::cpu;
}

}  // namespace hotsoak
