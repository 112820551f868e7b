#include <cmath>

#include "cli/terminal/result_columns.hpp"
#include "compat/gpubench/report.hpp"
#include "model/stored/json_fields.hpp"

namespace hotsoak::compat::gpubench {
namespace {

using Number = std::optional<double>;

Json text_in(const Fields& facts, std::string_view key) {
  return text_or_null(facts.text_or_empty(key));
}

Json count_in(const Fields& facts, std::string_view key) {
  return facts.has(key) ? Json(facts.count(key)) : Json();
}

Number number_in(const Fields& facts, std::string_view key) {
  return facts.has(key) ? Number(facts.real(key)) : std::nullopt;
}

Json rounded(Number value, double unit = 1) {
  return value ? Json(std::round(*value / unit * 100) / 100) : Json();
}

Json in_gibibytes(Number bytes) { return rounded(bytes, gibibytes(1).real()); }

/// Of something that has a size, and a part that is free.
struct Use {
  Use(const Fields& facts, std::string_view size_key, std::string_view free_key)
      : total(number_in(facts, size_key)), free(number_in(facts, free_key)) {
    if (!total || !free) return;
    used = *total - *free;
    percent = *total > 0 ? 100 * *used / *total : 0;
  }

  Number total, free, used{}, percent{};
};

Json cpu_of(const Fields& facts) {
  Json loads = Json::array();
  for (const char* key : {"load_1m", "load_5m", "load_15m"})
    loads.push_back(or_null(number_in(facts, key)));
  return {{"model", text_in(facts, "cpu_model")},
          {"architecture", text_in(facts, "architecture")},
          {"physical_cores", count_in(facts, "cores")},
          {"logical_cores", count_in(facts, "threads")},
          {"current_frequency_mhz", count_in(facts, "clock_mhz")},
          {"min_frequency_mhz", count_in(facts, "min_clock_mhz")},
          {"max_frequency_mhz", count_in(facts, "max_clock_mhz")},
          {"load_average", loads},
          {"context_switches", count_in(facts, "context_switches")},
          {"interrupts", count_in(facts, "interrupts")},
          {"soft_interrupts", count_in(facts, "soft_interrupts")},
          {"syscalls", nullptr}};
}

void put_disks(const Inventory& system, Json& info) {
  info["disk"] = {{"root_total_gb", nullptr}, {"root_used_percent", nullptr}};
  info["disk_partitions"] = Json::array();
  for (const Fields& partition : system.table("partitions")) {
    const Use use(partition, "size_bytes", "free_bytes");
    if (partition.text("mount") == "/")
      info["disk"] = {{"root_total_gb", in_gibibytes(use.total)},
                      {"root_used_percent", rounded(use.percent)}};
    info["disk_partitions"].push_back({{"device", partition.text("device")},
                                       {"mountpoint", partition.text("mount")},
                                       {"fstype", partition.text("type")},
                                       {"total_gb", in_gibibytes(use.total)},
                                       {"used_percent", rounded(use.percent)}});
  }
}

Json gpu_of(const DeviceInfo& gpu, const Reading& reading) {
  const auto gauge = [&](const std::string& name) {
    return reading.gauges.contains(name) ? Number(reading.gauges.at(name)) : std::nullopt;
  };
  return {{"id", or_null(gpu.id().index)},
          {"name", text_or_null(gpu.model)},
          {"total_memory_gb", gpu.memory > Bytes{} ? in_gibibytes(gpu.memory.real()) : Json()},
          {"memory_used_gb", in_gibibytes(gauge("memory_used_bytes"))},
          {"temperature_c", rounded(gauge("temperature_c"))},
          {"fan_speed_percent", rounded(gauge("fan_percent"))},
          {"utilization_percent", rounded(gauge("utilisation_percent"))},
          {"driver_version", text_in(gpu.identity, "driver")},
          {"vbios_version", text_in(gpu.identity, "vbios")},
          {"power_draw_watts", rounded(gauge("power_w"))},
          {"power_limit_watts", rounded(gauge("power_limit_w"))},
          {"sm_clock_mhz", rounded(gauge("clock_mhz"))},
          {"memory_clock_mhz", rounded(gauge("memory_clock_mhz"))}};
}

Json torch_of(const Fields& libraries, std::span<const DeviceInfo> gpus) {
  Json devices = Json::array();
  for (const DeviceInfo& gpu : gpus) {
    if (gpu.fault) continue;
    devices.push_back({{"logical_id", or_null(gpu.id().index)},
                       {"name", gpu.model},
                       {"total_memory_gb", rounded(gpu.memory.real(), 1e9)},
                       {"multi_processor_count", gpu.cores},
                       {"compute_capability", text_in(gpu.identity, "compute_capability")},
                       {"max_threads_per_block", nullptr}});
  }
  return {{"version", text_in(libraries, "libtorch")},
          {"cuda_version", text_in(libraries, "cuda")},
          {"cudnn_version", text_in(libraries, "cudnn")},
          {"cuda_available", !devices.empty()},
          {"device_count", devices.size()},
          {"devices", devices}};
}

}  // namespace

Json system_info(const Inventory& system, std::span<const DeviceInfo> gpus,
                 const std::map<std::string, Reading>& before) {
  const Fields& facts = system.facts;
  const Use memory(facts, "memory_bytes", "available_memory_bytes");
  const Use swap(facts, "swap_bytes", "free_swap_bytes");
  Json info{{"system",
             {{"hostname", text_in(facts, "host")},
              {"os", text_in(facts, "os")},
              {"kernel", text_in(facts, "kernel")},
              {"uptime_seconds", count_in(facts, "uptime_seconds")},
              {"timestamp_utc", text_in(facts, "timestamp_utc")}}},
            {"cpu", cpu_of(facts)},
            {"memory",
             {{"total_gb", in_gibibytes(memory.total)},
              {"available_gb", in_gibibytes(memory.free)},
              {"used_gb", in_gibibytes(memory.used)},
              {"percent_used", rounded(memory.percent)}}},
            {"swap",
             {{"total_gb", in_gibibytes(swap.total)},
              {"used_gb", in_gibibytes(swap.used)},
              {"percent_used", rounded(swap.percent)}}}};
  put_disks(system, info);
  info["network_interfaces"] = Json::array();
  for (const Fields& link : system.table("network_links")) {
    info["network_interfaces"].push_back({{"interface", link.text("name")},
                                          {"is_up", link.text_or_empty("state") == "up"},
                                          {"speed_mbps", count_in(link, "speed_mbps")},
                                          {"mtu", count_in(link, "mtu")}});
  }
  info["gpu_info"] = Json::array();
  for (const DeviceInfo& gpu : gpus) {
    info["gpu_info"].push_back(
        gpu_of(gpu, before.contains(gpu.name) ? before.at(gpu.name) : Reading{}));
    if (gpu.identity.has("telemetry_error"))
      info["nvidia_smi_warning"] = gpu.identity.text("telemetry_error");
  }
  info["torch"] = torch_of(system.libraries, gpus);
  info["environment"] = {
      {"python_executable", nullptr},
      {"python_version", nullptr},
      {"cuda_visible_devices", text_in(system.environment, "CUDA_VISIBLE_DEVICES")},
      {"hotsoak_version", HOTSOAK_VERSION}};
  if (gpus.empty()) info["gpu_warning"] = no_gpu_note;
  return info;
}

}  // namespace hotsoak::compat::gpubench
