// cuBLASLt or hipBLASLt, with the manuals' rules for their arguments.

#include <algorithm>

#include "gpusim/context.hpp"
#include "gpusim/product.hpp"

namespace gpusim {
namespace {

constexpr std::size_t workspace_needed = 1024;

BLAS(Status_t) status_of(const Product& product) {
  if (!product.has_fitting_sizes()) return BLAS_CONSTANT(_STATUS_INVALID_VALUE);
  for (std::size_t operand = 0; operand < 2; ++operand) {
    const bool is_scaled = product.operation.scales.at(operand) != nullptr &&
                           product.operation.scale_modes.at(operand) == fp4_scale_format().mode;
    if (is_scaled != is_fp4(product.a.type)) return BLAS_CONSTANT(_STATUS_INVALID_VALUE);
  }
  const bool is_narrow = product.a.type != product.c.type;
  const bool suits_narrow = product.transposed() && product.a.leading % 16 == 0 &&
                            product.b.leading % 16 == 0 && product.c.leading % 8 == 0;
  return has_listed_types(product) && (!is_narrow || suits_narrow)
             ? BLAS_CONSTANT(_STATUS_SUCCESS)
             : BLAS_CONSTANT(_STATUS_NOT_SUPPORTED);
}

Product product_of(BLAS(LtMatmulDesc_t) operation, BLAS(LtMatrixLayout_t) a,
                   BLAS(LtMatrixLayout_t) b, BLAS(LtMatrixLayout_t) c, BLAS(LtMatrixLayout_t) d) {
  require(c == d, "only a product whose C and D share a layout is simulated");
  return {object_of<Operation>(operation), object_of<Layout>(a), object_of<Layout>(b),
          object_of<Layout>(c)};
}

}  // namespace
}  // namespace gpusim

using namespace gpusim;

BLAS(Status_t) BLAS(LtCreate)(BLAS(LtHandle_t) * handle) {
  if (Context::current()->gpu().has("no-blas")) return BLAS_CONSTANT(_STATUS_NOT_INITIALIZED);
  hand_out(handle, Library{});
  return BLAS_CONSTANT(_STATUS_SUCCESS);
}

BLAS(Status_t) BLAS(LtDestroy)(BLAS(LtHandle_t) handle) {
  take_back<Library>(handle);
  return BLAS_CONSTANT(_STATUS_SUCCESS);
}

BLAS(Status_t)
BLAS(LtMatmulDescCreate)(BLAS(LtMatmulDesc_t) * made, BLAS(ComputeType_t) compute, DataType scale) {
  hand_out(made, Operation{.compute = compute, .scale = scale});
  return BLAS_CONSTANT(_STATUS_SUCCESS);
}

BLAS(Status_t) BLAS(LtMatmulDescDestroy)(BLAS(LtMatmulDesc_t) operation) {
  take_back<Operation>(operation);
  return BLAS_CONSTANT(_STATUS_SUCCESS);
}

BLAS(Status_t)
BLAS(LtMatmulDescSetAttribute)(BLAS(LtMatmulDesc_t) operation,
                               BLAS(LtMatmulDescAttributes_t) attribute, const void* value,
                               size_t bytes) {
  auto& own = object_of<Operation>(operation);
  // The two modes, by number, since older headers lack them.
  if (const auto which = static_cast<std::size_t>(attribute) - 31; which < 2)
    return assign(own.scale_modes.at(which), value, bytes);
  if (attribute == BLAS_CONSTANT(LT_MATMUL_DESC_A_SCALE_POINTER))
    return assign(own.scales[0], value, bytes);
  if (attribute == BLAS_CONSTANT(LT_MATMUL_DESC_B_SCALE_POINTER))
    return assign(own.scales[1], value, bytes);
  require(attribute == BLAS_CONSTANT(LT_MATMUL_DESC_TRANSA),
          "only TRANSA and scales are simulated");
  return assign(own.transpose_a, value, bytes);
}

BLAS(Status_t)
BLAS(LtMatrixLayoutCreate)(BLAS(LtMatrixLayout_t) * made, DataType type, uint64_t rows,
                           uint64_t columns, int64_t leading) {
  hand_out(made, Layout{.type = type,
                        .rows = rows,
                        .columns = columns,
                        .leading = static_cast<std::size_t>(leading)});
  return BLAS_CONSTANT(_STATUS_SUCCESS);
}

BLAS(Status_t) BLAS(LtMatrixLayoutDestroy)(BLAS(LtMatrixLayout_t) layout) {
  take_back<Layout>(layout);
  return BLAS_CONSTANT(_STATUS_SUCCESS);
}

