// cuSPARSE's product. Descriptors are the real library's, which checks them.

#include <cusparse.h>

#include "gpusim/context.hpp"
#include "gpusim/sparse.hpp"

namespace gpusim {
namespace {

/// Past this many columns a grid overflows, and the product is silently zero.
constexpr std::int64_t most_columns = std::int64_t{65535} * 16;

Dense dense_in(cusparseConstDnMatDescr_t descriptor) {
  Dense dense;
  cusparseOrder_t order = CUSPARSE_ORDER_COL;
  cusparseConstDnMatGet(descriptor, &dense.rows, &dense.columns, &dense.leading, &dense.values,
                        &dense.type, &order);
  require(order == CUSPARSE_ORDER_ROW, "only row-major matrices are simulated");
  return dense;
}

Sparse sparse_in(cusparseConstSpMatDescr_t descriptor) {
  Sparse sparse;
  cusparseIndexType_t start_type = CUSPARSE_INDEX_64I;
  cusparseIndexType_t index_type = CUSPARSE_INDEX_64I;
  cusparseIndexBase_t base{};
  cusparseConstCsrGet(descriptor, &sparse.rows, &sparse.columns, &sparse.nonzeros, &sparse.starts,
                      &sparse.indices, &sparse.values, &start_type, &index_type, &base,
                      &sparse.type);
  require(start_type == CUSPARSE_INDEX_32I && index_type == start_type &&
              base == CUSPARSE_INDEX_BASE_ZERO,
          "only 32-bit indices from zero are simulated");
  return sparse;
}

}  // namespace
}  // namespace gpusim

using namespace gpusim;

cusparseStatus_t cusparseCreate(cusparseHandle_t* handle) {
  hand_out(handle, Library{});
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDestroy(cusparseHandle_t handle) {
  take_back<Library>(handle);
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSetStream(cusparseHandle_t handle, cudaStream_t stream) {
  object_of<Library>(handle).stream = stream;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseGetVersion(cusparseHandle_t /*handle*/, int* version) {
  *version = CUSPARSE_VERSION;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSpMM_bufferSize(cusparseHandle_t /*handle*/, cusparseOperation_t on_a,
                                         cusparseOperation_t on_b, const void* /*alpha*/,
                                         cusparseConstSpMatDescr_t a_descriptor,
                                         cusparseConstDnMatDescr_t b_descriptor,
                                         const void* /*beta*/, cusparseDnMatDescr_t c_descriptor,
                                         cudaDataType compute, cusparseSpMMAlg_t algorithm,
                                         size_t* bytes) {
  require(on_a == CUSPARSE_OPERATION_NON_TRANSPOSE && on_b == on_a, "no transpose is simulated");
  const SparseProduct product{sparse_in(a_descriptor), dense_in(b_descriptor),
                              dense_in(c_descriptor)};
  const auto& [a, b, c] = product;
  require(algorithm == CUSPARSE_SPMM_CSR_ALG3 ||
              (a.type == compute && algorithm == CUSPARSE_SPMM_CSR_ALG2),
          "mixed precision takes CSR_ALG3, and other row-major products CSR_ALG2 too");
  if (!product.has_fitting_sizes()) return CUSPARSE_STATUS_INVALID_VALUE;
  if (a.type != b.type || a.type != c.type ||
      compute != (a.type == CUDA_R_64F ? CUDA_R_64F : CUDA_R_32F)) {
    return CUSPARSE_STATUS_NOT_SUPPORTED;
  }
  *bytes = spmm_buffer_bytes;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSpMM(cusparseHandle_t handle, cusparseOperation_t on_a,
                              cusparseOperation_t on_b, const void* alpha,
                              cusparseConstSpMatDescr_t a_descriptor,
                              cusparseConstDnMatDescr_t b_descriptor, const void* beta,
                              cusparseDnMatDescr_t c_descriptor, cudaDataType compute,
                              cusparseSpMMAlg_t algorithm, void* buffer) {
  const auto context = Context::current();
  if (context->health() != cudaSuccess) return CUSPARSE_STATUS_EXECUTION_FAILED;
  std::size_t bytes = 0;
  const cusparseStatus_t status =
      cusparseSpMM_bufferSize(handle, on_a, on_b, alpha, a_descriptor, b_descriptor, beta,
                              c_descriptor, compute, algorithm, &bytes);
  if (status != CUSPARSE_STATUS_SUCCESS) return status;
  static_cast<void>(context->memory().range(buffer, bytes));

  const SparseProduct product{sparse_in(a_descriptor), dense_in(b_descriptor),
                              dense_in(c_descriptor)};
  require(product.b.has_aligned_vectors() && product.c.has_aligned_vectors(),
          "rows of whole vectors are aligned, or an H100 faults");
  // As on an H100.
  const double speed = algorithm == CUSPARSE_SPMM_CSR_ALG3 && product.c.columns <= 256 ? 1.6 : 1;
  product.enqueue(object_of<Library>(handle).stream, speed,
                  product.c.columns > most_columns ? 0 : scalar_at(alpha, compute),
                  scalar_at(beta, compute));
  return CUSPARSE_STATUS_SUCCESS;
}
