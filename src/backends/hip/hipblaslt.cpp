#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/gpu/libraries/libraries.hpp"
#include "backends/gpu/vendor.hpp"
#include "backends/hip/rocblas.hpp"

namespace hotsoak::gpu {
namespace {

std::string hipblaslt_name(hipblasLtHandle_t library) {
  int version = 0;
  check(hipblasLtGetVersion(library, &version), "hipblasLtGetVersion");
  return library_name("hipBLASLt", static_cast<std::size_t>(version), 100000);
}

MatmulRules rules_for(const GpuDevice& device, DType type) {
  MatmulRules rules{.library = hipblaslt_name,
                    // Its algorithms that split k need more than cuBLASLt's.
                    .workspace = mebibytes(76),
                    .input_type = data_type_of(type),
                    // The first bytes hold the number of its solution.
                    .describe = [](const hipblasLtMatmulAlgo_t& algorithm) {
                      return fmt::format("solution {:02x}",
                                         fmt::join(std::span(algorithm.data).first<4>(), ""));
                    }};
  // This GPU reads each of our fp8 values as half of it; see Fp8. The factor undoes that exactly.
  if (type == DType::fp8 && device.info().identity.text("gfx_target") == "gfx942") {
    rules.input_type = HIP_R_8F_E4M3_FNUZ;
    rules.alpha = 4;
  }
  return rules;
}

}  // namespace

std::string name_of_status(hipblasStatus_t status) {
  return fmt::format("status {}", static_cast<int>(status));
}

Kernel prepare_gemm(GpuDevice& device, const problem::Gemm& gemm) {
  const DType type = gemm.a.type;
  device.require_type(type);
  if (type == DType::fp64 || is_complex(type)) return rocblas_product(device, gemm);
  // Where both have the type, either can be the faster, and hipBLASLt lacks some shapes.
  const bool rocblas_has_it = type != DType::tf32 && !is_quantized(type);
  std::vector<Kernel> candidates;
  try {
    candidates = matmul_candidates(device, gemm, rules_for(device, type));
  } catch (const CaseError& error) {
    if (!rocblas_has_it || error.outcome() != Outcome::unsupported) throw;
  }
  if (rocblas_has_it) candidates.push_back(rocblas_product(device, gemm));
  return choose_product(device, gemm, candidates);
}

}  // namespace hotsoak::gpu
