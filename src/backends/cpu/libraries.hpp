#pragma once

#include <optional>

#include "backends/cpu/cpu_device.hpp"

/// Each gives nothing if it has no optimised code for the problem, or was not built in.
namespace hotsoak::cpu {

#ifdef HOTSOAK_HAS_OPENBLAS
std::optional<Kernel> openblas_gemm(CpuDevice& device, const problem::Gemm& gemm);
#else
inline std::optional<Kernel> openblas_gemm(CpuDevice&, const problem::Gemm&) { return {}; }
#endif

#ifdef HOTSOAK_HAS_ONEDNN
std::optional<Kernel> onednn_gemm(CpuDevice& device, const problem::Gemm& gemm);
std::optional<Kernel> onednn_conv(CpuDevice& device, const problem::Conv& conv);
/// The operator `matrix` on the calling thread alone. Nothing if oneDNN has no optimised code for
/// the type.
std::optional<std::vector<std::uint32_t>> onednn_screen(const screen::Recipe& recipe);
#else
inline std::optional<Kernel> onednn_gemm(CpuDevice&, const problem::Gemm&) { return {}; }
inline std::optional<Kernel> onednn_conv(CpuDevice&, const problem::Conv&) { return {}; }
inline std::optional<std::vector<std::uint32_t>> onednn_screen(const screen::Recipe&) { return {}; }
#endif

}  // namespace hotsoak::cpu
