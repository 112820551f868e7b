#pragma once

#include "backends/cpu/cpu_device.hpp"

namespace hotsoak::cpu {

/// Longer lines, in points, use one lane of a vector. Using all lanes would take too much memory.
inline constexpr std::size_t longest_vector_line = std::size_t{1} << 17U;

/// How many transforms of a batch give every thread enough work, and a full tile of rows.
std::size_t fewest_to_share(const problem::Fft& fft, std::size_t threads);

/// For fp32 and fp64, real or complex.
Kernel prepare_transform(CpuDevice& device, const problem::Fft& given);

}  // namespace hotsoak::cpu
