#pragma once

#include "workloads/workload.hpp"

/// The `size` option of the workloads that stream through an array.
namespace hotsoak {

inline Option array_size_option() {
  // The smallest size holds one element of any type.
  return {.name = "size",
          .kind = OptionKind::bytes,
          .help = "Bytes in each array, or the share of free memory for them all",
          .defaults = {"64KiB", "32MiB", "256MiB", "1GiB", "2GiB"},
          .least = 16,
          .most = unbounded};
}

inline std::size_t array_elements(const Fields& params) {
  return params.count("size") / size_of(params.dtype());
}

inline Bytes array_bytes(const Fields& params) {
  return {array_elements(params) * size_of(params.dtype())};
}

}  // namespace hotsoak
