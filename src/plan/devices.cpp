#include "plan/devices.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/ascii.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "model/device_id.hpp"
#include "plan/assumed_gpus.hpp"
#include "plan/peers.hpp"
#include "plan/ports.hpp"
#include "plan/settings.hpp"
#include "platform/launcher.hpp"
#include "platform/limits.hpp"
#include "sensors/cpu/host.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

bool is_number(std::string_view text) {
  return !text.empty() && text.size() < 6 &&
         text.find_first_not_of("0123456789") == std::string::npos;
}

bool is_uuid(std::string_view name) {
  return name.size() > 4 && (name.starts_with("gpu-") || name.starts_with("mig-"));
}

bool may_be_serial(std::string_view name) {
  return name.size() >= 6 && name.find(':') == std::string_view::npos &&
         std::ranges::any_of(name, is_digit);
}

/// In lower case. A bare number is that GPU, whoever made it.
std::string device_name(const std::string& word, std::string_view flag) {
  std::string name = lower_case(word);
  if (std::ranges::count(gpu_vendors(), name, &VendorTraits::prefix) > 0) return "gpu";
  if (name == "mps") return "mps:0";
  if (name == "cpu" || name == "gpu" || name == "mps:0" || is_uuid(name) || may_be_serial(name))
    return name;
  const std::size_t maker = is_numbered_gpu(name) ? 5 : 0;
  if (const std::string number = name.substr(maker); is_number(number))
    return name.substr(0, maker) + std::to_string(std::stoi(number));
  throw InputError(fmt::format(
      "{}: '{}' names no device; give cpu, gpu, cuda:0, rocm:0, mps:0, a serial or a UUID", flag,
      word));
}

bool is_numbered(const DeviceInfo& gpu) { return gpu.id().index.has_value(); }

bool answers_to(const DeviceInfo& gpu, const std::string& name) {
  return name == "gpu" || name == gpu.name ||
         (is_numbered(gpu) && name == split(gpu.name, ':').back()) ||
         (may_be_serial(name) && name == lower_case(gpu.id().serial)) ||
         (is_uuid(name) && lower_case(gpu.identity.text_or_empty("uuid")).starts_with(name));
}

std::vector<DeviceInfo> named_gpus(const GpuInventory& inventory,
                                   const std::vector<std::string>& names) {
  if (inventory.report.state == DriverState::hung) return inventory.granted;
  for (const std::string& name : names) {
    const auto matches = std::ranges::count_if(
        inventory.granted, [&](const DeviceInfo& gpu) { return answers_to(gpu, name); });
    // The GPUs of one module share its serial.
    if (matches > 1 && is_uuid(name))
      throw InputError(
          fmt::format("--device: '{}' matches several GPUs; give more of the UUID", name));
    if (matches > 0) continue;
    const DeviceKind kind = inventory.kind();
    std::vector<std::string> present;
    present.reserve(inventory.granted.size());
    for (const DeviceInfo& gpu : inventory.granted) {
      const std::string serial = may_be_serial(name) && !is_uuid(name) ? gpu.id().serial : "";
      present.push_back(serial.empty() ? gpu.name : fmt::format("{} ({})", gpu.name, serial));
    }
    const std::string_view variable = traits_of(kind).visible_devices;
    throw Unavailable(
        fmt::format("there is no {} here\n1. Choose among {}.\n2. If it should be there, "
                    "{}run 'hotsoak doctor'.",
                    is_number(name) ? device_name_of(kind, name) : name, fmt::join(present, ", "),
                    variable.empty() ? "" : fmt::format("check {} and ", variable)));
  }
  std::vector<DeviceInfo> chosen;
  std::ranges::copy_if(inventory.granted, std::back_inserter(chosen), [&](const DeviceInfo& gpu) {
    return std::ranges::any_of(names,
                               [&](const std::string& name) { return answers_to(gpu, name); });
  });
  return chosen;
}

/// A stand-in for the GPUs that were expected and are not there, which fails its cases.
std::optional<DeviceInfo> missing_gpus(const Fields& settings, const GpuInventory& inventory) {
  double shares = 0;
  bool has_slices = false;
  for (const DeviceInfo& gpu : inventory.granted) {
    if (!is_numbered(gpu)) continue;
    shares += gpu.facts().share_of_gpu();
    has_slices |= gpu.facts().is_slice();
  }
  const std::size_t found = whole_gpus(shares);
  if (!settings.has("expect_gpus") || found >= settings.count("expect_gpus")) return std::nullopt;
  const std::size_t expected = settings.count("expect_gpus");
  const GpuHardware& hardware = inventory.hardware;
  const std::size_t on_bus = hardware.count_testable();
  // Where software keeps all the GPUs from us, only the bus says anything about them.
  if (inventory.problem && hardware.has_any() && (on_bus == 0 || on_bus >= expected))
    return std::nullopt;
  return inventory.broken_gpu(
      "missing",
      {.reason = fmt::format(
           "{} expected and {} found{}", counted(expected, "GPU"), found,
           has_slices ? fmt::format("; a {} is not a whole GPU", traits_of(inventory.kind()).slice)
                      : ""),
       .cause = found + inventory.count_withheld() >= expected ? Fault::Cause::withheld
                                                               : Fault::Cause::too_few});
}

