#include "run/worker/gpu_sensors.hpp"

#include "base/errors.hpp"
#include "device/plugin.hpp"
#include "sensors/amd/amd_sensor.hpp"
#include "sensors/amd/listing.hpp"
#include "sensors/apple/apple_sensor.hpp"
#include "sensors/device_files.hpp"
#include "sensors/facts.hpp"

namespace hotsoak {

const SensorModule& sensors_of(DeviceKind maker) {
  if (maker == DeviceKind::mps) return apple_sensors();
  static constexpr SensorModule amd{
      .describe = [](const DeviceInfo& own) { return describe_amd_gpu(SystemFiles(), own); },
      .list = [] { return list_amd_gpus(SystemFiles()); },
      .find_lost = [] { return std::vector<int>(); },
      .open = [](const DeviceInfo& own) { return amd_sensor(SystemFiles(), own); }};
  return maker == DeviceKind::rocm ? amd : *static_cast<const SensorModule*>(load_plugin("nvml"));
}

DriverReport list_gpus_of(const GpuHardware& hardware) {
  if (!hardware.may_ask_runtime() && hardware.count_testable() == 0 && !hardware.has_metal)
    return {.state = DriverState::sees_no_device};
  try {
    return sensors_of(hardware.kind()).list();
  } catch (const Unavailable& error) {
    return {.state = has_plugin("nvml") ? DriverState::plugin_does_not_load
                                        : DriverState::plugin_not_built,
            .detail = error.what()};
  }
}

Sensor open_sensor_of(const DeviceInfo& device) {
  return device.is_gpu() ? sensors_of(device.id().kind).open(device)
                         : cpu_sensor(SystemFiles(), device);
}

Reading read_sensor_of(const DeviceInfo& device, const Sensor& sensor, bool thorough) {
  Reading reading = sensor(thorough);
  std::erase_if(reading.gauges,
                [](const auto& one) { return !is_possible(one.first, one.second); });
  reading.device = device.name;
  return reading;
}

message::GpuFacts gpu_facts_of(const DeviceInfo& gpu, const Reading& reading) {
  message::GpuFacts described{.device = gpu.name, .facts = sensors_of(gpu.id().kind).describe(gpu)};
  for (const auto& [counter, total] : reading.counters) {
    if (counter != "energy_j" && counter != "resets_required")
      put_count(described.facts, "errors." + counter, total);
  }
  return described;
}

message::GpuFiles try_gpu_files(std::span<const std::string> pci_addresses) {
  message::GpuFiles files{
      .denied = is_denied_gpus(SystemFiles(), find_gpu_hardware(SystemFiles()).kind())};
  for (const std::string& address : pci_addresses)
    files.unlisted[address] = try_gpu_file(SystemFiles(), address);
  return files;
}

message::LostGpus find_lost_gpus() {
  try {
    return {sensors_of(find_gpu_hardware(SystemFiles()).kind()).find_lost()};
  } catch (const Unavailable&) {
    return {};
  }
}

}  // namespace hotsoak
