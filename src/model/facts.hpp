#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/fields.hpp"
#include "model/device_id.hpp"

/// Typed views of the facts that rules need. Sensors and workloads report named values, so that
/// `info` and the JSON can show any of them. Each member here is filled from the value of its name.
namespace hotsoak {

/// From a device's `identity`.
struct DeviceFacts {
  std::string pci_id;
  std::string compute_capability;
  /// Only in the inventory.
  std::optional<double> memory_bytes;
  /// Why its sensors cannot be read.
  std::optional<std::string> telemetry_error;
  std::optional<double> other_processes;
  bool mig = false;
  std::optional<double> mig_instance;
  /// Whether it is a whole GPU that MIG has divided, as a health check sees it.
  bool has_slices = false;
  /// Whether any GPU that the driver shows has MIG on.
  bool mig_on_node = false;
  /// How many devices an AMD GPU is divided into, if this is one of them.
  double partitions = 1;
  bool vgpu = false;
  /// Confidential computing encrypts every copy and turns peer access off.
  bool confidential = false;
  /// Set for a CPU.
  bool virtual_machine = false;
  /// Set only for a CPU that was granted fewer.
  std::optional<double> host_cores;

  std::optional<double> max_operating_temperature_c;
  std::optional<double> slowdown_temperature_c;
  std::optional<double> max_junction_temperature_c;
  std::optional<double> max_memory_temperature_c;
  /// A GeForce lowers its clocks by design to stay at this.
  std::optional<double> target_temperature_c;
  std::optional<double> power_limit_w;
  std::optional<double> default_power_limit_w;
  /// What a Grace module's GPUs and CPU may draw together.
  std::optional<double> module_power_limit_w;
  /// Whether its power is measured together with another device's: the two dies of an MI250X, or
  /// the GPU and the CPU of an MI300A.
  bool shares_power = false;

  std::optional<double> base_clock_mhz;
  std::optional<double> max_clock_mhz;
  /// What CUDA gives for working out a GPU's peaks.
  std::optional<double> boost_clock_khz;
  std::optional<double> memory_clock_khz;
  std::optional<double> memory_bus_bits;

  std::optional<bool> ecc;
  /// Since the driver started the GPU.
  double ecc_uncorrected = 0;
  /// Bad data that AMD's driver has found, and that nothing has read yet.
  double ecc_deferred = 0;
  /// AMD's counts that are above zero, by kind and block: `uncorrected.umc`.
  Fields ras;
  double retired_pages = 0;
  /// All the pages in AMD's list of bad ones, and those of them that it cannot take out of use.
  double bad_pages = 0;
  double unreservable_pages = 0;
  std::optional<double> bad_page_limit;
  bool memory_unrepairable = false;
  bool inforom_corrupt = false;
  bool row_remap_failed = false;
  bool row_remap_pending = false;
  double rows_remapped_uncorrected = 0;
  bool page_retirement_pending = false;
  bool sram_threshold_exceeded = false;
  bool reset_required = false;

  std::optional<double> pcie_width;
  /// The lesser of the card's and the slot's, as far as the slot is known.
  std::optional<double> pcie_max_width;
  std::optional<double> pcie_max_generation;
  std::optional<double> pcie_slot_width;
  /// The most that the slowest bridge between it and the CPU carries.
  std::optional<double> pcie_path_gb_s;
  /// The links that join it to a Grace CPU, in place of PCIe.
  double c2c_links = 0;
  /// AMD's xGMI links count as NVLinks, here and in every stored name.
  std::optional<double> nvlinks_active;
  /// For each active NVLink, `switch`, a PCI address or `?`.
  std::string nvlink_ends;
  /// The lanes of each xGMI link.
  std::optional<double> xgmi_width;
  double xgmi_uncorrected = 0;
  double gpus_on_node = 0;
  /// `up`, `waiting` or `failed`; empty if the GPU has no NVLink fabric.
  std::string fabric;
  /// What the driver finds wrong with a fabric that is up, for people.
  std::optional<std::string> fabric_problem;
  std::optional<double> baseline_pcie_width;
  std::optional<double> baseline_nvlinks;

  /// The totals of its error counters since the driver started it, by name.
  Fields errors;
  /// Those that the GPU itself keeps over its whole life.
  Fields lifetime;

