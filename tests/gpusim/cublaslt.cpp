// cuBLASLt as plain loops, with the manual's rules for its arguments.

#include <cublasLt.h>

#include <algorithm>
#include <cstring>

#include "gpusim/arrays.hpp"
#include "gpusim/context.hpp"
#include "platform/environment.hpp"

namespace gpusim {
namespace {

struct Operation {
  cublasComputeType_t compute;
  cudaDataType scale;
  std::int32_t transpose_a = CUBLAS_OP_N;
};

/// Column-major.
struct Layout {
  cudaDataType type;
  std::size_t rows, columns, leading;
  std::int32_t batch = 1;
  std::int64_t stride = 0;

  [[nodiscard]] std::size_t at(std::size_t item, std::size_t row, std::size_t column) const {
    return (item * static_cast<std::size_t>(stride)) + row + (column * leading);
  }
  [[nodiscard]] std::size_t extent() const {
    return at(static_cast<std::size_t>(batch) - 1, rows - 1, columns - 1) + 1;
  }
};

struct Preference {
  std::uint64_t workspace = 0;
  std::uint32_t reductions = CUBLASLT_REDUCTION_SCHEME_MASK;
  std::uint64_t implementations = ~0ULL;
  std::uint32_t alignment = 256;
};

/// The heuristic's guesses, by the factor on their time. The best is not the first, and one fails.
/// The last two are only for `blas-defects`.
constexpr std::array<double, 5> algorithm_costs{1.5, 1, 0, 0.5, 0.75};
constexpr std::size_t sound_algorithms = 3;
/// Both are algorithm 66: one splits k in three, and one has clusters of four blocks.
constexpr std::uint64_t splitting = 3;
constexpr std::uint64_t clustered = 4;
constexpr std::size_t workspace_needed = 1024;

template <class Value>
cublasStatus_t assign(Value& attribute, const void* value, std::size_t bytes) {
  if (bytes != sizeof attribute) return CUBLAS_STATUS_INVALID_VALUE;
  std::memcpy(&attribute, value, bytes);
  return CUBLAS_STATUS_SUCCESS;
}

struct Product {
  Operation operation;
  Layout a, b, c;

  [[nodiscard]] bool transposed() const { return operation.transpose_a == CUBLAS_OP_T; }

  [[nodiscard]] bool has_listed_types() const {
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
        {CUBLAS_COMPUTE_32F_FAST_TF32, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F}};
    return a.type == b.type && table.contains({operation.compute, operation.scale, a.type, c.type});
  }

  [[nodiscard]] cublasStatus_t status() const {
    const auto [rows, depth] =
        transposed() ? std::pair(a.columns, a.rows) : std::pair(a.rows, a.columns);
    const bool fits = rows == c.rows && depth == b.rows && b.columns == c.columns &&
                      a.batch == c.batch && b.batch == c.batch;
    if (!fits || a.leading < a.rows || b.leading < b.rows || c.leading < c.rows)
      return CUBLAS_STATUS_INVALID_VALUE;
    const bool suits_fp8 =
        transposed() && a.leading % 16 == 0 && b.leading % 16 == 0 && c.leading % 8 == 0;
    return has_listed_types() && (a.type != CUDA_R_8F_E4M3 || suits_fp8)
               ? CUBLAS_STATUS_SUCCESS
               : CUBLAS_STATUS_NOT_SUPPORTED;
  }

  void multiply(Number alpha, std::span<const Number> left, std::span<const Number> right,
                std::span<Number> out) const {
    for (std::size_t item = 0; std::cmp_less(item, c.batch); ++item) {
      for (std::size_t column = 0; column < c.columns; ++column) {
        for (std::size_t row = 0; row < c.rows; ++row) {
          Number sum;
          for (std::size_t i = 0; i < b.rows; ++i) {
            sum += left[transposed() ? a.at(item, i, row) : a.at(item, row, i)] *
                   right[b.at(item, i, column)];
          }
          out[c.at(item, row, column)] = alpha * sum;
        }
      }
    }
  }
};

Product product_of(cublasLtMatmulDesc_t operation, cublasLtMatrixLayout_t a,
                   cublasLtMatrixLayout_t b, cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d) {
  require(c == d, "only a product whose C and D share a layout is simulated");
  return {object_of<Operation>(operation), object_of<Layout>(a), object_of<Layout>(b),
          object_of<Layout>(c)};
}

}  // namespace
}  // namespace gpusim

using namespace gpusim;

cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) {
  if (Context::current()->gpu().has("no-blas")) return CUBLAS_STATUS_NOT_INITIALIZED;
  hand_out(handle, Library{});
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) {
  take_back<Library>(handle);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* made, cublasComputeType_t compute,
                                        cudaDataType_t scale) {
  hand_out(made, Operation{.compute = compute, .scale = scale});
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t operation) {
  take_back<Operation>(operation);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t operation,
                                              cublasLtMatmulDescAttributes_t attribute,
                                              const void* value, size_t bytes) {
  require(attribute == CUBLASLT_MATMUL_DESC_TRANSA, "only TRANSA is simulated");
  return assign(object_of<Operation>(operation).transpose_a, value, bytes);
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* made, cudaDataType type,
                                          uint64_t rows, uint64_t columns, int64_t leading) {
  hand_out(made, Layout{.type = type,
                        .rows = rows,
                        .columns = columns,
                        .leading = static_cast<std::size_t>(leading)});
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t layout) {
  take_back<Layout>(layout);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t handle,
                                                cublasLtMatrixLayoutAttribute_t attribute,
                                                const void* value, size_t bytes) {
  auto& layout = object_of<Layout>(handle);
  if (attribute == CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT) return assign(layout.batch, value, bytes);
  require(attribute == CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
          "only a layout's batch is simulated");
  return assign(layout.stride, value, bytes);
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* made) {
  hand_out(made, Preference{});
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t preference) {
  take_back<Preference>(preference);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t handle,
                                                    cublasLtMatmulPreferenceAttributes_t attribute,
                                                    const void* value, size_t bytes) {
  auto& preference = object_of<Preference>(handle);
  switch (attribute) {
    case CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES:
      return assign(preference.workspace, value, bytes);
    case CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK:
      return assign(preference.reductions, value, bytes);
    case CUBLASLT_MATMUL_PREF_IMPL_MASK: return assign(preference.implementations, value, bytes);
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES:
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES:
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES:
    case CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES:
      return assign(preference.alignment, value, bytes);
    default: violation("this preference is not simulated");
  }
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t /*handle*/,
                                              cublasLtMatmulDesc_t operation,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t wishes, int wanted,
                                              cublasLtMatmulHeuristicResult_t* results,
                                              int* count) {
  if (const cublasStatus_t status = product_of(operation, a, b, c, d).status();
      status != CUBLAS_STATUS_SUCCESS)
    return status;
  const auto& preference = object_of<Preference>(wishes);
  require((preference.reductions & ~unsigned{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE}) == 0,
          "partial sums are not rounded to the output's type");
  const std::size_t offered =
      Context::current()->gpu().has("blas-defects") ? algorithm_costs.size() : sound_algorithms;
  *count =
      preference.workspace < workspace_needed ? 0 : std::min(wanted, static_cast<int>(offered));
  for (int i = 0; i < *count; ++i) {
    results[i] = {};
    results[i].algo.data[0] = static_cast<std::uint64_t>(i);
    results[i].workspaceSize = workspace_needed;
  }
  return CUBLAS_STATUS_SUCCESS;
}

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

cublasStatus_t cublasLtMatmul(cublasLtHandle_t /*handle*/, cublasLtMatmulDesc_t operation,
                              const void* alpha, const void* a, cublasLtMatrixLayout_t a_layout,
                              const void* b, cublasLtMatrixLayout_t b_layout, const void* beta,
                              const void* /*c*/, cublasLtMatrixLayout_t c_layout, void* d,
                              cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t* algorithm, void* workspace,
                              size_t workspace_bytes, cudaStream_t stream) {
  const auto context = Context::current();
  if (context->health() != cudaSuccess) return CUBLAS_STATUS_EXECUTION_FAILED;
  const Product product = product_of(operation, a_layout, b_layout, c_layout, d_layout);
  const double cost = algorithm_costs.at(algorithm->data[0]);
  if (product.status() != CUBLAS_STATUS_SUCCESS) return product.status();
  if (cost == 0) return CUBLAS_STATUS_NOT_SUPPORTED;
  if (context->memory().range(workspace, workspace_bytes).size() < workspace_needed)
    return CUBLAS_STATUS_INVALID_VALUE;
  require(scalar_at(beta, product.operation.scale) == 0.0, "only a beta of zero is simulated");

  const Array left(a, product.a.extent(), product.a.type);
  const Array right(b, product.b.extent(), product.b.type);
  const Array out(d, product.c.extent(), product.c.type);
  const double flops = 2 * static_cast<double>(product.c.extent() * product.b.rows);
  const bool is_wrong = (algorithm->data[0] == splitting && product.b.rows % 3 != 0) ||
                        (algorithm->data[0] == clustered &&
                         hotsoak::environment_variable("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE"));
  const bool is_skewed = context->gpu().has("bad-product");
  context->enqueue(stream, cost * flops / flops_per_second, d,
                   [=, scale = scalar_at(alpha, product.operation.scale) * (is_wrong ? 0.5 : 1)] {
                     std::array inputs{left.read(), right.read()};
                     if (product.operation.compute == CUBLAS_COMPUTE_32F_FAST_TF32)
                       std::ranges::for_each(inputs, round_to_tf32);
                     std::vector<Number> result = out.read();
                     product.multiply(scale, inputs[0], inputs[1], result);
                     out.write(result);
                     // The last bit of one sum, unless that is a whole number.
                     if (is_skewed && result[0].real() != std::round(result[0].real()))
                       *static_cast<std::byte*>(d) ^= std::byte{1};
                   });
  return CUBLAS_STATUS_SUCCESS;
}
