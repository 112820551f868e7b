#include "plan/gpus.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

#include "base/text.hpp"
#include "plan/absent_gpus.hpp"
#include "platform/environment.hpp"
#include "sensors/apple/apple_diagnosis.hpp"
#include "sensors/facts.hpp"
#include "sensors/gpu_diagnosis.hpp"
#include "sensors/survey.hpp"

namespace hotsoak {
namespace {

/// By the variable that has the last word, which must be set.
std::size_t gpus_named(const GpuHardware& hardware) {
  const std::vector<std::string> entries = split(hardware.visibility.front().second, ',');
  const auto names_a_gpu = [](const std::string& entry) {
    return entry.starts_with("GPU-") || entry.starts_with("MIG-") ||
           entry.find_first_of("0123456789") == 0;
  };
  return static_cast<std::size_t>(std::ranges::count_if(entries, names_a_gpu));
}

/// A lost GPU has no identity left. It is ours if all GPUs are, or if fewer came than were granted.
void add_lost(GpuInventory& inventory, std::span<const int> lost) {
  const GpuHardware& hardware = inventory.hardware;
  const auto known_to_runtime =
      static_cast<std::size_t>(std::ranges::count_if(inventory.granted, [](const DeviceInfo& gpu) {
        return gpu.fault && gpu.fault->outcome == Outcome::unhealthy;
      }));
  for (const int number : lost.subspan(std::min(known_to_runtime, lost.size()))) {
    const std::string reason = fmt::format("GPU {} of {} is lost: it has fallen off the bus",
                                           number, traits_of(inventory.kind()).list_usable);
    if (hardware.visibility.empty() || inventory.granted.size() < gpus_named(hardware)) {
      inventory.granted.push_back(inventory.broken_gpu(
          fmt::format("lost:{}", number), {.reason = reason, .cause = Fault::Cause::lost}));
    } else {
      inventory.ignored.push_back(reason + ", outside this job");
    }
  }
}

/// A GPU that was granted and never appeared may be dead, or the variable may be stale.
void add_missing(GpuInventory& inventory) {
  if (inventory.hardware.visibility.empty()) return;
  const std::size_t found = inventory.granted.size();
  const std::size_t named = gpus_named(inventory.hardware);
  if (found == 0 || found + inventory.absent.size() >= named ||
      inventory.report.state != DriverState::working)
    return;
  const VendorTraits& vendor = traits_of(inventory.kind());
  inventory.granted.push_back(inventory.broken_gpu(
      "missing", {.outcome = Outcome::not_run,
                  .reason = fmt::format(
                      "{} names {} GPUs and {} has {}; correct it, or look for the rest with {}",
                      inventory.hardware.visibility.front().first, named, vendor.runtime, found,
                      vendor.list_usable)}));
}

/// Whether a GPU that the driver does not list would have been this job's.
bool owns_unlisted_gpus(const GpuInventory& inventory) {
  const auto listed = static_cast<std::size_t>(std::ranges::count_if(
      inventory.granted, [](const DeviceInfo& gpu) { return is_numbered_gpu(gpu.name); }));
  if (!inventory.hardware.visibility.empty()) return listed < gpus_named(inventory.hardware);
  const std::string variable(traits_of(inventory.kind()).container_devices);
  return !inventory.hardware.in_container || environment_variable(variable.c_str()) == "all";
}

bool is_granted(const GpuInventory& inventory, const PciGpu& gpu) {
  return std::ranges::any_of(inventory.granted, [&](const DeviceInfo& one) {
    return one.id().pci_address == gpu.address;
  });
}

/// Those that the driver holds and the runtime does not offer.
std::vector<DeviceId> held_and_unlisted(const GpuInventory& inventory) {
  std::vector<DeviceId> ids;
  for (const PciGpu& gpu : inventory.hardware.on_bus) {
    if (gpu.driver == traits_of(inventory.kind()).kernel_driver && !is_granted(inventory, gpu))
      ids.push_back({.pci_address = gpu.address});
  }
  return ids;
}

/// NVML counts lost GPUs and cannot name them. They are the absent ones, or else the unlisted ones,
/// if those are as many.
void identify_lost(GpuInventory& inventory) {
  std::vector<DeviceInfo*> lost;
  for (DeviceInfo& gpu : inventory.granted) {
    if (gpu.stands_for && gpu.fault && gpu.fault->cause == Fault::Cause::lost) lost.push_back(&gpu);
  }
  std::vector<DeviceId> ids;
  for (const Notice& absent : inventory.absent)
    ids.push_back(absent.absent_gpu.value_or(DeviceId{}));
  if (ids.empty()) ids = held_and_unlisted(inventory);
  if (lost.empty() || lost.size() != ids.size()) return;
  // NVML numbers GPUs in the order of their addresses.
  for (std::size_t i = 0; i < lost.size(); ++i) {
    const DeviceId& id = ids[i];
    put_text(lost[i]->identity, "pci_address", id.pci_address);
    put_text(lost[i]->identity, "serial", id.serial);
    put_text(lost[i]->identity, "uuid", id.uuid);
  }
  inventory.absent.clear();
}

void add_absent(GpuInventory& inventory, const message::GpuFiles& files) {
  const bool owns_all = !files.denied && owns_unlisted_gpus(inventory);
  if (owns_all) inventory.absent = absent_gpus(inventory, files.unlisted);
  for (const std::string& address : inventory.hardware.gpus_but(inventory.granted)) {
    const auto file = files.unlisted.find(address);
    if (!owns_all || (file != files.unlisted.end() && file->second == FileAccess::denied))
      inventory.out_of_reach.insert(address);
  }
  identify_lost(inventory);
  add_missing(inventory);
}

void list_the_rest(GpuInventory& inventory) {
  const auto list = [&](auto kind, auto kind_of, std::string_view what) {
    std::vector<std::string> addresses;
    for (const PciGpu& gpu : inventory.hardware.on_bus) {
      const auto tells_of_it = [&](const Notice& absent) {
        return absent.absent_gpu && absent.absent_gpu->pci_address == gpu.address;
      };
      if (std::invoke(kind_of, gpu) == kind && !is_granted(inventory, gpu) &&
          std::ranges::none_of(inventory.absent, tells_of_it))
        addresses.push_back(gpu.address);
    }
    if (!addresses.empty())
      inventory.ignored.push_back(fmt::format("{}: {}", what, fmt::join(addresses, ", ")));
  };
  const VendorTraits& tested = traits_of(inventory.kind());
  for (const VendorTraits& vendor : gpu_vendors())
    list(vendor.kind, &PciGpu::maker,
         vendor.kind == tested.kind
             ? fmt::format("GPUs on the bus that {} does not offer this process",
                           inventory.is_of_whole_node ? "the driver" : vendor.runtime)
             : fmt::format("{} GPUs, which one run cannot test beside {}'s", vendor.maker,
                           tested.maker));
  list(PciGpu::Kind::other_maker, &PciGpu::kind, "GPUs of a maker that hotsoak cannot test");
  list(PciGpu::Kind::passed_through, &PciGpu::kind, "GPUs that are kept for virtual machines");
  list(PciGpu::Kind::display, &PciGpu::kind, "display adapters");
}

bool lacks_software(const DriverReport& report) {
  using enum DriverState;
  return report.state == absent || report.state == plugin_not_built ||
         report.state == plugin_does_not_load;
}

void account_for_the_rest(GpuInventory& inventory, const message::GpuFiles& files) {
  add_absent(inventory, files);
  list_the_rest(inventory);
  const auto is_unsupported = [](const DeviceInfo& gpu) {
    return gpu.fault && gpu.fault->outcome == Outcome::unsupported;
  };
  if (std::ranges::all_of(inventory.granted, is_unsupported))
    inventory.problem = inventory.hardware.has_metal
                            ? diagnose_apple_gpu(inventory.report)
                            : diagnose_gpus(inventory.hardware, inventory.report, files.denied);
}

}  // namespace

DeviceInfo GpuInventory::broken_gpu(std::string name, Fault fault) const {
  return {.name = std::move(name),
          .backend = std::string(traits_of(kind()).native_backend),
          .fault = std::move(fault),
          .stands_for = kind()};
}

GpuInventory take_gpu_inventory(const Fields& settings) {
  GpuInventory inventory{.hardware = find_gpu_hardware(SystemFiles())};
  GpuHardware& hardware = inventory.hardware;
  message::GpuFiles files;
  const auto survey_by = [&](const std::string& backend) {
    GpuSurvey survey =
        survey_gpus(backend, hardware, settings.duration("driver_timeout"), Deadline(settings));
    files = survey.files;
    inventory.driver_keeper = survey.keeper;
    inventory.report = survey.report;
    inventory.granted = survey.report.gpus;
    if (survey.report.state == DriverState::hung)
      inventory.granted = {
          inventory.broken_gpu("gpu", {.outcome = Outcome::hung, .reason = survey.report.detail})};
    return survey;
  };
  if (hardware.may_ask_runtime()) {
    add_lost(inventory, survey_by(std::string(traits_of(hardware.kind()).native_backend)).lost);
    hardware = find_started_gpu_hardware(SystemFiles());
  }
  if (hardware.may_ask_torch() && (hardware.has_metal || lacks_software(inventory.report))) {
    const DriverReport native = inventory.report;
    survey_by("torch");
    // Where neither can be had, the advice is to get the native one.
    if (lacks_software(native) && lacks_software(inventory.report)) inventory.report = native;
  }
  account_for_the_rest(inventory, files);
  return inventory;
}

std::size_t GpuInventory::count_withheld() const {
  return static_cast<std::size_t>(std::ranges::count_if(
      held_and_unlisted(*this),
      [&](const DeviceId& id) { return out_of_reach.contains(id.pci_address); }));
}

GpuInventory gpus_of_node(const GpuSurvey& survey) {
  GpuInventory inventory{.hardware = find_gpu_hardware(SystemFiles()),
                         .report = survey.report,
                         .granted = survey.report.gpus,
                         .driver_keeper = survey.keeper,
                         .is_of_whole_node = true};
  inventory.hardware.visibility.clear();
  add_lost(inventory, survey.lost);
  account_for_the_rest(inventory, survey.files);
  return inventory;
}

}  // namespace hotsoak