  /// Whether it is only a part of a GPU.
  [[nodiscard]] bool is_slice() const { return mig || partitions > 1; }
  /// What it adds to a count of whole GPUs. All the partitions of a GPU make one, and MIG slices
  /// never do.
  [[nodiscard]] double share_of_gpu() const { return mig ? 0 : 1 / std::max(partitions, 1.0); }
  /// MIG takes a GPU out of its NVLink fabric.
  [[nodiscard]] bool is_divided() const { return mig || has_slices; }
  [[nodiscard]] bool is_on_nvswitch() const {
    return nvlink_ends.find("switch") != std::string::npos;
  }
};

/// From a record's `details`.
struct CaseFacts {
  /// The time inside the timer.
  std::optional<double> timed_seconds;
  bool paced_by_host = false;
  /// The time that its threads waited for their cores, summed, as a share of the case's time.
  std::optional<double> cpu_waited;
  /// The share of the time that a hypervisor gave its cores to other guests.
  double cpu_stolen = 0;
  /// The share of the time that others ran on the busiest of its cores' other threads.
  double cpu_shared = 0;
  /// For each logical CPU, the best rate of its own thread.
  Fields core_rate;
  std::string computed_in;
  /// Set if the kernel's speed has changed since the first release.
  std::optional<double> revision;
  /// Set if it ran in another type than was asked.
  std::optional<std::string> fallback_reason;
  /// Set only for a case that runs until it settles.
  std::optional<bool> settled;
  double bytes_tested = 0;
  /// Set if it may have used fewer than all of a CPU's threads.
  std::optional<double> threads;
  /// Whether the rates of devices that ran it side by side add up to the node's.
  bool adds_up = false;
  /// A disk's folder, or the way that a transfer took.
  std::optional<std::string> path;

  /// What a screen reached: the SMs or logical CPUs that ran every test, and lists of names.
  double units_screened = 0;
  std::string operators;
  std::string types;
  double results_compared = 0;
  /// For each SM or logical CPU that gave a wrong answer, how many of its values were wrong.
  Fields wrong_unit;
  /// How often that test was run again, and how often it was wrong again on the first such unit.
  std::optional<double> retries;
  double retries_wrong = 0;
  /// The parameters that run just that test, and the file that holds them.
  Fields replay;
  std::string replay_file;
  /// For comparing devices: the digest of the answers to the first 1, 2, 4... sets of data, and
  /// which of its algorithms the library ran.
  Fields digest;
  std::string algorithm;

  /// Which device met the error that ended the case: 0 is its own, and 1 its first partner.
  double failed_member = 0;
  /// The replicas that gave a wrong answer, by rank.
  Fields wrong_rank;
  /// Set for a language model: whether it ran only some of its layers.
  std::optional<bool> is_cut_short;

  /// The ends of a transfer between ranks.
  std::string near_host;
  std::string near_device;
  double near_rank = 0;
  std::string far_host;
  std::string far_device;
  std::optional<bool> same_host;
  /// The far end of a transfer between two ports of one host. It is the near end in a loopback.
  std::string far_port;
  /// The fields of a Trial that its group's leader measured.
  std::string transport;
  bool fell_back = false;
  bool has_no_path = false;
  /// Set in a result that the judge moved to another GPU.
  std::string measured_from;
  /// Set in a result whose failure the judge laid on a link.
  std::string link;

  [[nodiscard]] bool has_two_ranks() const { return !near_host.empty() && !far_host.empty(); }
  /// The most of its time that others can have cost it. A thread that shares its core keeps at
  /// least half its speed.
  [[nodiscard]] double cpu_lost() const {
    return cpu_waited.value_or(0) + cpu_stolen + (cpu_shared / 2);
  }
};

/// From the inventory's own facts.
struct HostFacts {
  /// The logical CPUs that this process may use.
  double threads = 0;
  std::optional<double> cores;
  /// The whole machine's.
  std::optional<double> online_cores;
  std::optional<double> online_threads;
  double offline_threads = 0;
  std::optional<double> memory_bytes;
  /// Pages that the kernel has taken out of use.
  double corrupted_memory_bytes = 0;
  bool virtual_machine = false;
  bool in_container = false;
  std::string boot_id;
  /// The number and the time of the last record that was read.
  std::optional<double> kernel_log_sequence;
  double kernel_log_seconds = 0;

