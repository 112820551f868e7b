#include "backends/cpu/libraries.hpp"
#include "backends/cpu/widening.hpp"

namespace hotsoak::cpu {
namespace {

/// The choice follows from the problem alone, so that like nodes run like code.
Kernel full_precision_gemm(CpuDevice& device, const problem::Gemm& gemm) {
  if (auto kernel = small_products(device, gemm)) return *kernel;
  // oneDNN has less overhead for each matrix, which tells in a batch and up to about 640^3.
  const bool overhead_tells = gemm.batch > 1 || gemm.m * gemm.n * gemm.k <= std::size_t{1} << 28U;
  if (auto kernel = overhead_tells ? onednn_gemm(device, gemm) : std::nullopt) return *kernel;
  if (auto kernel = openblas_gemm(device, gemm)) return *kernel;
  if (auto kernel = onednn_gemm(device, gemm)) return *kernel;
  throw unsupported_type("without the OpenMP build of OpenBLAS, the CPU back end", gemm.a.type);
}

}  // namespace

Kernel prepare_gemm(CpuDevice& device, const problem::Gemm& gemm) {
  const DType type = gemm.a.type;
  if (type == DType::tf32 || type == DType::fp8) throw unsupported_type("the CPU", type);
  if (!is_half(type)) return full_precision_gemm(device, gemm);
  if (auto kernel = onednn_gemm(device, gemm)) return *kernel;
  Widening widening(device);
  problem::Gemm wide = gemm;
  wide.a = widening.input(gemm.a);
  wide.b = widening.input(gemm.b);
  wide.c = widening.output(gemm.c);
  return widening.around(full_precision_gemm(device, wide));
}

}  // namespace hotsoak::cpu
