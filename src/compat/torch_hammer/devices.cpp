#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "compat/torch_hammer/translation.hpp"

namespace hotsoak::compat::hammer {
namespace {

/// Our `device` for the GPUs that were named; empty if none was.
std::string named_gpus(const GivenOptions& flags, Translation& translation) {
  const ToolSettings& settings = translation.settings;
  std::vector<std::string_view> named;
  if (settings.values.flag("all_gpus")) named.emplace_back("all_gpus");
  for (const std::string_view flag : {"gpu_list", "device_index"}) {
    if (settings.was_given(flag)) named.push_back(flag);
  }
  if (named.empty()) return "";
  std::ranges::stable_partition(named, [&](std::string_view flag) { return flags.contains(flag); });
  for (const std::string_view flag : std::span(named).subspan(1)) {
    if (flags.contains(flag))
      translation.notices.push_back(
          fmt::format("{} has no effect: {} outranks it", flag_of(flag), flag_of(named.front())));
  }
  return named.front() == "all_gpus" ? "gpu" : gpu_numbers(settings, named.front());
}

/// One map serves every choice of GPUs, and ours may name only the chosen.
std::string map_within(const std::string& map, const std::string& gpus) {
  const std::vector<std::string> chosen = split(gpus, ',');
  std::vector<std::string> kept;
  bool keeps = true;
  for (const std::string& piece : split(map, ',')) {
    const std::vector<std::string> parts = split(piece, ':');
    if (parts.size() == 2 && parts[0].find_first_not_of("0123456789") == std::string::npos)
      keeps = gpus == "gpu" || std::ranges::count(chosen, parts[0]) > 0;
    if (keeps) kept.push_back(piece);
  }
  return fmt::format("{}", fmt::join(kept, ","));
}

void place_workers(const std::string& device, Request& request, Translation& translation) {
  const ToolSettings& settings = translation.settings;
  const auto idle = [&](std::string_view flag, std::string_view why) {
    if (settings.was_given(flag))
      translation.notices.push_back(
          fmt::format("{} has no effect: {}", settings.origin_of(flag), why));
  };
  const bool is_bound = settings.values.flag("cpu_affinity");
  if (device == "cpu") {
    if (settings.was_given("cpu_list")) request.flags["cpu_list"] = settings.pass_on("cpu_list");
    idle("cpu_gpu_map", "no GPU is used");
    if (!is_bound) idle("cpu_affinity", "on the CPU, each thread always has a core of its own");
    return;
  }
  idle("cpu_list", "it is for runs on the CPU; --cpu-gpu-map places GPUs' workers");
  if (!is_bound) {
    request.flags["no_cpu_affinity"] = constant(true);
    idle("cpu_gpu_map", "CPU affinity is off");
    return;
  }
  const std::string map = map_within(settings.values.text_or_empty("cpu_gpu_map"), device);
  if (map.empty()) idle("cpu_gpu_map", "it names none of the chosen GPUs");
  if (!map.empty()) request.flags["cpu_gpu_map"] = settings.pass_on("cpu_gpu_map", map);
}

}  // namespace

Selection choose_devices(const GivenOptions& flags, Request& request, Translation& translation) {
  std::string device = named_gpus(flags, translation);
  const GpuInventory gpus = find_gpus(request);
  if (device.empty()) device = gpus.hardware.has_any() || !gpus.granted.empty() ? "0" : "cpu";
  request.flags["device"] = constant(device);
  request.flags["dry_run"] = constant(translation.settings.values.flag("dry_run"));
  place_workers(device, request, translation);
  return select_devices(request, [&] { return GpuInventory(gpus); });
}

std::string label_of(const DeviceInfo& device) {
  if (!device.is_gpu()) return "CPU";
  return device.id().index ? "GPU" + index_of(device) : fmt::format("GPU({})", device.name);
}

std::string index_of(const DeviceInfo& device) {
  if (!device.is_gpu()) return "0";
  const std::optional<int> number = device.id().index;
  return number ? std::to_string(*number) : device.name;
}

std::string model_of(const DeviceInfo& device) {
  return device.is_gpu() ? device.model : device.identity.text_or_empty("architecture");
}

std::string serial_of(const DeviceInfo& device) {
  return device.identity.has("serial") ? device.identity.text("serial") : "N/A";
}

}  // namespace hotsoak::compat::hammer
