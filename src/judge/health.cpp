#include "judge/health.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "judge/advice.hpp"

namespace hotsoak {
namespace {

/// The value that at least half of the other GPUs of this model reach.
double siblings_reach(const Plan& plan, const DeviceInfo& gpu, std::string_view fact) {
  std::vector<double> values;
  for (const DeviceInfo& other : plan.devices) {
    if (other.name != gpu.name && other.model == gpu.model && other.identity.has(fact))
      values.push_back(other.identity.real(fact));
  }
  std::ranges::sort(values);
  return values.empty() ? 0 : values[values.size() / 2];
}

/// Whether it is one of several modules on a board that always joins them by NVLink.
bool is_on_nvlink_board(const DeviceInfo& gpu) {
  const Fields& facts = gpu.identity;
  return is_sxm_module(gpu) && facts.has("gpus_on_node") && facts.count("gpus_on_node") > 1;
}

/// Other than by MIG, which turns them off.
bool has_inactive_nvlinks(const DeviceInfo& gpu, const Telemetry& seen) {
  return !seen.nvlinks_down.empty() && seen.gauge("nvlinks_active") && !gpu.identity.flag("mig");
}

struct Fault {
  std::string text;
  const char* advice;
};

/// Why its inactive links should be up, if they should.
std::optional<Fault> nvlink_fault(const Plan& plan, const DeviceInfo& gpu, const Telemetry& seen) {
  const Gauge& active = seen.gauges.at("nvlinks_active");
  // A card with no link at all has no bridge, whatever its neighbours have.
  const bool is_linked = is_on_nvlink_board(gpu) || active.max > 0;
  if (const double expected = siblings_reach(plan, gpu, "nvlinks_active");
      is_linked && active.min < expected) {
    return Fault{fmt::format("it has {:g} up, and its siblings have {:g}", active.min, expected),
                 advice::reseat};
  }
  if (gpu.identity.has("nvlinks_active") && active.min < gpu.identity.real("nvlinks_active"))
    return Fault{"links went down during the run", advice::report};
  if (is_on_nvlink_board(gpu) && active.min == 0)
    return Fault{"that is all of them, on a board that joins its GPUs by NVLink", advice::report};
  return std::nullopt;
}

class Assessment {
 public:
  Assessment(const Plan& plan, const Record& record)
      : plan_(&plan),
        device_(&plan.device(record.device)),
        record_(&record),
        seen_(&record.telemetry),
        was_loaded_(record.samples > 0) {}

  Health run() {
    if (seen_->lost) fault("the GPU is lost: it has fallen off the bus", advice::reseat);
    if (device_->identity.has("other_processes"))
      warn("another process was using it, so its speed is not judged");
    assess_temperatures();
    assess_throttling();
    assess_errors();
    assess_xids();
    for (const std::string& text : links_short_of_baseline(*device_, *record_))
      fault(text, advice::reseat);
    assess_pcie();
    assess_nvlinks();
    return std::move(health_);
  }

 private:
  void fault(std::string text, const char* advice) {
    if (health_.faults.empty()) health_.advice = advice;
    health_.faults.push_back(std::move(text));
  }
  void warn(std::string text) { health_.warnings.push_back(std::move(text)); }

  [[nodiscard]] double limit(std::string_view setting, std::string_view own) const {
    const double common = plan_->settings.real(setting);
    return device_->identity.has(own) ? std::min(common, device_->identity.real(own)) : common;
  }

  /// For a junction or memory, which is built to run hotter than a core: its own limit, even if
  /// that is higher, unless the user has chosen another than the usual one.
  [[nodiscard]] double hot_spot_limit(std::string_view own) const {
    constexpr double usual_critical = 95;  // C
    return device_->identity.has(own) && plan_->settings.real("temp_critical") == usual_critical
               ? device_->identity.real(own)
               : limit("temp_critical", own);
  }

  void assess_heat(const Gauge& celsius, std::string_view what, double warning, double failure) {
    if (celsius.max >= failure) {
      fault(fmt::format("{} reached {:g} C, and the limit is {:g} C", what, celsius.max, failure),
            advice::cooling);
    } else if (celsius.max >= warning) {
      warn(fmt::format("{} reached {:g} C, near the limit of {:g} C", what, celsius.max, failure));
    }
  }

