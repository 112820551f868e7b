#include "compat/gpubench/gpu_log.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/errors.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"
#include "base/upper_case.hpp"
#include "cli/terminal/result_columns.hpp"
#include "compat/local_time.hpp"
#include "results/write/csv_cell.hpp"

namespace hotsoak::compat::gpubench {
namespace {

struct Field {
  std::string_view name;
  /// In what known_of gives.
  std::string_view key;
  std::string_view unit{};
  std::string_view short_name{};
};

constexpr std::array known_fields{
    Field{"timestamp", "timestamp"},
    Field{"index", "index"},
    Field{"name", "model", "", "gpu_name"},
    Field{"uuid", "uuid", "", "gpu_uuid"},
    Field{"serial", "serial", "", "gpu_serial"},
    Field{"pci.bus_id", "bus_id", "", "gpu_bus_id"},
    Field{"driver_version", "driver"},
    Field{"vbios_version", "vbios"},
    Field{"pstate", "pstate"},
    Field{"fan.speed", "fan_percent", "%"},
    Field{"temperature.gpu", "temperature_c"},
    Field{"temperature.memory", "memory_temperature_c"},
    Field{"utilization.gpu", "utilisation_percent", "%"},
    Field{"utilization.memory", "memory_utilisation_percent", "%"},
    Field{"memory.total", "total_mib", "MiB"},
    Field{"memory.used", "used_mib", "MiB"},
    Field{"memory.free", "free_mib", "MiB"},
    Field{"power.draw", "power_w", "W"},
    Field{"power.draw.instant", "power_w", "W"},
    Field{"power.limit", "power_limit_w", "W"},
    Field{"enforced.power.limit", "power_limit_w", "W"},
    Field{"clocks.current.graphics", "clock_mhz", "MHz", "clocks.gr"},
    Field{"clocks.current.sm", "clock_mhz", "MHz", "clocks.sm"},
    Field{"clocks.current.memory", "memory_clock_mhz", "MHz", "clocks.mem"},
    Field{"clocks.max.graphics", "max_clock_mhz", "MHz", "clocks.max.gr"},
    Field{"clocks.max.sm", "max_clock_mhz", "MHz"},
    Field{"pcie.link.gen.current", "pcie_generation"},
    Field{"pcie.link.gen.max", "pcie_max_generation"},
    Field{"pcie.link.width.current", "pcie_width"},
    Field{"pcie.link.width.max", "pcie_max_width"},
    Field{"clocks_throttle_reasons.active", "reasons", "", "clocks_event_reasons.active"},
    Field{"clocks_throttle_reasons.sw_power_cap", "power_cap", "",
          "clocks_event_reasons.sw_power_cap"},
    Field{"clocks_throttle_reasons.hw_slowdown", "hw_slowdown", "",
          "clocks_event_reasons.hw_slowdown"},
    Field{"clocks_throttle_reasons.hw_thermal_slowdown", "hw_thermal", "",
          "clocks_event_reasons.hw_thermal_slowdown"},
    Field{"clocks_throttle_reasons.hw_power_brake_slowdown", "hw_power_brake", "",
          "clocks_event_reasons.hw_power_brake_slowdown"},
    Field{"clocks_throttle_reasons.sw_thermal_slowdown", "sw_thermal", "",
          "clocks_event_reasons.sw_thermal_slowdown"}};

void put_reasons(const std::set<std::string>& reasons, Fields& known) {
  // From the second bit of NVML's mask. The first, idleness, is not read.
  constexpr std::array bits{"application_clocks", "power_cap",  "hw_slowdown",    "sync_boost",
                            "sw_thermal",         "hw_thermal", "hw_power_brake", "display_clocks"};
  std::uint64_t mask = 0;
  for (std::size_t bit = 0; bit < bits.size(); ++bit) {
    const bool is_active = reasons.contains(bits.at(bit));
    if (is_active) mask |= std::uint64_t{2} << bit;
    known.set(bits.at(bit), is_active ? "Active" : "Not Active");
  }
  known.set("reasons", fmt::format("0x{:016X}", mask));
}

Fields known_of(const DeviceInfo& gpu, const Reading& reading) {
  Fields known = gpu.identity;
  known.set("timestamp", local_time("%Y/%m/%d %T", 3));
  known.set("model", gpu.model);
  if (const auto number = gpu.id().index) known.set("index", *number);
  if (known.has("pci_address")) known.set("bus_id", "0000" + upper_case(known.text("pci_address")));
  for (const auto& [name, value] : reading.gauges)
    known.set(name, with_decimals(value, name.ends_with("_w") ? 2 : 0));
  if (known.has("pstate")) known.set("pstate", "P" + known.text("pstate"));
  const double total = gpu.memory.real() / mebibytes(1).real();
  known.set("total_mib", with_decimals(total, 0));
  if (const auto bytes = reading.gauges.find("memory_used_bytes"); bytes != reading.gauges.end()) {
    const double used = bytes->second / mebibytes(1).real();
    known.set("used_mib", with_decimals(used, 0));
    known.set("free_mib", with_decimals(std::max(total - used, 0.0), 0));
  }
  if (reading.throttle) put_reasons(*reading.throttle, known);
  return known;
}

std::filesystem::path emptied(std::filesystem::path path) {
  std::error_code ignored;
  if (std::filesystem::is_regular_file(path, ignored)) replace_file(path, "");
  return path;
}

}  // namespace

GpuLogFormat::GpuLogFormat(const std::string& names) {
  for (const std::string& name : split(lower_case(names), ',')) {
    const auto* field = std::ranges::find_if(known_fields, [&](const Field& known) {
      return known.name == name || (!name.empty() && known.short_name == name);
    });
    if (field == known_fields.end()) {
      std::vector<std::string> offered;
      for (const Field& known : known_fields) offered.emplace_back(known.name);
      throw InputError(
          fmt::format("--gpu-log-metrics: '{}' is not offered; {}", name, suggest(name, offered)));
    }
    fields_.push_back(static_cast<std::size_t>(field - known_fields.begin()));
  }
}

std::string GpuLogFormat::header() const {
  std::vector<std::string> cells;
  for (const std::size_t number : fields_) {
    const Field& field = known_fields.at(number);
    cells.push_back(field.unit.empty() ? std::string(field.name)
                                       : fmt::format("{} [{}]", field.name, field.unit));
  }
  return fmt::format("{}\n", fmt::join(cells, ", "));
}

std::string GpuLogFormat::row(const DeviceInfo& gpu, const Reading& reading) const {
  const Fields known = known_of(gpu, reading);
  std::vector<std::string> cells;
  for (const std::size_t number : fields_) {
    const Field& field = known_fields.at(number);
    const std::string value = csv_cell(known.text_or_empty(field.key));
    cells.emplace_back(value.empty() ? "[N/A]" : trim(fmt::format("{} {}", value, field.unit)));
  }
  return fmt::format("{}\n", fmt::join(cells, ", "));
}

GpuLog::GpuLog(const std::filesystem::path& path, GpuLogFormat format)
    : format_(std::move(format)), file_(emptied(path), OutputFile::Mode::append) {
  file_.write_lazily(format_.header());
}

void GpuLog::add(const DeviceInfo& gpu, const Reading& reading) {
  Seconds& due = due_[gpu.name];
  if (reading.time < due) return;
  due = Seconds(std::floor(reading.time.count()) + 1);
  file_.write_lazily(format_.row(gpu, reading));
}

}  // namespace hotsoak::compat::gpubench