BLAS(Status_t)
BLAS(LtMatrixLayoutSetAttribute)(BLAS(LtMatrixLayout_t) handle,
                                 BLAS(LtMatrixLayoutAttribute_t) attribute, const void* value,
                                 size_t bytes) {
  auto& layout = object_of<Layout>(handle);
  if (attribute == BLAS_CONSTANT(LT_MATRIX_LAYOUT_BATCH_COUNT))
    return assign(layout.batch, value, bytes);
  require(attribute == BLAS_CONSTANT(LT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET),
          "only a layout's batch is simulated");
  return assign(layout.stride, value, bytes);
}

BLAS(Status_t) BLAS(LtMatmulPreferenceCreate)(BLAS(LtMatmulPreference_t) * made) {
  hand_out(made, Preference{});
  return BLAS_CONSTANT(_STATUS_SUCCESS);
}

BLAS(Status_t) BLAS(LtMatmulPreferenceDestroy)(BLAS(LtMatmulPreference_t) preference) {
  take_back<Preference>(preference);
  return BLAS_CONSTANT(_STATUS_SUCCESS);
}

BLAS(Status_t)
BLAS(LtMatmulPreferenceSetAttribute)(BLAS(LtMatmulPreference_t) handle,
                                     BLAS(LtMatmulPreferenceAttributes_t) attribute,
                                     const void* value, size_t bytes) {
  auto& preference = object_of<Preference>(handle);
  return attribute == BLAS_CONSTANT(LT_MATMUL_PREF_MAX_WORKSPACE_BYTES)
             ? assign(preference.workspace, value, bytes)
             : set_preference(preference, attribute, value, bytes);
}

BLAS(Status_t)
BLAS(LtMatmulAlgoGetHeuristic)(BLAS(LtHandle_t) /*handle*/, BLAS(LtMatmulDesc_t) operation,
                               BLAS(LtMatrixLayout_t) a, BLAS(LtMatrixLayout_t) b,
                               BLAS(LtMatrixLayout_t) c, BLAS(LtMatrixLayout_t) d,
                               BLAS(LtMatmulPreference_t) wishes, int wanted,
                               BLAS(LtMatmulHeuristicResult_t) * results, int* count) {
  const Product product = product_of(operation, a, b, c, d);
  if (status_of(product) != BLAS_CONSTANT(_STATUS_SUCCESS)) return status_of(product);
  const auto& preference = object_of<Preference>(wishes);
  const std::size_t offered = algorithms_for(product, preference);
  *count =
      preference.workspace < workspace_needed ? 0 : std::min(wanted, static_cast<int>(offered));
  for (int i = 0; i < *count; ++i) {
    results[i] = {};
    results[i].algo.data[0] = static_cast<std::uint8_t>(i);
    results[i].workspaceSize = workspace_needed;
  }
  return BLAS_CONSTANT(_STATUS_SUCCESS);
}

BLAS(Status_t)
BLAS(LtMatmul)(BLAS(LtHandle_t) /*handle*/, BLAS(LtMatmulDesc_t) operation, const void* alpha,
               const void* a, BLAS(LtMatrixLayout_t) a_layout, const void* b,
               BLAS(LtMatrixLayout_t) b_layout, const void* beta, const void* /*c*/,
               BLAS(LtMatrixLayout_t) c_layout, void* d, BLAS(LtMatrixLayout_t) d_layout,
               const BLAS(LtMatmulAlgo_t) * algorithm, void* workspace, size_t workspace_bytes,
               Stream stream) {
  const auto context = Context::current();
  if (context->health() != GPU(Success)) return BLAS_CONSTANT(_STATUS_EXECUTION_FAILED);
  const Product product = product_of(operation, a_layout, b_layout, c_layout, d_layout);
  const double cost = algorithm_costs.at(algorithm->data[0]);
  if (status_of(product) != BLAS_CONSTANT(_STATUS_SUCCESS)) return status_of(product);
  if (cost == 0) return BLAS_CONSTANT(_STATUS_NOT_SUPPORTED);
  if (context->memory().range(workspace, workspace_bytes).size() < workspace_needed)
    return BLAS_CONSTANT(_STATUS_INVALID_VALUE);
  require(scalar_at(beta, product.operation.scale) == 0.0, "only a beta of zero is simulated");
  const double error = is_defective(algorithm->data[0], product) ? 0.5 : 1;
  product.enqueue(stream, cost, error * scalar_at(alpha, product.operation.scale), a, b, d);
  return BLAS_CONSTANT(_STATUS_SUCCESS);
}
