#include <fmt/format.h>

#include <algorithm>

#include "backends/cpu/libraries.hpp"
#include "backends/cpu/product.hpp"
#include "backends/cpu/trial.hpp"

namespace hotsoak::cpu {
namespace {

/// A smaller problem of similar shape for trials, on the same arrays. Nothing if the problem is too
/// small for a trial.
std::optional<problem::Gemm> sample_of(problem::Gemm gemm, std::size_t threads) {
  const auto multiply_adds = [&] {
    return static_cast<double>(gemm.batch * gemm.m * gemm.n) * static_cast<double>(gemm.k) *
           (is_complex(gemm.a.type) ? 4 : 1);
  };
  if (multiply_adds() < fewest_to_try) return std::nullopt;
  while (multiply_adds() > most_to_try * static_cast<double>(threads)) {
    std::size_t& longest = gemm.batch >= 2 * threads
                               ? gemm.batch
                               : *std::max({&gemm.k, &gemm.m, &gemm.n},
                                           [](auto* one, auto* other) { return *one < *other; });
    longest /= 2;
  }
  return gemm;
}

/// A larger block of B means fewer passes over A, and pays where the last cache is fast. It comes
/// first, since a trial's small A hides what those passes cost.
std::vector<ProductStyle> styles_for(const problem::Gemm& gemm, bool past_cache) {
  const ProductStyle usual{.past_cache = past_cache};
  const ProductStyle large{.past_cache = past_cache, .block = mebibytes(1)};
  const Bytes of_b{gemm.k * gemm.n * size_of(gemm.b.type)};
  if (usual.block >= std::min(large.block, of_b)) return {usual};
  return {large, usual};
}

}  // namespace

Kernel prepare_gemm(CpuDevice& device, const problem::Gemm& gemm) {
  const DType type = gemm.a.type;
  if (type == DType::int8) {
    if (std::optional<Kernel> kernel = onednn_gemm(device, gemm)) return std::move(*kernel);
    throw CaseError(Outcome::unsupported,
                    "int8 needs oneDNN, and a CPU with instructions for its dot products");
  }
  if (type == DType::tf32 || is_quantized(type)) throw unsupported_type("the CPU", type);
  std::vector<Way<problem::Gemm>> ways{
      [&](const auto& given) { return onednn_gemm(device, given); },
      [&](const auto& given) { return openblas_gemm(device, given); }};
  for (const bool past_cache : {false, true}) {
    if (past_cache && !device.outgrows_cache(gemm.c)) break;
    ways.emplace_back(
        [&, past_cache](const auto& given) { return small_products(device, given, past_cache); });
    for (const ProductStyle style : styles_for(gemm, past_cache))
      ways.emplace_back(
          [&, style](const auto& given) { return own_product(device, product_of(given), style); });
  }
  if (!gemm.fixes_algorithm) return in_fastest_way(ways, gemm, sample_of(gemm, device.threads()));
  Kernel kernel = in_fastest_way(ways, gemm, {});
  // Libraries choose their blocks, and so the order of their sums, by these.
  kernel.details.set("algorithm", fmt::format("{} threads with {} of cache each", device.threads(),
                                              format_bytes(CpuDevice::core_cache())));
  return kernel;
}

}  // namespace hotsoak::cpu
