#include "backends/cpu/limits.hpp"

#include <algorithm>

#include "backends/cpu/team.hpp"
#include "system/pages.hpp"

// Unlike the kernels, this needs the target that has bf16 dot products.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_SPR | HWY_AVX10_2)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/limits.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which sets the instruction set for each pass.
#include <hwy/cache_control.h>
#include <hwy/highway.h>
#include <hwy/nanobenchmark.h>

HWY_BEFORE_NAMESPACE();
namespace hotsoak::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Twelve independent chains cover the latency of any multiply-add unit. Returns the steps taken.
template <class Tag, class Step>
double run_chains(Tag tag, Step step) {
  constexpr int rounds = 1'000'000;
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

double limit_pass(std::string_view limit, std::span<float> array) {
  if (limit == "fp32") return multiply_add<float>();
  if (limit == "fp64") return multiply_add<double>();
  if (limit == "bf16") return dot_bf16();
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
  auto any = hn::Zero(tag);
  for (std::size_t i = 0; i < array.size(); i += lanes) any = hn::Or(any, hn::Load(tag, data + i));
  hwy::PreventElision(hn::ReduceSum(tag, any));
  return bytes;
}

}  // namespace
}  // namespace hotsoak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hotsoak::cpu {

HWY_EXPORT(limit_pass);

LimitLoop limit_loop(std::string_view name) {
  return [limit = std::string(name)](std::span<float> array) {
    return HWY_DYNAMIC_DISPATCH(limit_pass)(limit, array);
  };
}

std::vector<double> time_loop(const LimitLoop& loop, std::size_t threads, Bytes memory,
                              int passes) {
  constexpr std::size_t granule = mebibytes(2).count;
  const std::size_t each = (memory.count / threads + granule - 1) / granule * granule;
  const Pages pages({each * threads});
  std::vector<double> work(threads);
  std::vector<double> rates;
  for (int pass = 0; pass <= passes; ++pass) {
    const Stopwatch stopwatch;
    share_out(threads, 1, [&](Share share) {
      const std::span array(reinterpret_cast<float*>(pages.bytes().data() + (share.thread * each)),
                            each / sizeof(float));
      if (pass == 0) std::ranges::fill(array, 1.0F);
      work[share.thread] = loop(array);
    });
    if (pass > 0)
      rates.push_back(work.front() * static_cast<double>(threads) / 1e9 /
                      stopwatch.elapsed().count());
  }
  return rates;
}

}  // namespace hotsoak::cpu
#endif
