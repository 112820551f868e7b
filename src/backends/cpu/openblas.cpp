#include <cblas.h>
#include <fmt/format.h>

#include <complex>

#include "backends/cpu/libraries.hpp"
#include "backends/cpu/team.hpp"
#include "base/text.hpp"

namespace hotsoak::cpu {
namespace {

void multiply(const problem::Gemm& gemm, std::size_t item) {
  const View a = gemm.a.slice(item * gemm.m * gemm.k, gemm.m * gemm.k);
  const View b = gemm.b.slice(item * gemm.k * gemm.n, gemm.k * gemm.n);
  const View c = gemm.c.slice(item * gemm.m * gemm.n, gemm.m * gemm.n);
  const auto m = static_cast<blasint>(gemm.m);
  const auto n = static_cast<blasint>(gemm.n);
  const auto k = static_cast<blasint>(gemm.k);
  const auto call = [&]<class Element>(auto routine, Element* out, auto one, auto zero) {
    routine(CblasRowMajor, CblasNoTrans, gemm.b_transposed ? CblasTrans : CblasNoTrans, m, n, k,
            one, a.as<Element>(), k, b.as<Element>(), gemm.b_transposed ? k : n, zero, out, n);
  };
  const auto call_complex = [&]<class Real>(auto routine, Real* out) {
    const std::complex<Real> one = 1;
    const std::complex<Real> zero = 0;
    call(routine, out, &one, &zero);
  };
  if (a.type == DType::fp32) call(cblas_sgemm, c.as<float>(), 1.0F, 0.0F);
  if (a.type == DType::fp64) call(cblas_dgemm, c.as<double>(), 1.0, 0.0);
  if (a.type == DType::c64) call_complex(cblas_cgemm, c.as<float>());
  if (a.type == DType::c128) call_complex(cblas_zgemm, c.as<double>());
}

/// The kernel that OpenBLAS chose matters: OPENBLAS_CORETYPE can force a slower one.
std::string implementation() {
  return fmt::format("OpenBLAS {} ({})", split(openblas_get_config(), ' ').at(1),
                     openblas_get_corename());
}

}  // namespace

std::optional<Kernel> openblas_gemm(CpuDevice& device, const problem::Gemm& gemm) {
  if (is_half(gemm.a.type)) return std::nullopt;
  // Without OpenMP, all of OpenBLAS's threads would inherit this thread's single core.
  if (openblas_get_parallel() != OPENBLAS_OPENMP) return std::nullopt;
  // Whole matrices for each thread need no synchronisation. All threads share those left over.
  const std::size_t whole = gemm.batch / device.threads() * device.threads();
  return Kernel{.launch =
                    [gemm, whole] {
                      if (whole > 0) {
                        share_out(whole, 1, [&](Share items) {
                          for (std::size_t item = items.first; item < items.last; ++item)
                            multiply(gemm, item);
                        });
                      }
                      for (std::size_t item = whole; item < gemm.batch; ++item)
                        multiply(gemm, item);
                    },
                .implementation = implementation()};
}

}  // namespace hotsoak::cpu
