// Measures one limit of this CPU with a loop that does nothing else, on the cores that hotsoak
// uses:
//   hotsoak-limits fp32|fp64|bf16|copy|update|read|random
// It prints the median of nine passes: GFLOP/s, GB/s, or for `random` millions of reads a second.

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "backends/cpu/team.hpp"
#include "core/statistics.hpp"
#include "system/host.hpp"
#include "system/pages.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench/limits.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which sets the instruction set for each pass.
#include <hwy/cache_control.h>
#include <hwy/highway.h>
#include <hwy/nanobenchmark.h>

HWY_BEFORE_NAMESPACE();
namespace hotsoak::limits::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Twelve independent chains cover the latency of any multiply-add unit. Returns the steps taken.
template <class Tag, class Step>
double run_chains(Tag tag, Step step) {
  constexpr int rounds = 4'000'000;
  const auto chains = [&](auto... sum) HWY_ATTR {
    for (int round = 0; round < rounds; ++round) ((sum = step(sum)), ...);
    hwy::PreventElision((hn::ReduceSum(tag, sum) + ...));
    return static_cast<double>(sizeof...(sum)) * rounds;
  };
  const auto at = [&](int start)
                      HWY_ATTR { return hn::Set(tag, static_cast<hn::TFromD<Tag>>(start)); };
  return chains(at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7), at(8), at(9), at(10),
                at(11));
}

template <class Real>
double multiply_add() {
  const hn::ScalableTag<Real> tag;
  const auto half = hn::Set(tag, static_cast<Real>(hwy::Unpredictable1()) / 2);
  const double steps =
      run_chains(tag, [&](auto sum) HWY_ATTR { return hn::MulAdd(sum, half, half); });
  return 2 * steps * static_cast<double>(hn::Lanes(tag));
}

double dot_bf16() {
  const hn::ScalableTag<float> tag;
  const hn::Repartition<hwy::bfloat16_t, decltype(tag)> halves;
  const auto ones = hn::Set(halves, hwy::BF16FromF32(static_cast<float>(hwy::Unpredictable1())));
  const double steps = run_chains(tag, [&](auto sum) HWY_ATTR {
    auto other = hn::Zero(tag);
    sum = hn::ReorderWidenMulAccumulate(tag, ones, ones, sum, other);
    return hn::RearrangeToOddPlusEven(sum, other);
  });
  return 2 * steps * static_cast<double>(hn::Lanes(halves));
}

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

/// One thread's pass. Returns its work in units of 1e-9 of the printed figure.
double pass(std::string_view limit, std::span<float> array) {
  if (limit == "fp32") return multiply_add<float>();
  if (limit == "fp64") return multiply_add<double>();
  if (limit == "bf16") return dot_bf16();
  if (limit == "random") return read_at_random(array.first(array.size() / 4));

  const hn::ScalableTag<float> tag;
  const std::size_t lanes = hn::Lanes(tag);
  const auto bytes = static_cast<double>(array.size_bytes());
  float* data = array.data();
  if (limit == "copy") {
    // Off a page boundary, or each store would seem to the core to alias the next load.
    const std::size_t half = (array.size() / 2) - 256;
    for (std::size_t i = 0; i < half; i += lanes)
      hn::Stream(hn::Load(tag, data + i), tag, data + half + i);
    hwy::FlushStream();
    return bytes;
  }
  if (limit == "update") {
    for (std::size_t i = 0; i < array.size(); i += lanes) {
      hn::Store(hn::Add(hn::Load(tag, data + i), hn::Set(tag, 1)), tag, data + i);
    }
    return 2 * bytes;
  }
  if (limit != "read") return 0;
  auto any = hn::Zero(tag);
  for (std::size_t i = 0; i < array.size(); i += lanes) any = hn::Or(any, hn::Load(tag, data + i));
  hwy::PreventElision(hn::ReduceSum(tag, any));
  return bytes;
}

}  // namespace
}  // namespace hotsoak::limits::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hotsoak::limits {
namespace {

HWY_EXPORT(pass);

double measure(std::string_view limit) {
  const DeviceInfo host = describe_cpu(Topology(), SystemFiles(), std::nullopt);
  cpu::start_team(host.cpus);
  const std::size_t each =
      (std::max(gibibytes(1).count, 16 * host.cache.count) / host.cores) >> 21U << 21U;
  const Pages pages({each * host.cores});
  std::vector<double> work(host.cores);
  std::vector<double> rates;
  for (int round = 0; round <= 9; ++round) {
    const Stopwatch stopwatch;
    cpu::share_out(host.cores, 1, [&](cpu::Share share) {
      const std::span array(reinterpret_cast<float*>(&pages.bytes()[share.thread * each]),
                            each / sizeof(float));
      if (round == 0) std::ranges::fill(array, 1.0F);
      work[share.thread] = HWY_DYNAMIC_DISPATCH(pass)(limit, array);
    });
    if (round > 0)
      rates.push_back(work.front() * static_cast<double>(host.cores) / 1e9 /
                      stopwatch.elapsed().count());
  }
  return median_of(rates);
}

}  // namespace
}  // namespace hotsoak::limits

int main(int argc, char** argv) try {
  const double limit = argc == 2 ? hotsoak::limits::measure(argv[1]) : 0;
  if (limit == 0)
    throw std::invalid_argument("name one of fp32, fp64, bf16, copy, update, read, random");
  fmt::print("{}\n", limit);
} catch (const std::exception& error) {
  static_cast<void>(std::fputs(error.what(), stderr));
  return 2;
}
#endif
