// Preloaded into hotsoak, it makes one real core compute wrongly. BAD_CORE is the logical CPU, and
// BAD_CORE_DEFECT says how. The vector units' defects are modes of that thread. The others are in
// the multiply-adds that code for SSE2 takes from the C library.

#include <dlfcn.h>
#include <sched.h>
#include <xmmintrin.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

namespace {

// NOLINTBEGIN(concurrency-mt-unsafe)
int bad_core() {
  static const int cpu = std::stoi(std::getenv("BAD_CORE"));
  return cpu;
}

bool has(std::string_view wanted) {
  static const std::string defect = std::getenv("BAD_CORE_DEFECT");
  return defect == wanted;
}
// NOLINTEND(concurrency-mt-unsafe)

template <class Word, class Real>
Real as_computed(Real right) {
  if (sched_getcpu() != bad_core()) return right;
  thread_local std::uint64_t results = 0;
  // At the smallest sizes, a launch has about a hundred of them.
  const bool errs = has("operator") || (has("type") && sizeof right == 8) ||
                    (has("band") && std::abs(right) >= 0x1p40F && std::abs(right) < 0x1p60F) ||
                    (has("rare") && ++results % 400000 == 0);
  return errs ? std::bit_cast<Real>(std::bit_cast<Word>(right) ^ Word{0x100}) : right;
}

template <class Function>
Function* real_one(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

float fmaf(float a, float b, float c) {
  static auto* const real = real_one<float(float, float, float)>("fmaf");
  return as_computed<std::uint32_t>(real(a, b, c));
}

double fma(double a, double b, double c) {
  static auto* const real = real_one<double(double, double, double)>("fma");
  return as_computed<std::uint64_t>(real(a, b, c));
}

int sched_setaffinity(pid_t thread, size_t bytes, const cpu_set_t* cpus) {
  const bool is_bad = CPU_COUNT_S(bytes, cpus) == 1 &&
                      CPU_ISSET_S(static_cast<std::size_t>(bad_core()), bytes, cpus);
  _MM_SET_ROUNDING_MODE(is_bad && has("bit") ? _MM_ROUND_TOWARD_ZERO : _MM_ROUND_NEAREST);
  _MM_SET_FLUSH_ZERO_MODE(is_bad && has("subnormal") ? _MM_FLUSH_ZERO_ON : _MM_FLUSH_ZERO_OFF);
  return real_one<int(pid_t, size_t, const cpu_set_t*)>("sched_setaffinity")(thread, bytes, cpus);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
