#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "base/text.hpp"

/// torch-hammer's benchmarks, as its results, baselines and configs name them.
namespace hotsoak {

struct ForeignBenchmark {
  /// As its results have it.
  std::string_view name;
  std::string_view unit;
  std::string_view workload;
  /// In canonical form: the key of a baseline, and then its other spellings.
  std::array<std::string_view, 3> keys;
  /// The key of its target, if it can have one.
  std::string_view target{};

  /// Our name for its unit, and one of its own in that. It counts each image a thousand times.
  [[nodiscard]] std::string_view own_unit() const { return unit == "img/s" ? "images/s" : unit; }
  [[nodiscard]] double own_per_unit() const { return unit == "img/s" ? 1e-3 : 1; }
};

inline constexpr std::array<ForeignBenchmark, 10> foreign_benchmarks{
    {{"Batched GEMM", "GFLOP/s", "gemm", {"batched_gemm", "gemm"}, "target_gflops"},
     {"Convolution", "img/s", "conv", {"convolution", "conv"}, "target_imgps"},
     {"3D FFT", "GFLOP/s", "fft", {"3d_fft", "fft", "fft3d"}, "target_gflops"},
     {"Einsum Attention", "GFLOP/s", "attention", {"einsum_attention", "einsum"}, "target_gflops"},
     {"Memory Traffic", "GB/s", "memory", {"memory_traffic", "memory", "mem"}, "target_gbps"},
     {"Heat Equation", "MLUPS", "heat", {"heat_equation", "heat"}, "target_mlups"},
     {"Schrödinger Equation", "iter/s", "schrodinger", {"schrodinger_equation", "schrod"}},
     {"Atomic Contention", "Mops/s", "atomics", {"atomic_contention", "atomic"}},
     {"Sparse MM", "GFLOP/s", "spmm", {"sparse_mm", "sparse"}, "target_gflops"},
     {"Melt", "GFLOP/s", "pulse", {"melt"}}}};

/// By any of its spellings; null if there is none.
inline const ForeignBenchmark* find_foreign_benchmark(std::string_view name) {
  std::string key = canonical_key(name);
  if (key.empty()) return nullptr;
  std::ranges::replace(key, ' ', '_');
  if (key == "3_d_fft") key = "fft";
  // Its umlaut survives few trips through a spreadsheet.
  if (key.starts_with("schr") && (key.ends_with("dinger") || key.ends_with("dinger_equation")))
    key = "schrod";
  const auto* found = std::ranges::find_if(foreign_benchmarks, [&](const ForeignBenchmark& known) {
    return std::ranges::count(known.keys, key) > 0;
  });
  return found == foreign_benchmarks.end() ? nullptr : found;
}

}  // namespace hotsoak
