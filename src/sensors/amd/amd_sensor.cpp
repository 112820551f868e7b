#include "sensors/amd/amd_sensor.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "base/text.hpp"
#include "model/pcie.hpp"
#include "platform/descriptor.hpp"
#include "sensors/amd/hive.hpp"
#include "sensors/amd/hwmon.hpp"
#include "sensors/amd/ras.hpp"
#include "sensors/amd/throttling.hpp"
#include "sensors/facts.hpp"
#include "sensors/pci.hpp"

namespace hotsoak {
namespace {

using Path = std::filesystem::path;

/// The partitions of a GPU get PCI function numbers that do not exist, and belong to function 0.
std::string address_of(const SystemFiles& files, const DeviceInfo& gpu) {
  std::string address = gpu.identity.text_or_empty("pci_address");
  if (!address.empty() && pci_driver(files, address) != traits_of(DeviceKind::rocm).kernel_driver)
    address.back() = '0';
  return address;
}

/// A sleeping GPU answers no sensor, and opening it wakes it.
Path woken(const SystemFiles& files, Path device) {
  if (files.text(device / "power/runtime_status") == "suspended") {
    for (const Path& node : files.list(device / "drm", "renderD"))
      const Descriptor opened(
          open(files.locate("/dev/dri" / node.filename()).c_str(), O_RDWR | O_CLOEXEC));
  }
  return device;
}

class AmdGpu {
 public:
  AmdGpu(SystemFiles files, const DeviceInfo& gpu)
      : files_(std::move(files)),
        address_(address_of(files_, gpu)),
        device_(woken(files_, pci_folder(address_))),
        link_(card_edge(files_, address_)),
        pci_id_(replace_all(files_.text(device_ / "device").value_or(""), "0x", "")),
        model_(instinct_model(pci_id_)),
        is_apu_(model_.value_or(InstinctModel{}).is_apu),
        monitor_(files_, device_),
        ras_(files_, device_) {}

  /// `is_whole` says that the device stands for all the partitions of the GPU.
  Fields facts(bool is_whole) {
    Fields facts = identity();
    facts.merge(monitor_.heat_limits());
    put_power(facts);
    put_count(facts, "max_clock_mhz", highest_clock_mhz());
    put_errors_of_memory(facts);
    put_links(facts);
    put_text(facts, "memory_partition", files_.text(device_ / "current_memory_partition"));
    const std::string mode = files_.text(device_ / "current_compute_partition").value_or("");
    put_text(facts, "partition", mode);
    const int partitions = partitions_in(mode, model_.value_or(InstinctModel{}));
    // ROCm gives a partition its GPU's name, and reports and baselines compare devices by name.
    if (partitions > 1) facts.set("model_suffix", mode);
    if (partitions > 1 && !is_whole) put_count(facts, "partitions", partitions);
    if (is_apu_) facts.set("shares_host_memory", true);
    if (partitions == 1 && !is_apu_) put_free_memory(facts);
    return facts;
  }

  Reading operator()(bool thorough) {
    Reading reading;
    reading.lost = has_fallen_off(files_, device_);
    if (reading.lost) return reading;
    reading.gauges = monitor_.gauges();
    const auto put = [&](const char* gauge, auto value) {
      if (value) reading.gauges[gauge] = static_cast<double>(*value);
    };
    put("utilisation_percent", files_.number(device_ / "gpu_busy_percent"));
    put("memory_utilisation_percent", files_.number(device_ / "mem_busy_percent"));
    put("memory_used_bytes", files_.number(device_ / "mem_info_vram_used"));
    put("pcie_width", pcie_lanes("current_link_width"));
    put("pcie_generation", pcie_generation("current_link_speed"));
    const AmdMetrics table = metrics();
    put("nvlinks_active", links_up(table));
    put("xgmi_width", xgmi_width(table));
    reading.nvlinks_down.insert(table.xgmi_down.begin(), table.xgmi_down.end());
    reading.throttle = throttling_.reasons_in(table);
    // Some firmware shows a thermal limit at all times.
    if (reading.throttle && reading.throttle->contains("sw_thermal") && !monitor_.is_near_a_limit())
      reading.throttle->erase("sw_thermal");
    if (!thorough) return reading;
    reading.counters = ras_.totals();
    if (const auto replays = pcie_replays(table)) reading.counters["pcie_replays"] = *replays;
    return reading;
  }

 private:
  [[nodiscard]] Fields identity() const {
    Fields facts;
    put_text(facts, "pci_address", address_);
    put_text(facts, "pci_id", pci_id_);
    put_text(facts, "serial", files_.text(device_ / "serial_number"));
    if (const auto id = files_.text(device_ / "unique_id")) facts.set("uuid", "GPU-" + *id);
    put_text(facts, "vbios", files_.text(device_ / "vbios_version"));
    put_text(facts, "part_number", files_.text(device_ / "product_number"));
    put_text(facts, "driver", files_.text("/sys/module/amdgpu/version"));
    return facts;
  }

