#include <cusparse.h>
#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "backends/cuda/cuda_device.hpp"
#include "backends/cuda/tuning.hpp"
#include "model/case_error.hpp"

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

/// `width` columns, from `first`, of a matrix that has `columns`.
Owned<cusparseDnMatDescr_t> dense_of(View matrix, std::size_t columns, std::size_t first,
                                     std::size_t width) {
  return make_owned<cusparseDnMatDescr_t>(
      [&](auto* made) {
        check(cusparseCreateDnMat(made, signed_size(matrix.count / columns), signed_size(width),
                                  signed_size(columns), matrix.slice(first, width).address,
                                  data_type_of(matrix.type), CUSPARSE_ORDER_ROW),
              "cusparseCreateDnMat");
      },
      cusparseDestroyDnMat);
}

/// The same columns of both dense matrices.
struct Panel {
  Owned<cusparseDnMatDescr_t> b, c;
};

std::vector<Panel> panels_of(const problem::Spmm& spmm, std::size_t columns) {
  std::vector<Panel> panels;
  for (std::size_t first = 0; first < spmm.n; first += columns) {
    const std::size_t width = std::min(columns, spmm.n - first);
    panels.push_back(
        {.b = dense_of(spmm.b, spmm.n, first, width), .c = dense_of(spmm.c, spmm.n, first, width)});
  }
  return panels;
}

struct Method {
  cusparseSpMMAlg_t algorithm;
  /// The width of a panel.
  std::size_t columns;
};

std::vector<Method> methods_for(const problem::Spmm& spmm) {
  // Before CUDA 13.2, a product of over 65535 * 16 columns can overflow its grid, report success
  // and give zeros.
  constexpr std::size_t widest = std::size_t{1} << 19U;
  constexpr std::size_t most_panels = 256;
  // The manual's choices for mixed precision and for row-major matrices. The second may sum in any
  // order, which the workload's whole numbers allow.
  std::vector<Method> methods{
      {.algorithm = is_half(spmm.c.type) ? CUSPARSE_SPMM_CSR_ALG3 : CUSPARSE_SPMM_CSR_ALG2,
       .columns = std::min(widest, spmm.n)}};
  // A narrow panel stays in the second-level cache, which only this algorithm gains from.
  for (const std::size_t columns : {256U, 128U, 1024U}) {
    if (columns < spmm.n && spmm.n <= columns * most_panels)
      methods.push_back({.algorithm = CUSPARSE_SPMM_CSR_ALG3, .columns = columns});
  }
  return methods;
}

Kernel kernel_for(CudaDevice& device, const Owned<cusparseHandle_t>& library,
                  const problem::Spmm& spmm, Method method) {
  const DType type = spmm.c.type;
  // The query for the buffer's size and the product take the same arguments but for the last.
  const auto call = [library, type, method, a = sparse_of(spmm)](auto routine, const Panel& panel,
                                                                 auto last) {
    const Scalar one(type, 1);
    const Scalar zero(type, 0);
    check(routine(library.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE,
                  one.address(), a.get(), panel.b.get(), zero.address(), panel.c.get(),
                  data_type_of(accumulator_of(type)), method.algorithm, last),
          "cusparseSpMM");
  };
  const std::vector<Panel> panels = panels_of(spmm, method.columns);
  Bytes buffer_size;
  for (const Panel& panel : panels) {
    std::size_t bytes = 0;
    call(cusparseSpMM_bufferSize, panel, &bytes);
    buffer_size = std::max(buffer_size, Bytes{bytes});
  }
  int version = 0;
  check(cusparseGetVersion(library.get(), &version), "cusparseGetVersion");

  const auto multiply_into = [&device, call, panels, spmm, method,
                              buffer = device.allocate(buffer_size)](View out) {
    problem::Spmm moved = spmm;
    moved.c = out;
    // The manual does not promise that a beta of 0 overwrites the NaN of a poisoned output.
    device.set_bytes(out, std::byte{0});
    for (const Panel& panel :
         out.address == spmm.c.address ? panels : panels_of(moved, method.columns))
      call(cusparseSpMM, panel, buffer.get());
  };
  Kernel kernel = writing_to(
      spmm.c, multiply_into,
      fmt::format("cuSPARSE {}.{}.{}", version / 1000, version / 100 % 10, version % 100),
      {{"panel_columns", static_cast<std::int64_t>(method.columns)}});
  if (is_half(type)) kernel.details.set("computed_in", "fp32");
  return kernel;
}

}  // namespace

Kernel prepare_spmm(CudaDevice& device, const problem::Spmm& spmm) {
  device.require_type(spmm.c.type);
  const auto library = make_owned<cusparseHandle_t>(
      [](auto* made) { check(cusparseCreate(made), "cusparseCreate"); }, cusparseDestroy);
  check(cusparseSetStream(library.get(), device.stream()), "cusparseSetStream");
  std::vector<Kernel> candidates;
  for (const Method method : methods_for(spmm)) {
    try {
      candidates.push_back(kernel_for(device, library, spmm, method));
    } catch (const CaseError& error) {
      // Only the first method is required. Skip a later one that cuSPARSE refuses, or that does not
      // fit.
      if (candidates.empty() || verdict_of(error.outcome()) == Verdict::fail) throw;
    }
  }
  return candidates.size() == 1 ? candidates.front() : fastest_of(device, candidates);
}

}  // namespace hotsoak::cuda
