#include "sensors/nvml/gpu_sensor.hpp"

#include <array>

#include "sensors/nvml/library.hpp"

namespace hotsoak::nvml {
namespace {

using Count = unsigned long long;

void put(std::map<std::string, double>& values, const char* name, const auto& value,
         double scale = 1) {
  if (value) values[name] = static_cast<double>(*value) * scale;
}

/// A board with no such sensor can answer 0.
std::optional<double> read_sensor(nvmlDevice_t gpu, unsigned id) {
  const auto value = read_field(gpu, id);
  return value > 0.0 ? value : std::nullopt;
}

std::optional<double> errors_of_link(nvmlDevice_t gpu, unsigned link) {
  // Blackwell has only these two, which older headers lack.
  constexpr unsigned packets_with_errors = 208;
  constexpr unsigned recoveries = 215;
  std::optional<double> total;
  for (const unsigned id : std::array<unsigned, 5>{
           NVML_FI_DEV_NVLINK_ERROR_DL_REPLAY, NVML_FI_DEV_NVLINK_ERROR_DL_RECOVERY,
           NVML_FI_DEV_NVLINK_ERROR_DL_CRC, packets_with_errors, recoveries}) {
    if (const auto count = read_field(gpu, id, link)) total = total.value_or(0) + *count;
  }
  if (total) return total;
  for (const auto kind : {NVML_NVLINK_ERROR_DL_REPLAY, NVML_NVLINK_ERROR_DL_RECOVERY,
                          NVML_NVLINK_ERROR_DL_CRC_FLIT, NVML_NVLINK_ERROR_DL_CRC_DATA}) {
    if (const auto count = ask<Count>(NVML(nvmlDeviceGetNvLinkErrorCounter), gpu, link, kind))
      total = total.value_or(0) + static_cast<double>(*count);
  }
  return total;
}

std::set<std::string> throttle_reasons(Count mask) {
  // Plain numbers, because NVIDIA renames the macros. Being idle (0x1) is not throttling.
  constexpr std::array<std::pair<Count, const char*>, 8> reasons{{{0x2, "application_clocks"},
                                                                  {0x4, "power_cap"},
                                                                  {0x8, "hw_slowdown"},
                                                                  {0x10, "sync_boost"},
                                                                  {0x20, "sw_thermal"},
                                                                  {0x40, "hw_thermal"},
                                                                  {0x80, "hw_power_brake"},
                                                                  {0x100, "display_clocks"}}};
  std::set<std::string> names;
  for (const auto& [bit, name] : reasons) {
    if ((mask & bit) != 0) names.insert(name);
  }
  return names;
}

class GpuSensor {
 public:
  explicit GpuSensor(Handles handles) : handles_(handles) {
    const auto set = ask<nvmlEventSet_t>(NVML(nvmlEventSetCreate));
    if (!set) return;
    events_.reset(*set, [](nvmlEventSet_t owned) { NVML(nvmlEventSetFree)(owned); });
    if (NVML(nvmlDeviceRegisterEvents)(handles_.gpu, Count{nvmlEventTypeXidCriticalError}, *set) !=
        NVML_SUCCESS)
      events_.reset();
  }

  Reading operator()(bool thorough) const {
    Reading reading;
    read_xids(reading);
    nvmlPstates_t state{};
    const nvmlReturn_t status = NVML(nvmlDeviceGetPerformanceState)(handles_.gpu, &state);
    reading.lost = status == NVML_ERROR_GPU_IS_LOST;
    if (reading.lost) return reading;
    if (status == NVML_SUCCESS && state != NVML_PSTATE_UNKNOWN) reading.gauges["pstate"] = state;
    read_load(reading);
    read_temperatures(reading);
    if (thorough) {
      read_memory_errors(reading);
      read_links(reading);
      put(reading.counters, "resets_required", needs_reset(handles_.gpu));
    }
    return reading;
  }

 private:
  void read_xids(Reading& reading) const {
    if (!events_) return;
    std::set<int>& xids = reading.xids.emplace();
    // Take a limited number of events, because a broken GPU can raise them endlessly.
    for (int taken = 0; taken < 64; ++taken) {
      nvmlEventData_t event{};
      if (NVML(nvmlEventSetWait_v2)(events_.get(), &event, 0U) != NVML_SUCCESS) return;
      if (event.eventType == nvmlEventTypeXidCriticalError)
        xids.insert(static_cast<int>(event.eventData));
    }
  }