  void put_power(Fields& facts) const {
    facts.merge(monitor_.power_limits());
    const bool has_two_dies = model_.value_or(InstinctModel{}).has_two_dies;
    if (has_two_dies || is_apu_) facts.set("shares_power", true);
    if (!has_two_dies || facts.has("power_limit_w") || !facts.has("serial")) return;
    // The limit is the module's, and the other die shows it.
    for (const std::string& address : pci_addresses(files_)) {
      const Path other = pci_folder(address);
      if (files_.text(other / "serial_number") == facts.text("serial") &&
          !files_.list(other / "hwmon", "hwmon").empty())
        facts.merge(AmdMonitor(files_, other).power_limits());
    }
  }

  /// The file has a line such as `1: 2100Mhz *` for each level.
  [[nodiscard]] std::optional<double> highest_clock_mhz() const {
    std::optional<double> highest;
    for (const std::string& line : split(files_.text(device_ / "pp_dpm_sclk").value_or(""), '\n')) {
      const double mhz = std::strtod(line.substr(line.find(':') + 1).c_str(), nullptr);
      if (mhz > highest.value_or(0)) highest = mhz;
    }
    return highest;
  }

  void put_errors_of_memory(Fields& facts) {
    facts.merge(ras_.facts());
    // An APU's memory is the host's to look after.
    if (is_apu_) return;
    facts.merge(bad_page_facts(files_, device_));
    if (model_ && !facts.has("ecc") &&
        files_.number("/sys/module/amdgpu/parameters/ras_enable") == 0.0)
      facts.set("ecc", false);
  }

  void put_links(Fields& facts) const {
    put_count(facts, "pcie_width", pcie_lanes("current_link_width"));
    put_count(facts, "pcie_max_width", pcie_lanes("max_link_width"));
    put_count(facts, "pcie_max_generation", pcie_generation("max_link_speed"));
    // amdgpu needs no other module to give its memory to a network adapter.
    facts.set("peer_direct", true);
    facts.merge(hive_facts(files_, device_, model_));
    const AmdMetrics table = metrics();
    put_count(facts, "nvlinks_active", links_up(table));
    put_count(facts, "xgmi_width", xgmi_width(table));
  }

  void put_free_memory(Fields& facts) const {
    const auto total = files_.number(device_ / "mem_info_vram_total");
    const auto used = files_.number(device_ / "mem_info_vram_used");
    // Integrated graphics show only a small part that the firmware reserves.
    if (!total || !used || *total <= gibibytes(4).real()) return;
    put_count(facts, "free_memory_bytes", *total - *used);
    // An idle GPU holds a few hundred megabytes.
    if (*used > gibibytes(1).real()) put_count(facts, "other_processes", 1);
  }

  /// An APU's link is inside the package, and its figures are made up.
  [[nodiscard]] std::optional<double> pcie_lanes(const char* file) const {
    return is_apu_ ? std::nullopt : lanes_in(files_, link_ / file);
  }

  /// A Radeon slows its link under a light load, and does not say when it is at full power.
  [[nodiscard]] std::optional<double> pcie_generation(const char* file) const {
    const bool is_known = model_ && !is_apu_ && !model_->is_virtual_function;
    const double speed = is_known ? files_.number(link_ / file).value_or(0) : 0;
    return speed > 0 ? std::optional(pcie_generation_at(speed)) : std::nullopt;
  }

  [[nodiscard]] std::optional<double> pcie_replays(const AmdMetrics& table) const {
    if (is_apu_) return std::nullopt;
    if (const auto counted = files_.number(device_ / "pcie_replay_count")) return counted;
    return table.pcie_replays ? std::optional(static_cast<double>(*table.pcie_replays))
                              : std::nullopt;
  }

  static std::optional<double> links_up(const AmdMetrics& table) {
    if (table.xgmi_up.empty() && table.xgmi_down.empty()) return std::nullopt;
    return static_cast<double>(table.xgmi_up.size());
  }

  static std::optional<double> xgmi_width(const AmdMetrics& table) {
    const auto lanes = static_cast<double>(table.xgmi_width.value_or(0));
    return lanes > 0 ? std::optional(lanes) : std::nullopt;
  }

  [[nodiscard]] AmdMetrics metrics() const {
    std::ostringstream bytes;
    bytes << std::ifstream(files_.locate(device_ / "gpu_metrics"), std::ios::binary).rdbuf();
    return decode_amd_metrics(bytes.view());
  }

  SystemFiles files_;
  std::string address_;
  Path device_;
  Path link_;
  std::string pci_id_;
  std::optional<InstinctModel> model_;
  bool is_apu_;
  AmdMonitor monitor_;
  RasCounts ras_;
  AmdThrottling throttling_;
};

}  // namespace

Fields describe_amd_gpu(const SystemFiles& files, const DeviceInfo& gpu) {
  Fields facts = AmdGpu(files, gpu).facts(gpu.identity.flag("whole_gpu"));
  // Its worker tells it from the GPU's other partitions by this.
  if (const std::string listed = gpu.id().pci_address; listed != facts.text_or_empty("pci_address"))
    facts.set("partition_address", listed);
  return facts;
}

Sensor amd_sensor(const SystemFiles& files, const DeviceInfo& gpu) { return AmdGpu(files, gpu); }

}  // namespace hotsoak
