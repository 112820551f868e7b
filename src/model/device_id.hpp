#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace hotsoak {

/// `other_gpu` is a GPU whose maker is not known, as in another tool's results.
enum class DeviceKind : std::uint8_t { cpu, cuda, rocm, mps, other_gpu };

std::span<const std::string_view> names_of(DeviceKind any);

/// All that differs between makers, outside the back ends. Commands are for the advice.
struct VendorTraits {
  DeviceKind kind;
  /// The start of a device's name: `cuda` in `cuda:0`.
  std::string_view prefix;
  std::string_view maker{};
  /// The variable that hides GPUs from a process.
  std::string_view visible_devices{};
  /// What reads its sensors.
  std::string_view sensor_source = "its driver";
  std::string_view list_gpus = "the list of the GPU's driver";
  std::string_view reset = "with its maker's tool";
  std::string_view set_power_limit = "with its maker's tool";
  std::string_view show_clocks = "with its maker's tool";
  std::string_view free_clocks = "its maker's tool";
  std::string_view show_links = "its maker's tool";
  std::string_view bug_report = "the output of 'dmesg'";
};

const VendorTraits& traits_of(DeviceKind kind);

/// What tells one device from all others. What is not known is empty.
struct DeviceId {
  DeviceKind kind = DeviceKind::cpu;
  /// None for a CPU, and for a GPU that its driver does not list.
  std::optional<int> index{};
  std::string uuid{};
  std::string serial{};
  std::string pci_address{};
};

/// The kind and index in a name that a user typed or a file holds, such as `cuda:3`. Nothing for a
/// name of another form.
std::optional<DeviceId> parse_device_name(std::string_view name);

/// The kind of a device, from its name. `other_gpu` if the name does not say.
DeviceKind kind_named(std::string_view name);

/// Whether the name is one such as `cuda:3`, of a GPU that its driver lists.
bool is_numbered_gpu(std::string_view name);

/// `cuda:3`.
std::string device_name_of(DeviceKind kind, std::string_view index);

}  // namespace hotsoak
