#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "backends/gpu/libraries/libraries.hpp"
#include "backends/gpu/vendor.hpp"
#include "platform/environment.hpp"

namespace hotsoak::gpu {
namespace {

void restrict_search(cublasLtMatmulPreference_t preference, const problem::Gemm& gemm) {
  const auto set = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
    check(cublasLtMatmulPreferenceSetAttribute(preference, attribute, &value, sizeof value),
          "cublasLtMatmulPreferenceSetAttribute");
  };
  // The other split-k schemes round their partial sums to the output's type.
  set(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
      std::uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
  // Gauss's trick does three multiplications where four are counted.
  if (is_complex(gemm.a.type))
    set(CUBLASLT_MATMUL_PREF_IMPL_MASK, ~std::uint64_t{CUBLASLT_NUMERICAL_IMPL_FLAGS_GAUSSIAN});

  // Each matrix of a batch starts where the last one ended.
  const auto align = [&](cublasLtMatmulPreferenceAttributes_t attribute, View matrices) {
    const std::size_t bits = (gemm.batch > 1 ? matrices.bytes() / gemm.batch : 0) | 256U;
    set(attribute, std::uint32_t{1} << static_cast<unsigned>(std::countr_zero(bits)));
  };
  align(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, gemm.b);
  align(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, gemm.a);
  align(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, gemm.c);
  align(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, gemm.c);
}

template <class Value>
Value setting_of(const cublasLtMatmulAlgo_t& algorithm, cublasLtMatmulAlgoConfigAttributes_t name) {
  Value value{};
  std::size_t written = 0;
  check(cublasLtMatmulAlgoConfigGetAttribute(&algorithm, name, &value, sizeof value, &written),
        "cublasLtMatmulAlgoConfigGetAttribute");
  return value;
}

/// A client of MPS can be held to a part.
/// A share that is set in the MPS server is not seen here. The torch back end has no such guard.
std::string percent_of_gpu() {
  return environment_variable("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE").value_or("100");
}

/// From cuBLAS 12.6.3 on, algorithm 66 is reported to give wrong answers on healthy GPUs in three
/// situations. It is the usual one on Hopper and Blackwell, so only those are avoided.
bool has_known_defect(const cublasLtMatmulAlgo_t& algorithm, const problem::Gemm& gemm) {
  if (setting_of<std::int32_t>(algorithm, CUBLASLT_ALGO_CONFIG_ID) != 66) return false;
  const auto parts = setting_of<std::int32_t>(algorithm, CUBLASLT_ALGO_CONFIG_SPLITK_NUM);
  if (parts > 1 && gemm.k % static_cast<std::size_t>(parts) != 0) return true;

  const std::size_t longest_row_bytes =
      std::max(gemm.k * size_of(gemm.a.type), gemm.n * size_of(gemm.c.type));
  if (longest_row_bytes > std::numeric_limits<std::int32_t>::max()) return true;

  // Clusters of four blocks or more, in a client of MPS that has only part of the GPU.
  if (percent_of_gpu() == "100") return false;
  const auto cluster = setting_of<std::uint16_t>(algorithm, CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID);
  return cluster != CUBLASLT_CLUSTER_SHAPE_1x1x1 && cluster != CUBLASLT_CLUSTER_SHAPE_2x1x1 &&
         cluster != CUBLASLT_CLUSTER_SHAPE_1x2x1;
}

std::string describe_algorithm(const cublasLtMatmulAlgo_t& algorithm) {
  return fmt::format("id {}, split {}, on {}% of the GPU",
                     setting_of<std::int32_t>(algorithm, CUBLASLT_ALGO_CONFIG_ID),
                     setting_of<std::int32_t>(algorithm, CUBLASLT_ALGO_CONFIG_SPLITK_NUM),
                     percent_of_gpu());
}

}  // namespace

std::string name_of_status(cublasStatus_t status) { return cublasLtGetStatusName(status); }

Kernel prepare_gemm(GpuDevice& device, const problem::Gemm& gemm) {
  device.require_type(gemm.a.type);
  const MatmulRules rules{
      .library =
          [](cublasLtHandle_t) { return library_name("cuBLASLt", cublasLtGetVersion(), 10000); },
      // What NVIDIA recommends from Hopper on; earlier GPUs need less.
      .workspace = mebibytes(32),
      .input_type = data_type_of(gemm.a.type),
      .restrict_search = [&](auto preference) { restrict_search(preference, gemm); },
      .is_defective = [&](const auto& algorithm) { return has_known_defect(algorithm, gemm); },
      .describe = describe_algorithm};
  return choose_product(device, gemm, matmul_candidates(device, gemm, rules));
}

}  // namespace hotsoak::gpu