  void assess_temperatures() {
    // An MI300 has no thermometer at its edge, and gives its junction's as the temperature.
    const bool is_junction =
        seen_->gauge("junction_temperature_c") && !seen_->gauge("edge_temperature_c");
    if (const auto core = seen_->gauge("temperature_c")) {
      assess_heat(*core, "the temperature", limit("temp_warn", "max_operating_temperature_c"),
                  is_junction ? hot_spot_limit("max_junction_temperature_c")
                              : limit("temp_critical", "slowdown_temperature_c"));
    }
    if (const auto memory = seen_->gauge("memory_temperature_c")) {
      assess_heat(*memory, "the memory's temperature", plan_->settings.real("temp_warn"),
                  hot_spot_limit("max_memory_temperature_c"));
    }
    if (!is_junction) assess_junction();
  }

  /// A die's hottest spot runs well above its edge, so only the driver's own limit applies.
  void assess_junction() {
    const auto celsius = seen_->gauge("junction_temperature_c");
    const Fields& facts = device_->identity;
    if (!celsius || !facts.has("max_junction_temperature_c")) return;
    if (const double failure = facts.real("max_junction_temperature_c"); celsius->max >= failure)
      fault(fmt::format("the junction's temperature reached {:g} C, and the limit is {:g} C",
                        celsius->max, failure),
            advice::cooling);
  }

  /// NVIDIA documents that `hw_slowdown` can show for a moment when the clocks change, and cold
  /// GB200s log seconds of `sw_thermal`.
  [[nodiscard]] bool is_believable(const std::string& reason, std::size_t readings) const {
    if (reason == "hw_slowdown") return readings >= std::max<std::size_t>(2, seen_->readings / 50);
    if (reason != "sw_thermal") return true;
    constexpr double surely_cool = 70;  // C
    const auto core = seen_->gauge("temperature_c");
    return !core ||
           std::max(core->max, seen_->gauge("memory_temperature_c").value_or(Gauge{}).max) >=
               surely_cool;
  }

  /// Running at the power cap is what a loaded GPU should do.
  void assess_throttling() {
    if (!seen_->throttle) return;
    std::vector<std::string> slowdowns;
    for (const auto& [reason, readings] : *seen_->throttle) {
      if (!reason.starts_with("hw_") && reason != "sw_thermal") continue;
      if (is_believable(reason, readings)) {
        slowdowns.push_back(reason);
      } else {
        warn(fmt::format("a slowdown ({}) showed briefly or without heat", reason));
      }
    }
    if (!slowdowns.empty())
      fault(fmt::format("its clocks were slowed ({})", fmt::join(slowdowns, ", ")),
            seen_->throttle->contains("hw_power_brake") ? advice::power : advice::cooling);
  }

  void assess_errors() {
    struct Counter {
      const char* name;
      const char* what;
      bool is_fault;
    };
    constexpr std::array<Counter, 6> counters{
        {{"ecc_uncorrected", "uncorrected ECC errors", true},
         {"rows_remapped_uncorrected", "rows remapped after uncorrected errors", true},
         {"ecc_corrected", "corrected ECC errors", false},
         {"rows_remapped_corrected", "rows remapped after corrected errors", false},
         {"pcie_replays", "PCIe replays", false},
         {"nvlink_errors", "NVLink errors", false}}};
    for (const Counter& counter : counters) {
      if (const double count = seen_->increase(counter.name); count > 0) {
        const std::string text = fmt::format("new {}: {:.0f}", counter.what, count);
        if (!counter.is_fault) warn(text);
        if (counter.is_fault) fault(text, device_->is_gpu() ? advice::memory : advice::host_memory);
      }
    }
    if (seen_->increase("resets_required") > 0)
      fault("the driver says that it now needs a reset", advice::report);
    const auto was_found_before = [&](const Finding& finding) {
      return finding.check == "remap" && finding.subject == device_->name;
    };
    if (device_->identity.flag("row_remap_failed") &&
        std::ranges::any_of(plan_->findings, was_found_before))
      return;
    if (seen_->gauge("row_remap_failed").value_or(Gauge{}).max > 0)
      fault("a row of memory could not be remapped", advice::replace);
    if (seen_->gauge("row_remap_pending").value_or(Gauge{}).max > 0)
      warn("a row remap is waiting for a reset of the GPU");
  }

