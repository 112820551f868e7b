#include "plan/health_plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "plan/planner.hpp"
#include "plan/settings.hpp"
#include "sensors/facts.hpp"

namespace hotsoak {
namespace {

const DeviceInfo* find_at(std::span<const DeviceInfo> devices, const std::string& pci_address) {
  const auto found = std::ranges::find_if(devices, [&](const DeviceInfo& device) {
    return !pci_address.empty() && device.id().pci_address == pci_address;
  });
  return found == devices.end() ? nullptr : &*found;
}

/// Whether the part is among `all`, and `--device` or the job's grant keeps it from the plan.
bool is_left_out(const KnownPart& part, std::span<const DeviceInfo> all, const Plan& plan) {
  return find_at(all, part.pci_address) != nullptr &&
         find_at(plan.devices, part.pci_address) == nullptr;
}

/// CUDA numbers a job's GPUs from 0. An operator needs the node's own numbers.
void number_as_on_node(std::span<const DeviceInfo> of_node, GpuInventory& of_job) {
  std::map<std::string, std::string> names;
  std::set<std::string> taken;
  std::size_t spare = of_node.size();
  for (const DeviceInfo& gpu : of_job.granted) {
    if (!is_numbered_gpu(gpu.name)) continue;
    const DeviceInfo* same = find_at(of_node, gpu.id().pci_address);
    // Several slices or partitions can share one address.
    names[gpu.name] = same != nullptr && taken.insert(same->name).second
                          ? same->name
                          : gpu.name_of_sibling(std::to_string(spare++));
  }
  for (DeviceInfo& gpu : of_job.granted) {
    if (names.contains(gpu.name)) gpu.name = names[gpu.name];
    for (Peer& peer : gpu.peers) peer.name = names[peer.name];
  }
  // The health check has told of those that are lost.
  std::erase_if(of_job.granted, [](const DeviceInfo& gpu) {
    return gpu.stands_for && gpu.fault && gpu.fault->cause == Fault::Cause::lost;
  });
  of_job.absent.clear();
  of_job.ignored.clear();
}

Notice silence_of(std::string device, std::string_view who, const Fields& settings) {
  return {.kind = Notice::Kind::silent_driver,
          .device = std::move(device),
          .text = fmt::format("{} gave no answer in {}", who,
                              format_duration(settings.duration("driver_timeout")))};
}

void add_devices_to_watch(std::span<const DeviceInfo> of_node, Plan& plan) {
  for (const DeviceInfo& device : of_node) {
    if (plan.find_device(device.name) == nullptr) plan.devices.push_back(device);
  }
  std::ranges::stable_sort(plan.devices, {}, [&](const DeviceInfo& device) {
    return std::ranges::find(of_node, device.name, &DeviceInfo::name);
  });
}

}  // namespace

Plan plan_health(const Request& request, const GpuInventory& gpus, const HealthSurvey& survey) {
  Request of_node = request;
  of_node.command = Command::health;
  of_node.suite.entries.clear();
  // They place the load.
  for (GivenOptions* given : {&of_node.flags, &of_node.suite.settings})
    std::erase_if(*given, [](const auto& one) { return one.first.starts_with("cpu_"); });
  Plan plan = plan_without_cases(request);
  plan.look_back.emplace();
  const bool wants_gpus = plan.settings.text_or_empty("device") != "cpu";
  try {
    if (wants_gpus && gpus.report.state == DriverState::hung) throw NoUsableGpu("", gpus.absent);
    Selection selection = select_devices(of_node, [&] { return GpuInventory(gpus); });
    plan.devices = std::move(selection.devices);
    plan.notes = std::move(selection.notes);
    plan.notices = std::move(selection.notices);
  } catch (const NoUsableGpu& problem) {
    plan.notices = problem.notices();
  } catch (const Unavailable& problem) {
    plan.notices.push_back({.kind = Notice::Kind::no_device, .text = problem.what()});
  }
  if (plan.devices.empty()) plan.devices = {host_cpu()};

  for (const std::string& gpu : survey.silent_gpus) {
    if (plan.find_device(gpu) != nullptr)
      plan.notices.push_back(silence_of(gpu, "its driver", plan.settings));
  }
  if (wants_gpus && !survey.is_complete && survey.silent_gpus.empty() &&
      gpus.report.state != DriverState::failing)
    plan.notices.push_back(silence_of("", "the GPU driver", plan.settings));
  return plan;
}

LookBack look_back_from(const HealthState& state, const Plan& plan, const GpuInventory& gpus) {
  LookBack past{.parts = state.lacking, .errors = state.errors};
  std::erase_if(past.parts, [&](const KnownPart& part) {
    return part.kind == KnownPart::Kind::gpu &&
           (is_left_out(part, gpus.granted, plan) || gpus.out_of_reach.contains(part.pci_address));
  });
  return past;
}

void name_absent_gpus(const LookBack& past, Plan& plan) {
  for (const KnownPart& part : past.parts) {
    if (part.kind != KnownPart::Kind::gpu || part.pci_address.empty()) continue;
    for (Notice& notice : plan.notices) {
      std::optional<DeviceId>& id = notice.absent_gpu;
      if (id && id->pci_address == part.pci_address && id->serial.empty()) {
        id->serial = part.serial;
        id->uuid = part.uuid;
      }
    }
    for (DeviceInfo& gpu : plan.devices) {
      if (!gpu.fault || gpu.id().pci_address != part.pci_address || !gpu.id().serial.empty())
        continue;
      put_text(gpu.identity, "serial", part.serial);
      put_text(gpu.identity, "uuid", part.uuid);
    }
  }
}

void adopt_look_back(const Plan& health, Plan& plan) {
  LookBack past = health.look_back.value_or(LookBack{});
  std::erase_if(past.parts,
                [&](const KnownPart& part) { return is_left_out(part, health.devices, plan); });
  name_absent_gpus(past, plan);
  plan.look_back = std::move(past);
}

Plan plan_with_health(Request request, Plan health, Selection& selection) {
  const auto stops_all_work = [](const Notice& notice) { return !notice.absent_gpu; };
  if (std::ranges::any_of(health.notices, stops_all_work)) return health;
  const Fields settings = settings_of(request);
  // The health check has counted the node's GPUs, of which this job may have fewer.
  request.flags.erase("expect_gpus");
  request.suite.settings.erase("expect_gpus");
  // It has also chosen among them, and the load goes to those that are this job's.
  const bool has_chosen_gpus =
      settings.has("device") && std::ranges::any_of(health.devices, &DeviceInfo::is_gpu);
  if (has_chosen_gpus) request.flags["device"] = {.values = {"gpu"}, .origin = "--device"};
  try {
    selection = select_devices(request, [&] {
      GpuInventory gpus = take_gpu_inventory(settings);
      if (gpus.report.state == DriverState::hung)
        throw NoUsableGpu("", {{.kind = Notice::Kind::silent_driver, .text = gpus.report.detail}});
      number_as_on_node(health.devices, gpus);
      if (!has_chosen_gpus || gpus.problem) return gpus;
      std::erase_if(gpus.granted, [&](const DeviceInfo& gpu) {
        return find_at(health.devices, gpu.id().pci_address) == nullptr;
      });
      if (gpus.granted.empty()) throw NoUsableGpu("", {});
      return gpus;
    });
    Plan plan = make_plan(request, selection);
    add_devices_to_watch(health.devices, plan);
    plan.notices.insert(plan.notices.end(), health.notices.begin(), health.notices.end());
    adopt_look_back(health, plan);
    if (settings.has("expect_gpus"))
      plan.settings.set("expect_gpus", *settings.find("expect_gpus"));
    return plan;
  } catch (const NoUsableGpu& problem) {
    std::ranges::copy(problem.notices(), std::back_inserter(health.notices));
  } catch (const Unavailable& problem) {
    health.notices.push_back({.kind = Notice::Kind::no_device, .text = problem.what()});
  }
  return health;
}

}  // namespace hotsoak
