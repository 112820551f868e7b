#include <cusparse.h>
#include <fmt/format.h>

#include "backends/cuda/cuda_device.hpp"

namespace hotsoak::cuda {
namespace {

void check(cusparseStatus_t status, std::string_view call) {
  if (status == CUSPARSE_STATUS_SUCCESS) return;
  const bool lacks_it =
      status == CUSPARSE_STATUS_NOT_SUPPORTED || status == CUSPARSE_STATUS_ARCH_MISMATCH;
  fail_in_library(lacks_it ? Outcome::unsupported : Outcome::not_run, call,
                  cusparseGetErrorString(status));
}

std::int64_t signed_size(std::size_t size) { return static_cast<std::int64_t>(size); }

Owned<cusparseSpMatDescr_t> sparse_of(const problem::Spmm& spmm) {
  return make_owned<cusparseSpMatDescr_t>(
      [&](auto* made) {
        check(cusparseCreateCsr(made, signed_size(spmm.m), signed_size(spmm.k),
                                signed_size(spmm.values.count), spmm.row_starts.address,
                                spmm.columns.address, spmm.values.address, CUSPARSE_INDEX_32I,
                                CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                                data_type_of(spmm.values.type)),
              "cusparseCreateCsr");
      },
      cusparseDestroySpMat);
}

Owned<cusparseDnMatDescr_t> dense_of(View matrix, std::size_t columns) {
  return make_owned<cusparseDnMatDescr_t>(
      [&](auto* made) {
        check(cusparseCreateDnMat(made, signed_size(matrix.count / columns), signed_size(columns),
                                  signed_size(columns), matrix.address, data_type_of(matrix.type),
                                  CUSPARSE_ORDER_ROW),
              "cusparseCreateDnMat");
      },
      cusparseDestroyDnMat);
}

}  // namespace

Kernel prepare_spmm(CudaDevice& device, const problem::Spmm& spmm) {
  const DType type = spmm.c.type;
  device.require_type(type);
  const auto library = make_owned<cusparseHandle_t>(
      [](auto* made) { check(cusparseCreate(made), "cusparseCreate"); }, cusparseDestroy);
  check(cusparseSetStream(library.get(), device.stream()), "cusparseSetStream");
  // The query for the buffer's size and the product take the same arguments but for the last.
  const auto call = [library, type, a = sparse_of(spmm), b = dense_of(spmm.b, spmm.n),
                     c = dense_of(spmm.c, spmm.n)](auto routine, auto last) {
    const Scalar one(type, 1);
    const Scalar zero(type, 0);
    // The algorithm that the manual recommends for row-major matrices.
    check(routine(library.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE,
                  one.address(), a.get(), b.get(), zero.address(), c.get(),
                  data_type_of(accumulator_of(type)), CUSPARSE_SPMM_CSR_ALG2, last),
          "cusparseSpMM");
  };
  std::size_t buffer_bytes = 0;
  call(cusparseSpMM_bufferSize, &buffer_bytes);
  int version = 0;
  check(cusparseGetVersion(library.get(), &version), "cusparseGetVersion");

  Kernel kernel{.launch =
                    [&device, call, out = spmm.c, buffer = device.allocate({buffer_bytes})] {
                      // The manual does not promise that a beta of 0 overwrites the NaN of a
                      // poisoned output.
                      device.set_bytes(out, std::byte{0});
                      call(cusparseSpMM, buffer.get());
                    },
                .implementation = fmt::format("cuSPARSE {}.{}.{}", version / 1000,
                                              version / 100 % 10, version % 100)};
  if (is_half(type)) kernel.details.set("computed_in", "fp32");
  return kernel;
}

}  // namespace hotsoak::cuda
