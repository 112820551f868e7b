#include <algorithm>
#include <vector>

#include "backends/gpu/libraries/libraries.hpp"
#include "backends/gpu/tuning.hpp"
#include "model/case_error.hpp"

namespace hotsoak::gpu {
namespace {

void check_sparse(SPARSE(Status_t) status, std::string_view call) {
  if (status == SPARSE_CONSTANT(STATUS_SUCCESS)) return;
  const bool lacks_it = status == SPARSE_CONSTANT(STATUS_NOT_SUPPORTED) ||
                        status == SPARSE_CONSTANT(STATUS_ARCH_MISMATCH);
  fail_in_library(lacks_it ? Outcome::unsupported : Outcome::not_run, call,
                  SPARSE(GetErrorString)(status));
}

std::int64_t signed_size(std::size_t size) { return static_cast<std::int64_t>(size); }

Owned<SPARSE(SpMatDescr_t)> sparse_of(const problem::Spmm& spmm) {
  return make_owned<SPARSE(SpMatDescr_t)>(
      [&](auto* made) {
        check_sparse(
            SPARSE(CreateCsr)(made, signed_size(spmm.m), signed_size(spmm.k),
                              signed_size(spmm.values.count), spmm.row_starts.address,
                              spmm.columns.address, spmm.values.address, SPARSE_CONSTANT(INDEX_32I),
                              SPARSE_CONSTANT(INDEX_32I), SPARSE_CONSTANT(INDEX_BASE_ZERO),
                              data_type_of(spmm.values.type)),
            LIBRARY_PREFIX "sparseCreateCsr");
      },
      SPARSE(DestroySpMat));
}

/// `width` columns, from `first`, of a matrix that has `columns`.
Owned<SPARSE(DnMatDescr_t)> dense_of(View matrix, std::size_t columns, std::size_t first,
                                     std::size_t width) {
  return make_owned<SPARSE(DnMatDescr_t)>(
      [&](auto* made) {
        check_sparse(
            SPARSE(CreateDnMat)(made, signed_size(matrix.count / columns), signed_size(width),
                                signed_size(columns), matrix.slice(first, width).address,
                                data_type_of(matrix.type), SPARSE_CONSTANT(ORDER_ROW)),
            LIBRARY_PREFIX "sparseCreateDnMat");
      },
      SPARSE(DestroyDnMat));
}

/// The same columns of both dense matrices.
struct Panel {
  Owned<SPARSE(DnMatDescr_t)> b, c;
};

std::vector<Panel> panels_of(const problem::Spmm& spmm, std::size_t columns) {
  // cuSPARSE chooses its vector accesses by a panel's width, and faults if its rows are not aligned
  // for them. An odd width rules them out.
  const bool must_be_odd = columns < spmm.n && size_of(spmm.c.type, spmm.n) % 16 != 0;
  std::vector<Panel> panels;
  for (std::size_t first = 0, width = 0; first < spmm.n; first += width) {
    width = std::min(columns, spmm.n - first);
    if (must_be_odd && width % 2 == 0) --width;
    panels.push_back(
        {.b = dense_of(spmm.b, spmm.n, first, width), .c = dense_of(spmm.c, spmm.n, first, width)});
  }
  return panels;
}

Kernel kernel_for(GpuDevice& device, const Owned<SPARSE(Handle_t)>& library,
                  const problem::Spmm& spmm, SpmmMethod method) {
  const DType type = spmm.c.type;
  // The query for the buffer's size and the product take the same arguments but for the last.
  const auto call = [library, type, method, a = sparse_of(spmm)](auto routine, const Panel& panel,
                                                                 auto last) {
    const Scalar one(type, 1);
    const Scalar zero(type, 0);
    check_sparse(routine(library.get(), SPARSE_CONSTANT(OPERATION_NON_TRANSPOSE),
                         SPARSE_CONSTANT(OPERATION_NON_TRANSPOSE), one.address(), a.get(),
                         panel.b.get(), zero.address(), panel.c.get(),
                         data_type_of(accumulator_of(type)), method.algorithm, last),
                 LIBRARY_PREFIX "sparseSpMM");
  };
  const std::vector<Panel> panels = panels_of(spmm, method.columns);
  Bytes buffer_size;
  for (const Panel& panel : panels) {
    std::size_t bytes = 0;
    call(SPARSE(SpMM_bufferSize), panel, &bytes);
    buffer_size = std::max(buffer_size, Bytes{bytes});
  }
  int version = 0;
  check_sparse(SPARSE(GetVersion)(library.get(), &version), LIBRARY_PREFIX "sparseGetVersion");
  const Buffer buffer = device.allocate(buffer_size);
  if constexpr (spmm_needs_preprocessing)
    call(SPARSE(SpMM_preprocess), panels.front(), buffer.get());

  const auto multiply_into = [&device, call, panels, spmm, method, buffer](View out) {
    problem::Spmm moved = spmm;
    moved.c = out;
    // The manual does not promise that a beta of 0 overwrites the NaN of a poisoned output.
    device.set_bytes(out, std::byte{0});
    for (const Panel& panel :
         out.address == spmm.c.address ? panels : panels_of(moved, method.columns))
      call(SPARSE(SpMM), panel, buffer.get());
  };
  Kernel kernel = writing_to(
      spmm.c, multiply_into,
      library_name(LIBRARY_PREFIX "SPARSE", static_cast<std::size_t>(version), sparse_major_step),
      {{"panel_columns", static_cast<std::int64_t>(method.columns)}});
  if (is_half(type)) kernel.details.set("computed_in", "fp32");
  return kernel;
}

}  // namespace

Kernel fastest_spmm(GpuDevice& device, const problem::Spmm& spmm,
                    std::span<const SpmmMethod> methods) {
  const auto library = make_owned<SPARSE(Handle_t)>(
      [](auto* made) { check_sparse(SPARSE(Create)(made), LIBRARY_PREFIX "sparseCreate"); },
      SPARSE(Destroy));
  check_sparse(SPARSE(SetStream)(library.get(), device.stream()), LIBRARY_PREFIX "sparseSetStream");
  std::vector<Kernel> candidates;
  for (const SpmmMethod method : methods) {
    try {
      candidates.push_back(kernel_for(device, library, spmm, method));
    } catch (const CaseError& error) {
      if (candidates.empty() || verdict_of(error.outcome()) == Verdict::fail) throw;
    }
  }
  return candidates.size() == 1 ? candidates.front() : fastest_of(device, candidates);
}

}  // namespace hotsoak::gpu
