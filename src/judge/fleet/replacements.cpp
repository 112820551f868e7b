#include "judge/fleet/replacements.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace hotsoak::fleet {
namespace {

bool has_own_uuid(const DeviceId& gpu) {
  return !gpu.uuid.empty() && !gpu.uuid.starts_with("MIG-");
}

/// Nothing if they have no number in common to compare.
std::optional<bool> numbers_agree(const DeviceId& one, const DeviceId& other) {
  const bool have_serials = !one.serial.empty() && !other.serial.empty();
  const bool have_uuids = has_own_uuid(one) && has_own_uuid(other);
  if (!have_serials && !have_uuids) return std::nullopt;
  // The GPUs of one module share its serial.
  return (!have_serials || lower_case(one.serial) == lower_case(other.serial)) &&
         (!have_uuids || lower_case(one.uuid) == lower_case(other.uuid));
}

}  // namespace

bool is_same_gpu(const DeviceId& one, const DeviceId& other) {
  return numbers_agree(one, other).value_or(false);
}

bool is_other_gpu(const DeviceId& one, const DeviceId& other) {
  return !numbers_agree(one, other).value_or(true);
}

DeviceId gpu_of(const Subject& subject) {
  return {.kind = kind_named(subject.device),
          .uuid = subject.uuid,
          .serial = subject.serial,
          .pci_address = subject.pci_address};
}

std::optional<Replacement> replacement_of(const Fleet& fleet, Id host, const DeviceId& gpu,
                                          UtcTime time) {
  std::optional<Replacement> found;
  if (gpu.pci_address.empty()) return found;
  for (const Id id : fleet.hosts[host].runs) {
    const Run& run = fleet.runs[id];
    if (run.started <= time) continue;
    const auto has_it = [&](const Sighting& sighting) {
      return is_same_gpu(fleet.devices[sighting.device].id.value_or(DeviceId{}), gpu);
    };
    // A GPU that was only moved to another slot has taken its faults along.
    const bool is_still_there = std::ranges::any_of(run.sightings, has_it);
    if (is_still_there) found.reset();
    if (is_still_there || found) continue;
    for (const Sighting& sighting : run.sightings) {
      const DeviceId seen = fleet.devices[sighting.device].id.value_or(DeviceId{});
      // A serial that stays shows the same board, whatever its UUID says.
      const bool keeps_serial = !seen.serial.empty() && seen.serial == gpu.serial;
      if (seen.pci_address == gpu.pci_address && is_other_gpu(seen, gpu) && !keeps_serial)
        found = {.device = sighting.device, .seen = run.started};
    }
  }
  return found;
}

void find_replacements(Fleet& fleet) {
  for (Id id = 0; id < fleet.hosts.size(); ++id) {
    Host& host = fleet.hosts[id];
    if (host.runs.size() < 2) continue;
    std::ranges::stable_sort(host.runs, {}, [&](Id run) { return fleet.runs[run].started; });
    for (const Id own : host.devices) {
      Device& device = fleet.devices[own];
      if (!device.id || !device.is_gpu()) continue;
      if (const auto next = replacement_of(fleet, id, *device.id, device.last_seen))
        device.replaced_by = next->device;
    }
  }
}

}  // namespace hotsoak::fleet
