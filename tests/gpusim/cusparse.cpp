// cuSPARSE's product as plain loops. Descriptors are the real library's, which checks them.

#include <cusparse.h>

#include "gpusim/arrays.hpp"
#include "gpusim/context.hpp"

namespace gpusim {
namespace {

constexpr std::size_t buffer_needed = 512;
/// Past this many columns a grid overflows, and the product is silently zero.
constexpr std::size_t most_columns = std::size_t{65535} * 16;

struct Dense {
  std::int64_t rows = 0, columns = 0, leading = 0;
  const void* values = nullptr;
  cudaDataType type{};

  explicit Dense(cusparseConstDnMatDescr_t descriptor) {
    cusparseOrder_t order = CUSPARSE_ORDER_COL;
    cusparseConstDnMatGet(descriptor, &rows, &columns, &leading, &values, &type, &order);
    require(order == CUSPARSE_ORDER_ROW, "only row-major matrices are simulated");
  }
  [[nodiscard]] Array array() const {
    return {values, static_cast<std::size_t>(((rows - 1) * leading) + columns), type};
  }
};

struct Sparse {
  std::int64_t rows = 0, columns = 0, nonzeros = 0;
  const void* starts = nullptr;
  const void* indices = nullptr;
  const void* values = nullptr;
  cudaDataType type{};

  explicit Sparse(cusparseConstSpMatDescr_t descriptor) {
    cusparseIndexType_t start_type = CUSPARSE_INDEX_64I;
    cusparseIndexType_t index_type = CUSPARSE_INDEX_64I;
    cusparseIndexBase_t base{};
    cusparseConstCsrGet(descriptor, &rows, &columns, &nonzeros, &starts, &indices, &values,
                        &start_type, &index_type, &base, &type);
    require(start_type == CUSPARSE_INDEX_32I && index_type == start_type &&
                base == CUSPARSE_INDEX_BASE_ZERO,
            "only 32-bit indices from zero are simulated");
  }
};

std::size_t index_of(Number stored) { return static_cast<std::size_t>(stored.real()); }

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
  const Sparse a(a_descriptor);
  require(algorithm == CUSPARSE_SPMM_CSR_ALG3 ||
              (a.type == compute && algorithm == CUSPARSE_SPMM_CSR_ALG2),
          "mixed precision takes CSR_ALG3, and other row-major products CSR_ALG2 too");
  const Dense b(b_descriptor);
  const Dense c(c_descriptor);
  if (a.rows != c.rows || a.columns != b.rows || b.columns != c.columns)
    return CUSPARSE_STATUS_INVALID_VALUE;
  if (a.type != b.type || a.type != c.type ||
      compute != (a.type == CUDA_R_64F ? CUDA_R_64F : CUDA_R_32F)) {
    return CUSPARSE_STATUS_NOT_SUPPORTED;
  }
  *bytes = buffer_needed;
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

  const Sparse a(a_descriptor);
  const auto nonzeros = static_cast<std::size_t>(a.nonzeros);
  const auto width = static_cast<std::size_t>(Dense(c_descriptor).columns);
  const auto b_leading = static_cast<std::size_t>(Dense(b_descriptor).leading);
  const auto c_leading = static_cast<std::size_t>(Dense(c_descriptor).leading);
  const std::array inputs{Array(a.starts, static_cast<std::size_t>(a.rows) + 1, CUDA_R_32I),
                          Array(a.indices, nonzeros, CUDA_R_32I), Array(a.values, nonzeros, a.type),
                          Dense(b_descriptor).array()};
  const Array out = Dense(c_descriptor).array();
  const auto work = [=, scale = scalar_at(alpha, compute), keep = scalar_at(beta, compute)] {
    const auto [starts, columns, values, dense] =
        std::array{inputs[0].read(), inputs[1].read(), inputs[2].read(), inputs[3].read()};
    require(index_of(starts.front()) == 0 && index_of(starts.back()) == nonzeros,
            "row offsets run from 0 to the nonzeros");
    std::vector<Number> result = out.read();
    for (std::size_t row = 0; row + 1 < starts.size(); ++row) {
      // Literally, so that a NaN stays one, which the manual allows.
      for (Number& value : std::span(result).subspan(row * c_leading, width)) value *= keep;
      if (width > most_columns) continue;
      for (std::size_t entry = index_of(starts[row]); entry < index_of(starts[row + 1]); ++entry) {
        for (std::size_t i = 0; i < width; ++i) {
          result[(row * c_leading) + i] +=
              scale * values.at(entry) * dense.at((index_of(columns[entry]) * b_leading) + i);
        }
      }
    }
    out.write(result);
  };
  // As on an H100.
  const double speed = algorithm == CUSPARSE_SPMM_CSR_ALG3 && width <= 256 ? 1.6 : 1;
  context->enqueue(object_of<Library>(handle).stream,
                   2 * static_cast<double>(nonzeros * width) / flops_per_second / speed,
                   out.address(), work);
  return CUSPARSE_STATUS_SUCCESS;
}