/// From `0:0-15,32-47,1:16-31`: a piece with no colon goes on with the GPU before it.
std::map<std::string, CpuList> parse_cpu_gpu_map(const std::string& text,
                                                 const Topology& topology) {
  std::map<std::string, std::string> lists;
  std::string gpu;
  for (const std::string& piece : split(text, ',')) {
    const std::size_t colon = piece.rfind(':');
    if (colon != std::string::npos) gpu = device_name(piece.substr(0, colon), "--cpu-gpu-map");
    if (!is_number(split(gpu, ':').back()))
      throw InputError(fmt::format("--cpu-gpu-map: write '{}' like 0:0-15,1:16-31", text));
    lists[gpu] += (lists[gpu].empty() ? "" : ",") + piece.substr(colon + 1);
  }
  std::map<std::string, CpuList> map;
  for (const auto& [name, list] : lists) {
    map[name] = parse_cpu_list(list);
    require_permitted(topology, map[name]);
  }
  return map;
}

void place_workers(const Fields& settings, const Topology& topology,
                   std::vector<DeviceInfo>& gpus) {
  const CpuList granted = topology.granted_cpus();
  for (DeviceInfo& gpu : gpus) {
    gpu.cpus = settings.flag("no_cpu_affinity")
                   ? granted
                   : cpus_near(SystemFiles(), gpu.identity.text_or_empty("pci_address"), granted);
  }
  if (!settings.has("cpu_gpu_map")) return;
  if (settings.flag("no_cpu_affinity"))
    throw InputError("--cpu-gpu-map and --no-cpu-affinity contradict each other; drop one");
  for (const auto& [name, cpus] : parse_cpu_gpu_map(settings.text("cpu_gpu_map"), topology)) {
    const auto gpu =
        std::ranges::find_if(gpus, [&](const DeviceInfo& any) { return answers_to(any, name); });
    if (gpu == gpus.end())
      throw InputError(fmt::format("--cpu-gpu-map names {}, which is not among the chosen devices",
                                   is_number(name) ? "GPU " + name : name));
    gpu->cpus = cpus;
  }
}

DeviceInfo chosen_cpu(const Fields& settings, const Topology& topology) {
  std::optional<CpuList> cpus;
  if (const std::string list = settings.text_or_empty("cpu_list"); !list.empty()) {
    cpus = lower_case(list) == "all" ? topology.granted_cpus() : parse_cpu_list(list);
  }
  return describe_cpu(topology, SystemFiles(), cpus);
}

/// An APU's memory is the host's, so the devices that use it each get an equal part of what is
/// free.
void share_host_memory(std::vector<DeviceInfo>& devices) {
  const auto shares = [](const DeviceInfo& device) {
    return !device.is_gpu() || device.identity.flag("shares_host_memory");
  };
  const auto budget = memory_budget(SystemFiles());
  auto users = static_cast<std::uint64_t>(std::ranges::count_if(devices, shares));
  const auto is_apu = [&](const DeviceInfo& device) { return device.is_gpu() && shares(device); };
  // Each of the host's other ranks may have been given APUs that this one cannot see.
  if (find_launch().local_ranks > 1 && std::ranges::any_of(devices, is_apu))
    users = std::max<std::uint64_t>(users, find_gpu_hardware(SystemFiles()).count_testable() + 1);
  for (DeviceInfo& device : devices) {
    if (budget && shares(device))
      device.free_memory = std::min(device.free_memory, Bytes{budget->free.count / users});
  }
}