  void assess_xids() {
    constexpr std::array applications{13, 31, 43, 45};
    for (const int xid : seen_->xids.value_or(std::set<int>())) {
      if (is_hardware_xid(xid)) {
        fault(fmt::format("the driver reported Xid {}, a hardware error", xid), advice::report);
      } else {
        warn(fmt::format(
            "the driver reported Xid {}{}", xid,
            std::ranges::count(applications, xid) > 0 ? ", which applications cause" : ""));
      }
    }
  }

  /// Healthy cloud GPUs can run narrow, so only an expectation can fail one.
  void assess_pcie() {
    const auto width = seen_->gauge("pcie_width");
    // An idle link may narrow to save power, and a card is not to blame for its slot.
    if (!width || !was_loaded_ || !device_->identity.has("pcie_max_width")) return;
    const double widest = device_->identity.real("pcie_max_width");
    if (width->max >= widest) return;
    if (const double expected = siblings_reach(*plan_, *device_, "pcie_width");
        width->max < expected) {
      fault(
          fmt::format("its PCIe link is x{:g}, and its siblings' are x{:g}", width->max, expected),
          advice::reseat);
    } else {
      warn(fmt::format("its PCIe link is x{:g} of x{:g}", width->max, widest));
    }
  }

  void assess_nvlinks() {
    const Fields& details = record_->details;
    const DeviceInfo& gpu =
        details.has("nvlinks_of") ? plan_->device(details.text("nvlinks_of")) : *device_;
    if (!has_inactive_nvlinks(gpu, *seen_)) return;
    const std::string down =
        fmt::format("NVLink {} inactive", fmt::join(seen_->nvlinks_down, ", "));
    if (const auto found = nvlink_fault(*plan_, gpu, *seen_)) {
      fault(down + ": " + found->text, found->advice);
    } else {
      warn(down);
    }
  }

  const Plan* plan_;
  const DeviceInfo* device_;
  const Record* record_;
  const Telemetry* seen_;
  bool was_loaded_;
  Health health_;
};

}  // namespace

std::vector<std::string> links_short_of_baseline(const DeviceInfo& device, const Record& record) {
  const Fields& facts = device.identity;
  std::vector<std::string> faults;
  if (record.samples == 0 || facts.flag("mig")) return faults;
  const auto assess = [&](const std::string& gauge, std::string_view expectation,
                          std::string_view what) {
    const auto found = record.telemetry.gauge(gauge);
    if (found && facts.has(expectation) && found->max < facts.real(expectation))
      faults.push_back(fmt::format("it has {:g} {}, and the baseline has {:g}", found->max, what,
                                   facts.real(expectation)));
  };
  assess("pcie_width", "baseline_pcie_width", "PCIe lanes");
  assess("nvlinks_active", "baseline_nvlinks", "active NVLinks");
  return faults;
}

bool lacks_nvlinks(const Plan& plan, const DeviceInfo& gpu, const Telemetry& seen) {
  return has_inactive_nvlinks(gpu, seen) && nvlink_fault(plan, gpu, seen);
}

bool is_sxm_module(const DeviceInfo& gpu) {
  // A100, H100, H200, B200 and GB200, whose names do not all say SXM.
  constexpr std::array<std::string_view, 6> modules{"20b0", "20b2", "2330", "2335", "2901", "2941"};
  return gpu.model.find("SXM") != std::string::npos ||
         std::ranges::count(modules, gpu.identity.text_or_empty("pci_id")) > 0;
}

bool is_hardware_xid(int xid) {
  // Memory (48, 64, 92, 94, 95, 140, 171, 172), links and bus (74, 79, 136, 150), the GPU's own
  // controllers (61, 62, 110, 119, 120, 122, 123, 143, 156, 158). Healthy Blackwell GPUs raise 144
  // to 149 for corrected errors and 155 for a link that is put to sleep; a fatal one shows as a
  // link that is down, or as the driver's call for a reset.
  constexpr std::array hardware{48,  61,  62,  64,  74,  79,  92,  94,  95,  110, 119,
                                120, 122, 123, 136, 140, 143, 150, 156, 158, 171, 172};
  return std::ranges::count(hardware, xid) > 0;
}

Health assess_health(const Plan& plan, const Record& record) {
  return Assessment(plan, record).run();
}

}  // namespace hotsoak
