#pragma once

#include <string>
#include <string_view>

/// A GPU is called `cuda:N` or `rocm:N`, by its maker.
namespace hotsoak {

inline bool is_amd_gpu(std::string_view name) { return name.starts_with("rocm:"); }

inline bool is_numbered_gpu(std::string_view name) {
  return name.starts_with("cuda:") || is_amd_gpu(name);
}

/// The name of the same maker's GPU of that number.
inline std::string gpu_beside(std::string_view name, const std::string& number) {
  return (is_amd_gpu(name) ? "rocm:" : "cuda:") + number;
}

}  // namespace hotsoak
