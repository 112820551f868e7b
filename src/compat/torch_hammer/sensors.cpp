#include "compat/torch_hammer/sensors.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "compat/torch_hammer/translation.hpp"
#include "model/device_id.hpp"

namespace hotsoak::compat::hammer {
namespace {

struct Field {
  const char* name;
  const char* gauge;
  /// One of the field's unit in the gauge's.
  double unit = 1;
};

constexpr double mebibyte = mebibytes(1).real();
constexpr std::array<Field, 8> fields{{{"sm_util", "utilisation_percent"},
                                       {"mem_bw_util", "memory_utilisation_percent"},
                                       {"gpu_clock", "clock_mhz"},
                                       {"mem_clock", "memory_clock_mhz"},
                                       {"power_W", "power_w"},
                                       {"temp_gpu_C", "temperature_c"},
                                       {"temp_hbm_C", "memory_temperature_c"},
                                       {"mem_used_MB", "memory_used_bytes", mebibyte}}};

std::string vendor_of(const DeviceInfo& device) {
  return std::string(traits_of(device.id().kind).maker);
}

Value whole_if_it_is(double value) {
  constexpr double hundredths = 100;
  const double rounded = std::round(value * hundredths) / hundredths;
  return rounded == std::floor(rounded) ? Value(static_cast<std::int64_t>(rounded)) : rounded;
}

}  // namespace

/// torch-hammer's columns. `vbst_sync` is always empty. `power_limit` is 1 while the power cap
/// holds the clocks down.
std::vector<std::string_view> telemetry_columns(const DeviceInfo& device) {
  if (!device.is_gpu()) return {"vendor", "model", "device_id"};
  if (device.id().kind == DeviceKind::rocm)
    return {"vendor",      "model",        "device_id",   "serial",   "sm_util",
            "mem_util",    "gpu_clock",    "mem_clock",   "power_W",  "temp_gpu_C",
            "mem_used_MB", "mem_total_MB", "mem_free_MB", "throttled"};
  return {"vendor",      "model",       "hostname",    "device_id",    "serial",      "sm_util",
          "mem_bw_util", "mem_util",    "gpu_clock",   "mem_clock",    "vbst_sync",   "power_W",
          "temp_gpu_C",  "temp_hbm_C",  "mem_used_MB", "mem_total_MB", "mem_free_MB", "hw_slowdown",
          "sw_slowdown", "power_limit", "throttled"};
}

Fields telemetry_of(const DeviceInfo& device, const std::string& host, const Reading& reading) {
  Fields values{{"vendor", vendor_of(device)}, {"model", model_of(device)}};
  if (const auto number = device.is_gpu() ? device.id().index : 0) values.set("device_id", *number);
  values.set("hostname", host);
  if (!device.is_gpu()) return values;
  values.set("serial", serial_of(device));
  for (const Field& field : fields) {
    if (const auto found = reading.gauges.find(field.gauge); found != reading.gauges.end())
      values.set(field.name, whole_if_it_is(found->second / field.unit));
  }
  if (device.id().kind == DeviceKind::rocm && values.has("mem_bw_util"))
    values.set("mem_util", *values.find("mem_bw_util"));
  if (values.has("mem_used_MB")) {
    const double total = device.memory.real() / mebibyte;
    values.set("mem_total_MB", whole_if_it_is(total));
    values.set("mem_free_MB", whole_if_it_is(std::max(total - values.real("mem_used_MB"), 0.0)));
  }
  if (!reading.throttle) return values;
  for (const auto& [name, reason] : {std::pair{"hw_slowdown", "hw_slowdown"},
                                     {"sw_slowdown", "sw_thermal"},
                                     {"power_limit", "power_cap"}})
    values.set(name, reading.throttle->contains(reason) ? 1 : 0);
  values.set("throttled", std::ranges::any_of(*reading.throttle, is_slowdown) ? 1 : 0);
  return values;
}

Fields statistics_of(const Telemetry& telemetry) {
  Fields values;
  for (const Field& field : fields) {
    const auto gauge = telemetry.gauge(field.gauge);
    if (!gauge) continue;
    for (const auto& [suffix, value] :
         {std::pair{"_min", gauge->min}, {"_mean", gauge->mean}, {"_max", gauge->max}})
      values.set(std::string(field.name) + suffix, value / field.unit);
  }
  return values;
}

void LateMeans::add(const Reading& reading) {
  if (to_skip_ > 0) {
    --to_skip_;
  } else {
    window_.add(reading, true);
  }
}

void LateMeans::replace_means_in(Telemetry& telemetry) {
  for (const auto& [name, late] : window_.take().gauges) {
    if (const auto gauge = telemetry.gauges.find(name); gauge != telemetry.gauges.end())
      gauge->second.mean = std::clamp(late.mean, gauge->second.min, gauge->second.max);
  }
}

}  // namespace hotsoak::compat::hammer
