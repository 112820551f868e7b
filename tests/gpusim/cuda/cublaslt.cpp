// What cuBLASLt does not share with hipBLASLt.

#include "gpusim/context.hpp"
#include "gpusim/product.hpp"
#include "platform/environment.hpp"

namespace gpusim {
namespace {

/// Both are algorithm 66: one splits k in three, and one has clusters of four blocks.
constexpr std::uint64_t splitting = 3;
constexpr std::uint64_t clustered = 4;

}  // namespace

bool has_listed_types(const Product& product) {
  using Row = std::tuple<cublasComputeType_t, cudaDataType, cudaDataType, cudaDataType>;
  // Compute type, scale type, inputs, output.
  static const std::set<Row> table{
      {CUBLAS_COMPUTE_64F, CUDA_R_64F, CUDA_R_64F, CUDA_R_64F},
      {CUBLAS_COMPUTE_64F, CUDA_C_64F, CUDA_C_64F, CUDA_C_64F},
      {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F},
      {CUBLAS_COMPUTE_32F, CUDA_C_32F, CUDA_C_32F, CUDA_C_32F},
      {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_16F, CUDA_R_16F},
      {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_16BF, CUDA_R_16BF},
      {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_8F_E4M3, CUDA_R_16BF},
      {CUBLAS_COMPUTE_32I, CUDA_R_32I, CUDA_R_8I, CUDA_R_32I},
      {CUBLAS_COMPUTE_32F_FAST_TF32, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F}};
  const auto& [operation, a, b, c] = product;
  if (a.type == b.type && is_fp4(a.type))
    return Context::current()->gpu().has("blackwell") && operation.compute == CUBLAS_COMPUTE_32F &&
           operation.scale == CUDA_R_32F && c.type == CUDA_R_16BF;
  return a.type == b.type && table.contains({operation.compute, operation.scale, a.type, c.type});
}

/// VEC16_UE4M3, with a bias of 7.
ScaleFormat fp4_scale_format() { return {.mode = 1, .block = 16, .one = std::byte{7U << 3U}}; }

cublasStatus_t set_preference(Preference& preference,
                              cublasLtMatmulPreferenceAttributes_t attribute, const void* value,
                              std::size_t bytes) {
  std::uint32_t word = 0;
  std::uint64_t mask = 0;
  switch (attribute) {
    case CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK: {
      const cublasStatus_t status = assign(word, value, bytes);
      preference.rounds_partial_sums =
          (word & ~unsigned{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE}) != 0;
      return status;
    }
    case CUBLASLT_MATMUL_PREF_IMPL_MASK: return assign(mask, value, bytes);
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES:
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES:
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES:
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES: return assign(word, value, bytes);
    default: violation("this preference is not simulated");
  }
}

std::size_t algorithms_for(const Product& /*product*/, const Preference& preference) {
  require(!preference.rounds_partial_sums, "partial sums are not rounded to the output's type");
  return Context::current()->gpu().has("blas-defects") ? algorithm_costs.size() : sound_algorithms;
}

bool is_defective(std::size_t algorithm, const Product& product) {
  return (algorithm == splitting && product.b.rows % 3 != 0) ||
         (algorithm == clustered &&
          hotsoak::environment_variable("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE"));
}

}  // namespace gpusim

using namespace gpusim;

cublasStatus_t cublasLtMatmulAlgoConfigGetAttribute(const cublasLtMatmulAlgo_t* algorithm,
                                                    cublasLtMatmulAlgoConfigAttributes_t attribute,
                                                    void* out, size_t bytes, size_t* written) {
  const auto give = [&](auto value) {
    *written = sizeof value;
    if (bytes != sizeof value) return CUBLAS_STATUS_INVALID_VALUE;
    std::memcpy(out, &value, bytes);
    return CUBLAS_STATUS_SUCCESS;
  };
  const std::uint64_t guess = algorithm->data[0];
  switch (attribute) {
    case CUBLASLT_ALGO_CONFIG_ID: return give(std::int32_t{guess < sound_algorithms ? 21 : 66});
    case CUBLASLT_ALGO_CONFIG_SPLITK_NUM: return give(std::int32_t{guess == splitting ? 3 : 1});
    case CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID:
      return give(static_cast<std::uint16_t>(guess == clustered ? CUBLASLT_CLUSTER_SHAPE_4x1x1
                                                                : CUBLASLT_CLUSTER_SHAPE_2x1x1));
    default: violation("this setting of an algorithm is not simulated");
  }
}
