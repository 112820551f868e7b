// Measures one limit of this CPU, on the cores that hotsoak uses:
//   hotsoak-limits fp32|fp64|bf16|copy|update|write|gather|random|bins
// It prints the median of its passes: GFLOP/s, GB/s, or for the last two, millions a second.
// fp32, fp64 and bf16 multiply and add in registers. copy, update and write sweep a large array,
// and random reads random elements of one. gather loads a vector from the first-level cache for
// each multiply-add, so no sparse product can be faster.

#include "backends/cpu/limits.hpp"

#include <fmt/format.h>
#include <hwy/base.h>
#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "backends/cpu/team.hpp"
#include "base/statistics.hpp"
#include "device/random.hpp"
#include "sensors/cpu/host.hpp"

namespace hotsoak {
namespace {

double read_at_random(std::span<float> array) {
  constexpr std::uint32_t reads = 1U << 23U;
  constexpr std::uint32_t lookahead = 64;
  const std::size_t mask = std::bit_floor(array.size()) - 1;
  const auto index = [&](std::uint64_t i) {
    return ((i * i * 0x9e3779b97f4a7c15ULL) >> 32U) & mask;
  };
  std::uint32_t sum = 0;
  for (std::uint32_t i = 0; i < reads; ++i) {
    hwy::Prefetch(&array[index(i + lookahead)]);
    sum += hwy::BitCastScalar<std::uint32_t>(array[index(i)]);
  }
  hwy::PreventElision(sum);
  return reads * 1e3;
}

/// Adds 1 at random ones of 1,024 bins. The indices too are in the first-level cache.
double count_in_bins(std::span<float> /*array*/) {
  constexpr std::uint32_t rounds = 4096;
  std::array<std::uint32_t, 4096> indices{};
  std::array<float, 1024> bins{};
  for (std::uint32_t i = 0; i < indices.size(); ++i)
    indices.at(i) = random_bits(1, position_of(i)) % bins.size();
  for (std::uint32_t round = 0; round < rounds; ++round) {
#pragma GCC unroll 16
    for (const std::uint32_t index : indices) bins[index] += 1;
  }
  hwy::PreventElision(std::reduce(bins.begin(), bins.end()));
  return rounds * indices.size() * 1e3;
}

double measure(std::string_view limit) {
  constexpr std::array<std::string_view, 3> arithmetic{"fp32", "fp64", "bf16"};
  constexpr std::array<std::string_view, 3> memory_limits{"copy", "update", "write"};
  const DeviceInfo host = describe_cpu(Topology(), SystemFiles(), std::nullopt);
  const Bytes memory{std::max(gibibytes(1).count, 16 * host.cache.count)};
  cpu::start_team(host.cpus);
  const auto best_median = [&](const std::vector<cpu::LimitLoop>& loops, Bytes size, int passes) {
    double best = 0;
    for (const auto& rates : cpu::time_loops(loops, host.cores, size, passes))
      best = std::max(best, median_of(rates));
    return best;
  };
  if (std::ranges::count(arithmetic, limit) > 0)
    return best_median(cpu::limit_loops(limit), {}, 35);
  if (std::ranges::count(memory_limits, limit) > 0)
    return best_median(cpu::limit_loops(limit), memory, 3);
  if (limit == "random") return best_median({read_at_random}, {memory.count / 4}, 5);
  if (limit == "bins") return best_median({count_in_bins}, {}, 35);
  if (limit == "gather") return best_median(cpu::limit_loops(limit), mebibytes(2 * host.cores), 35);
  throw std::invalid_argument(
      "name one of fp32, fp64, bf16, copy, update, write, gather, random, bins");
}

}  // namespace
}  // namespace hotsoak

int main(int argc, char** argv) try {
  fmt::print("{}\n", hotsoak::measure(argc == 2 ? argv[1] : ""));
} catch (const std::exception& error) {
  static_cast<void>(std::fputs(error.what(), stderr));
  return 2;
}
