#pragma once

#include "workloads/workload.hpp"

/// What `burn` and `pulse` share: a matrix product in the type that draws the most power.
namespace hotsoak {

/// The options `dtype`, `batch`, `m`, `n` and `k`, then `more`.
inline std::vector<Option> hottest_product_options(const std::vector<std::string_view>& side,
                                                   const std::vector<std::string_view>& depth,
                                                   std::initializer_list<Option> more) {
  Option type = dtype_option(std::array<std::string_view, 2>{"tf32", "fp8"});
  type.help = "Type of the product (default: bf16 on a GPU that has it, else fp16; fp32 on a CPU)";
  type.defaults.clear();
  std::vector<Option> options{
      type,
      {.name = "batch", .help = "Products in a launch", .defaults = {"1"}},
      {.name = "m", .help = "Rows of A and C", .defaults = side},
      {.name = "n", .help = "Columns of B and C", .defaults = side},
      {.name = "k", .help = "Columns of A and rows of B", .defaults = depth}};
  options.insert(options.end(), more);
  return options;
}

inline std::vector<Fields> with_hottest_type(Fields params, const DeviceInfo& device) {
  settle_usual_type(params, device);
  return {std::move(params)};
}

}  // namespace hotsoak
