#include "backends/cpu/fft_library.hpp"

#include "model/case_error.hpp"
#include "platform/environment.hpp"
#include "platform/shared_library.hpp"

namespace hotsoak::cpu {
namespace {

constexpr double most_planning_seconds = 2;

}  // namespace

template <>
FftLibrary<double> fftw_library() {
  fftw_set_timelimit(most_planning_seconds);
  return {.plan_complex = fftw_plan_many_dft,
          .plan_real = fftw_plan_many_dft_r2c,
          .run_complex = fftw_execute_dft,
          .run_real = fftw_execute_dft_r2c,
          .destroy = fftw_destroy_plan,
          .name = static_cast<const char*>(fftw_version)};
}

template <>
FftLibrary<float> fftw_library() {
  fftwf_set_timelimit(most_planning_seconds);
  return {.plan_complex = fftwf_plan_many_dft,
          .plan_real = fftwf_plan_many_dft_r2c,
          .run_complex = fftwf_execute_dft,
          .run_real = fftwf_execute_dft_r2c,
          .destroy = fftwf_destroy_plan,
          .name = static_cast<const char*>(fftwf_version)};
}

/// oneMKL is not linked, because its symbols would replace FFTW's and OpenBLAS's. It is loaded only
/// on request: it can be twice as fast, so a node without it would look slow.
template <class Real>
std::optional<FftLibrary<Real>> mkl_library() {
  const std::string path = environment_variable("HOTSOAK_MKL").value_or("");
  if (path.empty()) return std::nullopt;
  const SharedLibrary mkl(path.c_str());
  auto* const set_threading = mkl.find<int(int)>("MKL_Set_Threading_Layer");
  FftLibrary<Real> library{};
  library.name = "oneMKL";
  const auto bind = [&]<class Function>(Function*& call, const std::string& name) {
    call = mkl.find<Function>(((sizeof(Real) == 8 ? "fftw_" : "fftwf_") + name).c_str());
    return call != nullptr;
  };
  // Our own threads call it.
  constexpr int sequential = 1;
  if (set_threading != nullptr && set_threading(sequential) == sequential &&
      bind(library.plan_complex, "plan_many_dft") && bind(library.plan_real, "plan_many_dft_r2c") &&
      bind(library.run_complex, "execute_dft") && bind(library.run_real, "execute_dft_r2c") &&
      bind(library.destroy, "destroy_plan"))
    return library;
  throw CaseError(Outcome::not_run, "HOTSOAK_MKL is '" + path +
                                        "', which does not load as oneMKL; name its libmkl_rt.so");
}

template std::optional<FftLibrary<double>> mkl_library();
template std::optional<FftLibrary<float>> mkl_library();

}  // namespace hotsoak::cpu
