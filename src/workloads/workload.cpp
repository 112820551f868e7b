#include "workloads/workload.hpp"

#include <algorithm>

#include <array>
#include "device/plugin.hpp"

namespace hotsoak {
namespace {

/// How many of the ascending `steps` the value reaches.
template <class T, std::size_t Count>
std::size_t steps_reached(T value, const std::array<T, Count>& steps) {
  return static_cast<std::size_t>(std::ranges::upper_bound(steps, value) - steps.begin());
}

}  // namespace

std::size_t rung_of(const DeviceInfo& device, SizedBy sized_by) {
  // The thresholds are far from common memory sizes, so that reserved memory cannot put identical
  // devices on different sides of one.
  const std::size_t by_memory = steps_reached(
      device.memory, std::array{mebibytes(640), mebibytes(3200), gibibytes(10), gibibytes(28)});
  // The largest arrays would be too large for it, and the system itself needs much of its memory.
  if (device.identity.has("largest_array_bytes") && by_memory > 2) return by_memory - 1;
  if (device.is_gpu()) return by_memory;
  std::size_t above_small = steps_reached(device.cores, std::array<std::size_t, 2>{12, 64});
  if (sized_by == SizedBy::cache) {
    above_small = steps_reached(device.cache, std::array{mebibytes(65), mebibytes(257)});
  }
  return std::min(by_memory, 2 + above_small);
}

std::string_view backend_for(const Workload& workload, const Fields& params) {
  return params.flag("fused") ? "torch" : workload.backend;
}

std::string obstacle_to(const Workload& workload, const Fields& params, const DeviceInfo& device) {
  if (workload.make_job == nullptr) return "hotsoak was built without the library that it needs";
  if (workload.runs_on == RunsOn::host && device.is_gpu())
    return "it runs on the host; give --device cpu or --device gpu,cpu";
  const std::string_view backend = backend_for(workload, params);
  if (!backend.empty() && !has_plugin(backend))
    return "hotsoak was built without LibTorch; run ./hotsoak from a checkout, which installs it";
  return workload.obstacle == nullptr ? "" : workload.obstacle(params, device);
}

Limit matrix_limit(const Fields& params) { return {std::string(name_of(part_of(params.dtype())))}; }

Limit vector_limit(const Fields& params) {
  return {std::string(name_of(accumulator_of(params.dtype())))};
}

Option dtype_option(std::span<const std::string_view> more) {
  Option option{.name = "dtype",
                .kind = OptionKind::dtype,
                .help = "Type of the elements",
                .defaults = {"fp32"},
                .choices = {"fp64", "fp32", "fp16", "bf16"},
                .alias = "precision"};
  option.choices.insert(option.choices.end(), more.begin(), more.end());
  return option;
}

void settle_usual_type(Fields& params, const DeviceInfo& device) {
  const char* gpu_type = std::ranges::count(device.missing_types, "bf16") > 0 ? "fp16" : "bf16";
  if (!params.has("dtype")) params.set("dtype", device.is_gpu() ? gpu_type : "fp32");
}

Bytes bytes_of(const Fields& params, double elements) {
  return Bytes::from(elements * static_cast<double>(size_of(params.dtype())));
}

double flops_per_multiply_add(const Fields& params) { return is_complex(params.dtype()) ? 8 : 2; }

std::string shape_label(const Fields& params, std::initializer_list<std::string_view> keys) {
  std::string label;
  for (const std::string_view key : keys) {
    label += (label.empty() ? "" : "x") + params.text_or_empty(key);
  }
  return label;
}

}  // namespace hotsoak