/// No devices only on a machine with no GPU hardware, where none is needed.
Selection select_gpus(const Fields& settings, const GpuInventory& inventory,
                      const std::vector<std::string>& names, bool is_needed) {
  if (std::ranges::count(names, "mps:0") > 0 && !inventory.hardware.has_metal)
    throw Unavailable("there is no mps:0 here: that is the GPU of a Mac");
  Selection selection{.devices = {}, .driver_keeper = inventory.driver_keeper};
  if (inventory.problem || std::ranges::count(names, "gpu") > 0)
    selection.notices = inventory.absent;
  if (inventory.problem && inventory.hardware.has_any())
    selection.notices.push_back(*inventory.problem);
  if (!inventory.problem) selection.devices = named_gpus(inventory, names);
  if (const std::optional<DeviceInfo> shortfall = missing_gpus(settings, inventory)) {
    std::erase_if(selection.devices,
                  [&](const DeviceInfo& gpu) { return gpu.name == shortfall->name; });
    selection.devices.push_back(*shortfall);
  }
  if (selection.devices.empty()) {
    const std::string problem = inventory.problem.value_or(Notice{}).text;
    if (inventory.hardware.has_any()) throw NoUsableGpu(problem, selection.notices);
    if (is_needed) throw Unavailable(problem);
    selection.notes.emplace_back("this machine has no GPU hardware, so only its CPU is tested");
  }
  for (const std::string& ignored : inventory.ignored)
    selection.notes.push_back("ignored: " + ignored);
  return selection;
}

/// A dry run on a login node plans for GPUs that it only assumes.
Selection select_or_assume_gpus(const Request& request, const Fields& settings,
                                const GpuInventory& gpus, const std::vector<std::string>& names) {
  const bool runs_a_model = request.command == Command::run &&
                            std::ranges::any_of(request.suite.entries, [](const Entry& entry) {
                              return !entry.workload->backend.empty();
                            });
  const bool is_needed = settings.has("device") || runs_a_model;
  const bool assumes = settings.flag("dry_run") && gpus.problem && !gpus.hardware.has_any() &&
                       (is_needed || settings.has("expect_gpus"));
  if (!assumes) return select_gpus(settings, gpus, names, is_needed);
  Selection selection = select_gpus(settings, assumed_gpus(settings, names), names, is_needed);
  selection.notes.emplace_back(
      "this machine has no GPU, so the plan is for assumed ones; sizes and cases can differ on "
      "the real ones");
  return selection;
}

}  // namespace

DeviceInfo host_cpu() { return describe_cpu(Topology(), SystemFiles(), std::nullopt); }

Selection select_devices(const Request& request, const std::function<GpuInventory()>& find_gpus) {
  const Fields settings = settings_of(request);
  const bool by_default = !settings.has("device");
  std::vector<std::string> names;
  for (const std::string& word : split(by_default ? "gpu" : settings.text("device"), ','))
    names.push_back(device_name(word, "--device"));
  // Beside a job's GPUs, other jobs may be using the CPU.
  const bool spares_cpu = request.command == Command::check && settings.flag("with_health");
  bool takes_cpu = std::erase(names, "cpu") > 0 ||
                   (by_default && request.command != Command::run && !spares_cpu);

  const auto runs_on = [&](RunsOn place) {
    return static_cast<std::size_t>(std::ranges::count_if(
        request.suite.entries,
        [&](const Entry& entry) { return entry.workload->runs_on == place; }));
  };
  const bool needs_cpu = by_default && runs_on(RunsOn::each_device) < request.suite.entries.size();
  if (by_default && request.command != Command::health &&
      runs_on(RunsOn::host) == request.suite.entries.size() && !settings.has("expect_gpus"))
    names.clear();
  if (names.empty() && settings.has("expect_gpus"))
    throw InputError("--expect-gpus needs GPUs among the devices; drop it or --device");

  Selection selection;
  if (!names.empty()) {
    selection = select_or_assume_gpus(request, settings, find_gpus(), names);
    takes_cpu |= selection.devices.empty();
  }

  const Topology topology;
  place_workers(settings, topology, selection.devices);
  describe_surroundings(topology, selection.devices);
  if (selection.devices.empty()) selection.notes.emplace_back(no_gpu_note);
  selection.cpu_only_where_needed = needs_cpu && !takes_cpu;
  if (takes_cpu || needs_cpu) {
    selection.devices.push_back(chosen_cpu(settings, topology));
  } else if (settings.has("cpu_list")) {
    throw InputError(
        "--cpu-list is for the CPU's cases; add --device cpu, or place GPUs' workers with "
        "--cpu-gpu-map");
  }
  share_host_memory(selection.devices);
  // A collective over ranks is judged against the ports' line rate.
  if (runs_on(RunsOn::ports) > 0 || find_launch().ranks > 1)
    attach_ports(selection.devices, runs_on(RunsOn::ports) > 0);
  for (DeviceInfo& device : selection.devices) {
    if (settings.text("backend") != "native") device.backend = settings.text("backend");
  }
  return selection;
}

Selection select_devices(const Request& request) {
  return select_devices(request, [&] { return take_gpu_inventory(settings_of(request)); });
}

}  // namespace hotsoak
