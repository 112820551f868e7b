#pragma once

#include <optional>
#include <string>

#include "base/fields.hpp"

/// Typed views of the facts that rules need. Sensors and workloads report named values, so that
/// `info` and the JSON can show any of them. Each member here is filled from the value of its name.
namespace hotsoak {

/// From a device's `identity`.
struct DeviceFacts {
  std::string pci_id;
  /// Why its sensors cannot be read.
  std::optional<std::string> telemetry_error;
  std::optional<double> other_processes;
  bool mig = false;
  /// Set only for a CPU that was granted fewer.
  std::optional<double> host_cores;

  std::optional<double> max_operating_temperature_c;
  std::optional<double> slowdown_temperature_c;
  std::optional<double> max_junction_temperature_c;
  std::optional<double> max_memory_temperature_c;
  std::optional<double> power_limit_w;
  std::optional<double> default_power_limit_w;

  std::optional<bool> ecc;
  bool row_remap_failed = false;
  bool row_remap_pending = false;
  double rows_remapped_uncorrected = 0;
  bool page_retirement_pending = false;
  bool sram_threshold_exceeded = false;
  bool reset_required = false;

  std::optional<double> pcie_width;
  std::optional<double> pcie_max_width;
  std::optional<double> nvlinks_active;
  double gpus_on_node = 0;
  /// `up`, `waiting` or `failed`; empty if the GPU has no NVLink fabric.
  std::string fabric;
  std::optional<double> baseline_pcie_width;
  std::optional<double> baseline_nvlinks;
};

/// From a record's `details`.
struct CaseFacts {
  /// The time inside the timer.
  std::optional<double> timed_seconds;
  bool paced_by_host = false;
  /// The time that its threads waited for their cores, summed, as a share of the case's time.
  std::optional<double> cpu_waited;
  std::string computed_in;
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

  /// Which device met the error that ended the case: 0 is its own, and 1 its first partner.
  double failed_member = 0;

  /// The ends of a transfer between ranks.
  std::string near_host;
  std::string near_device;
  double near_rank = 0;
  std::string far_host;
  std::string far_device;
  std::optional<bool> same_host;
  /// Set in a result that the judge moved to another GPU.
  std::string measured_from;
  /// Set in a result whose failure the judge laid on a link.
  std::string link;

  [[nodiscard]] bool has_two_ranks() const { return !near_host.empty() && !far_host.empty(); }
};

/// From the inventory's own facts.
struct HostFacts {
  /// The logical CPUs that this process may use.
  double threads = 0;
  double memory_bytes = 0;
};

/// From a row of the inventory's `pci_devices`.
struct PciFacts {
  std::string kind;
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
  /// The counters that are above zero, by name.
  Fields errors;
};

/// From a row of the inventory's `logged_gpu_errors`.
struct KernelMessage {
  /// `Xid` from a GPU, or `SXid` from an NVSwitch.
  std::string kind;
  std::string pci_address;
  double code = 0;
  double count = 0;
  double age_seconds = 0;
  /// Whether the driver marked it so.
  bool fatal = false;
  std::string text;
};

/// A value of the wrong type counts as absent.
template <class Facts>
Facts facts_in(const Fields& values);

}  // namespace hotsoak
