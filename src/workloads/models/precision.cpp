#include "workloads/models/precision.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace hotsoak {
namespace {

/// Set only for a second attempt, which no Record's parameters show.
constexpr std::string_view earlier_error = "earlier_error";

bool lacks(const DeviceInfo& device, DType type) {
  return std::ranges::count(device.missing_types, name_of(type)) > 0;
}

}  // namespace

Option fallback_option() {
  return {.name = "precision_fallback",
          .kind = OptionKind::flag,
          .help =
              "Use a fallback precision if the device lacks this one, and retry in fp32 after a "
              "cuBLAS error; a CPU uses fp32"};
}

Precision precision_on(const Fields& params, const DeviceInfo& device) {
  const DType asked = params.dtype();
  if (params.has(earlier_error)) return {DType::fp32, params.text(earlier_error)};
  if (!params.flag("precision_fallback") || asked == accumulator_of(asked)) return {asked};
  if (!device.is_gpu()) return {DType::fp32, "the fall-back for a CPU is fp32"};
  if (!lacks(device, asked)) return {asked};
  return {lacks(device, DType::fp16) ? DType::fp32 : DType::fp16,
          fmt::format("{} has no {}", device.model, name_of(asked))};
}

std::string precision_obstacle(const Fields& params, const DeviceInfo& device) {
  const DType type = precision_on(params, device).type;
  if (!lacks(device, type)) return "";
  return fmt::format("{} has no {}; choose another --dtype, or add --precision-fallback",
                     device.is_gpu() ? device.model : "a CPU", name_of(type));
}

std::optional<Fields> retry_in_fp32(const Fields& params, const std::string& error) {
  const std::string words = lower_case(error);
  const bool is_from_blas = std::ranges::any_of(
      std::array{"cublas", "hipblas", "rocblas"},
      [&](const char* library) { return words.find(library) != std::string::npos; });
  if (!params.flag("precision_fallback") || params.dtype() == DType::fp32 || !is_from_blas)
    return std::nullopt;
  Fields again = params;
  again.set(earlier_error, error);
  return again;
}

}  // namespace hotsoak
