#include "judge/fleet/replacements.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "base/text.hpp"
#include "model/host_list.hpp"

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

/// A GPU that has died gives no serial, and earlier runs say which one had its slot. After a repair
/// it may be another.
void name_dead_gpu(const Fleet& fleet, RunFinding& found) {
  Subject& gpu = found.finding.subject;
  if (gpu.kind != SubjectKind::gpu || gpu.pci_address.empty() || !gpu.serial.empty() ||
      !gpu.uuid.empty())
    return;
  const Run& own = fleet.runs[found.run];
  const Host& host = fleet.hosts[own.host];
  for (const Id id : std::views::reverse(host.runs)) {
    const Run& run = fleet.runs[id];
    const auto lies_between = [&](const Repair& repair) {
      return host_key(repair.host) == host_key(host.name) && repair.time > run.started &&
             repair.time < own.started;
    };
    if (run.started >= own.started || std::ranges::any_of(fleet.repairs, lies_between)) continue;
    for (const Sighting& sighting : run.sightings) {
      const Subject seen = fleet.place_of(sighting.device).subject;
      if (seen.pci_address != gpu.pci_address || !sighting.is_usable) continue;
      std::tie(gpu.model, gpu.serial, gpu.uuid) = std::tie(seen.model, seen.serial, seen.uuid);
      return;
    }
  }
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
  for (RunFinding& found : fleet.run_findings) {
    if (found.finding.severity == Severity::fault) name_dead_gpu(fleet, found);
  }
}

}  // namespace hotsoak::fleet
