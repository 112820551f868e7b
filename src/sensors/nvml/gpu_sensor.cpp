#include "sensors/nvml/gpu_sensor.hpp"

#include <array>
#include <cmath>
#include <span>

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

/// One counter of a link, by NVML's field and by the older call, whose counts are summed, before
/// Hopper.
struct LinkCounter {
  const char* name;
  unsigned field;
  std::span<const nvmlNvLinkErrorCounter_t> older{};
};

constexpr std::array older_replays{NVML_NVLINK_ERROR_DL_REPLAY};
constexpr std::array older_recoveries{NVML_NVLINK_ERROR_DL_RECOVERY};
constexpr std::array older_crc_errors{NVML_NVLINK_ERROR_DL_CRC_FLIT, NVML_NVLINK_ERROR_DL_CRC_DATA};

std::optional<double> count_on_link(nvmlDevice_t gpu, const LinkCounter& counter, unsigned link) {
  if (const auto count = read_field(gpu, counter.field, link)) return count;
  std::optional<double> total;
  for (const auto kind : counter.older) {
    if (const auto count = ask<Count>(NVML(nvmlDeviceGetNvLinkErrorCounter), gpu, link, kind))
      total = total.value_or(0) + static_cast<double>(*count);
  }
  return total;
}

// Plain numbers, because older headers lack the fields of NVLink 5 and C2C.
constexpr std::array nvlink_counters{
    LinkCounter{"nvlink_replays", NVML_FI_DEV_NVLINK_ERROR_DL_REPLAY, older_replays},
    LinkCounter{"nvlink_recoveries", NVML_FI_DEV_NVLINK_ERROR_DL_RECOVERY, older_recoveries},
    LinkCounter{"nvlink_errors", NVML_FI_DEV_NVLINK_ERROR_DL_CRC, older_crc_errors},
    LinkCounter{"nvlink_errors", 208},
    LinkCounter{"nvlink_recoveries", 215},
    LinkCounter{"nvlink_symbol_errors", 221}};
constexpr std::array c2c_counters{LinkCounter{"c2c_errors", 231}, LinkCounter{"c2c_errors", 232},
                                  LinkCounter{"c2c_errors", 233}};

/// NVML packs it as a mantissa in bits 8 to 11, and a negative power of ten in bits 0 to 7.
std::optional<double> bit_error_rate(nvmlDevice_t gpu, unsigned link) {
  constexpr unsigned effective_rate = 220;
  const auto packed = read_field(gpu, effective_rate, link);
  if (!packed || *packed >= 4096) return std::nullopt;
  const double exponent = std::fmod(*packed, 256);
  // 255 stands for none, and no link that is up loses every bit.
  return exponent == 255 || exponent == 0 ? 0 : std::floor(*packed / 256) * std::pow(10, -exponent);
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
  explicit GpuSensor(Handles handles) : handles_(handles), instance_(instance_of(handles)) {
    const auto set = ask<nvmlEventSet_t>(NVML(nvmlEventSetCreate));
    if (!set) return;
    events_.reset(*set, [](nvmlEventSet_t owned) { NVML(nvmlEventSetFree)(owned); });
    if (NVML(nvmlDeviceRegisterEvents)(handles_.gpu, Count{nvmlEventTypeXidCriticalError}, *set) !=
        NVML_SUCCESS)
      events_.reset();
  }

  Reading operator()(bool thorough) {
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
  /// An error in another MIG instance stays there, unless the GPU failed to contain it.
  [[nodiscard]] bool is_another_tenants(const nvmlEventData_t& event) const {
    constexpr unsigned whole_gpu = 0xffffffff;
    constexpr Count uncontained = 95;
    return handles_.mig && event.gpuInstanceId != whole_gpu && event.gpuInstanceId != instance_ &&
           event.eventData != uncontained;
  }

  void read_xids(Reading& reading) const {
    if (!events_) return;
    std::set<int>& xids = reading.xids.emplace();
    // Take a limited number of events, because a broken GPU can raise them endlessly.
    for (int taken = 0; taken < 64; ++taken) {
      nvmlEventData_t event{};
      if (NVML(nvmlEventSetWait_v2)(events_.get(), &event, 0U) != NVML_SUCCESS) return;
      if (event.eventType == nvmlEventTypeXidCriticalError && !is_another_tenants(event))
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
    put(reading.counters, "ecc_corrected",
        ecc_errors(handles_.gpu, NVML_MEMORY_ERROR_TYPE_CORRECTED));
    put(reading.counters, "ecc_uncorrected",
        ecc_errors(handles_.gpu, NVML_MEMORY_ERROR_TYPE_UNCORRECTED));
    if (const auto rows = remapped_rows(handles_.gpu)) {
      reading.counters["rows_remapped_corrected"] = rows->corrected;
      reading.counters["rows_remapped_uncorrected"] = rows->uncorrected;
      reading.gauges["row_remap_pending"] = rows->pending;
      reading.gauges["row_remap_failed"] = rows->failed;
    }
  }

  void read_links(Reading& reading) {
    nvmlDevice_t gpu = handles_.gpu;
    put(reading.counters, "pcie_replays", ask<unsigned>(NVML(nvmlDeviceGetPcieReplayCounter), gpu));
    put(reading.counters, "pcie_corrected",
        read_field(gpu, NVML_FI_DEV_PCIE_COUNT_CORRECTABLE_ERRORS));
    put(reading.counters, "pcie_fatal", read_field(gpu, NVML_FI_DEV_PCIE_COUNT_FATAL_ERROR));
    if (const auto fabric = fabric_of(gpu))
      reading.gauges["fabric_problems"] = static_cast<double>(fabric->problems.size());
    if (const LinkStates c2c = c2c_states(gpu); !c2c.up.empty()) {
      reading.gauges["c2c_links_active"] = static_cast<double>(c2c.up.size());
      count_errors(c2c.up, c2c_counters, reading);
    }
    const LinkStates links = nvlink_states(gpu);
    if (links.up.empty() && links.down.empty()) return;
    reading.gauges["nvlinks_active"] = static_cast<double>(links.up.size());
    reading.nvlinks_down.insert(links.down.begin(), links.down.end());
    count_errors(links.up, nvlink_counters, reading);
    for (const unsigned link : links.up) {
      if (const auto rate = bit_error_rate(gpu, link)) {
        double& worst = reading.gauges["nvlink_bit_error_rate"];
        worst = std::max(worst, *rate);
      }
    }
  }

  /// A counter that misses a reading keeps its last value. Otherwise the total would fall and then
  /// rise, like new errors.
  void count_errors(std::span<const unsigned> links, std::span<const LinkCounter> counters,
                    Reading& reading) {
    for (const LinkCounter& counter : counters) {
      std::map<unsigned, double>& by_link = link_counts_[counter.field];
      for (const unsigned link : links) {
        if (const auto count = count_on_link(handles_.gpu, counter, link)) by_link[link] = *count;
      }
      for (const auto& [link, count] : by_link) reading.counters[counter.name] += count;
    }
  }

  Handles handles_;
  std::optional<unsigned> instance_;
  /// By field and link.
  std::map<unsigned, std::map<unsigned, double>> link_counts_;
  std::shared_ptr<nvmlEventSet_st> events_;
};

}  // namespace

Sensor open_sensor(const DeviceInfo& gpu) {
  const Handles handles = handles_of(gpu);
  if (handles.lost) return [](bool /*thorough*/) { return Reading{.device = "", .lost = true}; };
  return GpuSensor(handles);
}

}  // namespace hotsoak::nvml