  void read_load(Reading& reading) const {
    nvmlDevice_t gpu = handles_.gpu;
    auto& gauges = reading.gauges;
    // On recent GPUs the plain call averages over a second, which a short case spends partly idle.
    put(gauges, "power_w", read_sensor(gpu, NVML_FI_DEV_POWER_INSTANT), 1e-3);
    if (!gauges.contains("power_w"))
      put(gauges, "power_w", ask<unsigned>(NVML(nvmlDeviceGetPowerUsage), gpu), 1e-3);
    put(gauges, "power_limit_w", ask<unsigned>(NVML(nvmlDeviceGetEnforcedPowerLimit), gpu), 1e-3);
    put(reading.counters, "energy_j", ask<Count>(NVML(nvmlDeviceGetTotalEnergyConsumption), gpu),
        1e-3);
    put(gauges, "clock_mhz", ask<unsigned>(NVML(nvmlDeviceGetClockInfo), gpu, NVML_CLOCK_SM));
    put(gauges, "memory_clock_mhz",
        ask<unsigned>(NVML(nvmlDeviceGetClockInfo), gpu, NVML_CLOCK_MEM));
    put(gauges, "pcie_generation", ask<unsigned>(NVML(nvmlDeviceGetCurrPcieLinkGeneration), gpu));
    put(gauges, "pcie_width", ask<unsigned>(NVML(nvmlDeviceGetCurrPcieLinkWidth), gpu));
    if (const auto busy = ask<nvmlUtilization_t>(NVML(nvmlDeviceGetUtilizationRates), gpu)) {
      gauges["utilisation_percent"] = busy->gpu;
      gauges["memory_utilisation_percent"] = busy->memory;
    }
    if (const auto memory = ask<nvmlMemory_t>(NVML(nvmlDeviceGetMemoryInfo), handles_.own)) {
      gauges["memory_used_bytes"] = static_cast<double>(memory->used);
    }
    auto mask = ask<Count>(NVML(nvmlDeviceGetCurrentClocksEventReasons), gpu);
    // Its name before release 535.
    if (!mask)
      mask = ask<Count>(function<decltype(nvmlDeviceGetCurrentClocksEventReasons)>(
                            "nvmlDeviceGetCurrentClocksThrottleReasons"),
                        gpu);
    if (mask) reading.throttle = throttle_reasons(*mask);
  }

  void read_temperatures(Reading& reading) const {
    // Deprecated, but its successor is missing from drivers before release 570.
    const auto get_temperature =
        function<nvmlReturn_t(nvmlDevice_t, nvmlTemperatureSensors_t, unsigned*)>(
            "nvmlDeviceGetTemperature");
    put(reading.gauges, "temperature_c",
        ask<unsigned>(get_temperature, handles_.gpu, NVML_TEMPERATURE_GPU));
    put(reading.gauges, "fan_percent", ask<unsigned>(NVML(nvmlDeviceGetFanSpeed), handles_.gpu));
    put(reading.gauges, "memory_temperature_c", read_sensor(handles_.gpu, NVML_FI_DEV_MEMORY_TEMP));
  }

  void read_memory_errors(Reading& reading) const {
    const auto errors = [&](nvmlMemoryErrorType_t kind) {
      return ask<Count>(NVML(nvmlDeviceGetTotalEccErrors), handles_.gpu, kind, NVML_VOLATILE_ECC);
    };
    put(reading.counters, "ecc_corrected", errors(NVML_MEMORY_ERROR_TYPE_CORRECTED));
    put(reading.counters, "ecc_uncorrected", errors(NVML_MEMORY_ERROR_TYPE_UNCORRECTED));
    if (const auto rows = remapped_rows(handles_.gpu)) {
      reading.counters["rows_remapped_corrected"] = rows->corrected;
      reading.counters["rows_remapped_uncorrected"] = rows->uncorrected;
      reading.gauges["row_remap_pending"] = rows->pending;
      reading.gauges["row_remap_failed"] = rows->failed;
    }
  }

  void read_links(Reading& reading) const {
    put(reading.counters, "pcie_replays",
        ask<unsigned>(NVML(nvmlDeviceGetPcieReplayCounter), handles_.gpu));
    const LinkStates links = nvlink_states(handles_.gpu);
    if (links.up.empty() && links.down.empty()) return;
    reading.gauges["nvlinks_active"] = static_cast<double>(links.up.size());
    reading.nvlinks_down.insert(links.down.begin(), links.down.end());
    for (const unsigned link : links.up) {
      if (const auto count = errors_of_link(handles_.gpu, link))
        reading.counters["nvlink_errors"] += *count;
    }
  }

  Handles handles_;
  std::shared_ptr<nvmlEventSet_st> events_;
};

}  // namespace

Sensor open_sensor(const DeviceInfo& gpu) {
  const Handles handles = handles_of(gpu);
  if (handles.lost) return [](bool /*thorough*/) { return Reading{.device = "", .lost = true}; };
  return GpuSensor(handles);
}

}  // namespace hotsoak::nvml