  /// The PCI devices of a version 1 inventory show neither their slots nor virtual functions.
  [[nodiscard]] bool knows_slots_and_functions() const { return online_threads.has_value(); }
};

/// Whether the driver only keeps a PCI device for a virtual machine.
inline bool is_pass_through(std::string_view driver) {
  return driver == "vfio-pci" || driver == "pci-stub" || driver.ends_with("_vfio_pci");
}

/// From a row of the inventory's `pci_devices`.
struct PciFacts {
  std::string pci_address;
  std::string kind;
  /// `10de:2330`.
  std::string id;
  std::string driver;
  bool virtual_function = false;
  bool unreachable = false;
  std::optional<double> link_width;
  std::optional<double> max_link_width;
  std::optional<double> slot_width;
  std::optional<double> link_gt_s;
  std::optional<double> max_link_gt_s;
  std::optional<double> slot_gt_s;
  /// AER's totals that are above zero: `corrected` and `fatal`.
  Fields errors;

  /// A BMC's graphics are of other makers.
  [[nodiscard]] bool is_gpu() const {
    return (kind == "gpu" || kind == "accelerator") && kind_with_pci_id(id);
  }
  /// Whether it is an adapter, a drive or an NVSwitch that this host uses itself.
  [[nodiscard]] bool is_needed() const {
    return (kind == "network" || kind == "storage" || kind == "nvswitch") && !virtual_function &&
           !is_pass_through(driver);
  }
  /// The functions of one card share its link.
  [[nodiscard]] bool is_first_function() const {
    return pci_address.ends_with(".0") && !virtual_function;
  }
};

/// From a row of the inventory's `rdma_ports`.
struct PortFacts {
  std::string name;
  std::string state;
  std::string physical_state;
  std::string link_layer;
  std::string board;
  std::string pci_address;
  double rate_gbps = 0;
  bool virtual_function = false;
  /// Whether an administrator has left its network interface down.
  bool switched_off = false;
  /// Whether its file under /dev is missing, as in a container that was not given it.
  bool not_granted = false;
  /// The counters that are above zero, by name.
  Fields errors;

  [[nodiscard]] bool is_up() const { return state == "ACTIVE"; }
};

/// From a row of the inventory's `memory_controllers`.
struct MemoryControllerFacts {
  std::string name;
  /// Totals since boot that are above zero: `corrected` and `uncorrected`.
  Fields errors;
};

/// From a row of the inventory's `logged_gpu_errors` or `logged_host_errors`.
struct KernelMessage {
  /// `sxid` is an NVSwitch's. `probe` is a driver's failure to start a device, and `lost` a GPU
  /// that has fallen off the bus. The last four are AMD's, which have no numbers: any error of a
  /// GPU, a reset that failed, more bad pages than the driver allows, and a slowdown.
  enum class Kind : std::uint8_t {
    other,
    xid,
    sxid,
    machine_check,
    memory,
    pcie,
    drive,
    adapter,
    probe,
    lost,
    gpu,
    failed_reset,
    bad_pages,
    throttled
  };
  Kind kind = Kind::other;
  std::string pci_address{};
  /// The log's own name for a part: `nvme0`, `CPU 3`, a memory module's label.
  std::string part{};
  double code = 0;
  double count = 0;
  double age_seconds = 0;
  /// Whether the log marks it as fatal or uncorrected.
  bool fatal = false;
  /// Whether the log shows that the part was reset, or the node restarted, since.
  bool cured = false;
  /// The MIG instance that met it.
  std::optional<double> instance{};
  std::string serial{};
  std::string uuid{};
  std::string text{};

  /// Equal for messages that are counted together.
  [[nodiscard]] std::string key() const;
};

std::span<const std::string_view> names_of(KernelMessage::Kind any);

/// The whole GPUs in a sum of `share_of_gpu`.
std::size_t whole_gpus(double shares);

/// One number of a group such as `errors`.
std::optional<double> number_named(const Fields& group, std::string_view name);

/// All of them.
std::map<std::string, double> counts_in(const Fields& group);

/// A value of the wrong type counts as absent.
template <class Facts>
Facts facts_in(const Fields& values);

}  // namespace hotsoak
