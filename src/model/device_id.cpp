#include "model/device_id.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace hotsoak {
namespace {

/// In the order of DeviceKind.
constexpr std::array vendors{
    VendorTraits{.kind = DeviceKind::cpu, .prefix = "cpu", .maker = "CPU"},
    VendorTraits{.kind = DeviceKind::cuda,
                 .prefix = "cuda",
                 .maker = "NVIDIA",
                 .visible_devices = "CUDA_VISIBLE_DEVICES",
                 .sensor_source = "NVML",
                 .list_gpus = "'nvidia-smi -L'",
                 .reset = "'nvidia-smi -r'",
                 .set_power_limit = "'nvidia-smi -pl'",
                 .show_clocks = "'nvidia-smi -q -d CLOCK,PERFORMANCE'",
                 .free_clocks = "'nvidia-smi -rac'",
                 .show_links = "'nvidia-smi nvlink -s'",
                 .bug_report = "'nvidia-bug-report.sh'"},
    VendorTraits{.kind = DeviceKind::rocm,
                 .prefix = "rocm",
                 .maker = "AMD",
                 .visible_devices = "ROCR_VISIBLE_DEVICES",
                 .list_gpus = "'rocm-smi --showbus'",
                 .reset = "'rocm-smi --gpureset'",
                 .set_power_limit = "'rocm-smi --resetpoweroverdrive'",
                 .show_clocks = "'rocm-smi --showclocks --showperflevel'",
                 .free_clocks = "'rocm-smi --resetclocks'",
                 .show_links = "'rocm-smi --showxgmierr'"},
    VendorTraits{.kind = DeviceKind::mps, .prefix = "mps", .maker = "Apple"},
    VendorTraits{.kind = DeviceKind::other_gpu, .prefix = "gpu"}};

}  // namespace

std::span<const std::string_view> names_of(DeviceKind /*any*/) {
  static constexpr auto names = [] {
    std::array<std::string_view, vendors.size()> prefixes;
    std::ranges::transform(vendors, prefixes.begin(), &VendorTraits::prefix);
    return prefixes;
  }();
  return names;
}

const VendorTraits& traits_of(DeviceKind kind) {
  return vendors.at(static_cast<std::size_t>(kind));
}

std::optional<DeviceId> parse_device_name(std::string_view name) {
  const std::size_t colon = name.find(':');
  const auto* vendor = std::ranges::find(vendors, name.substr(0, colon), &VendorTraits::prefix);
  if (vendor == vendors.end()) return std::nullopt;
  DeviceId id{.kind = vendor->kind};
  if (colon == std::string_view::npos) return id;
  const std::string_view number = name.substr(colon + 1);
  if (int index = 0;
      std::from_chars(number.data(), number.data() + number.size(), index).ec == std::errc{})
    id.index = index;
  return id;
}

DeviceKind kind_named(std::string_view name) {
  return parse_device_name(name).value_or(DeviceId{.kind = DeviceKind::other_gpu}).kind;
}

bool is_numbered_gpu(std::string_view name) {
  return !traits_of(kind_named(name)).visible_devices.empty() &&
         name.find(':') != std::string_view::npos;
}

std::string device_name_of(DeviceKind kind, std::string_view index) {
  return fmt::format("{}:{}", traits_of(kind).prefix, index);
}

}  // namespace hotsoak
