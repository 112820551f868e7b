#pragma once

#include <optional>
#include <string>

#include "base/options.hpp"
#include "model/plan.hpp"

/// Which precision a model runs in, when it cannot have the one that was asked for.
namespace hotsoak {

Option fallback_option();

struct Precision {
  DType type;
  /// Why it is not the one that was asked for; empty if it is.
  std::string reason{};
};

/// With `precision_fallback`, a missing tf32 or bf16 becomes fp16, or fp32 if that is missing too.
/// A CPU goes straight to fp32.
Precision precision_on(const Fields& params, const DeviceInfo& device);

std::string precision_obstacle(const Fields& params, const DeviceInfo& device);

/// With `precision_fallback`, the same case in fp32 after an error of the matrix library.
std::optional<Fields> retry_in_fp32(const Fields& params, const std::string& error);

}  // namespace hotsoak
