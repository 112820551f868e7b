#pragma once

#include "judge/fleet/fleet.hpp"

/// Which GPUs have been taken out of their hosts.
namespace hotsoak::fleet {

/// Whether both have a serial or a UUID, and are one physical GPU.
bool is_same_gpu(const DeviceId& one, const DeviceId& other);

/// Whether both have one, and are not. A MIG slice's UUID changes whenever the slice is made.
bool is_other_gpu(const DeviceId& one, const DeviceId& other);

/// The GPU that a finding is about.
DeviceId gpu_of(const Subject& subject);

struct Replacement {
  Id device = none;
  /// That of the first run that had it.
  UtcTime seen{};
};

/// The other GPU that the host has had at that GPU's address since `time`, if the host has not had
/// that GPU again.
std::optional<Replacement> replacement_of(const Fleet& fleet, Id host, const DeviceId& gpu,
                                          UtcTime time);

/// Puts each host's runs in the order of time, sets Device::replaced_by, and gives the faults of
/// dead GPUs their serials.
void find_replacements(Fleet& fleet);

}  // namespace hotsoak::fleet
