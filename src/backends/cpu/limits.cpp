#include "backends/cpu/limits.hpp"

#include <algorithm>

#include "backends/cpu/team.hpp"
#include "platform/pages.hpp"

// Unlike the kernels, this needs the target that has bf16 dot products.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_SPR | HWY_AVX10_2)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/limits.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, which sets the instruction set for each pass.
#include <hwy/nanobenchmark.h>

#include "backends/cpu/tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hotsoak::cpu::HWY_NAMESPACE {
namespace {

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

/// Takes rows of eight vectors from 16 KiB, in an order that the compiler cannot foresee.
HWY_FLATTEN double multiply_loaded(const float* array) {
  constexpr std::size_t entries = 1'000'000;
  const hn::ScalableTag<float> tag;
  const std::size_t width = 8 * hn::Lanes(tag);
  const std::size_t step = 5 * width * static_cast<std::size_t>(hwy::Unpredictable1());
  with_zeros<float, 8>([&](auto... sum) HWY_ATTR {
    for (std::size_t entry = 0; entry < entries; ++entry) {
      const float* row = array + (entry * step % 4096);
      const auto value = hn::Set(tag, array[entry % 1024]);
      std::size_t at = 0;
      ((sum = hn::MulAdd(value, hn::Load(tag, row + (at++ * hn::Lanes(tag))), sum)), ...);
    }
    hwy::PreventElision((hn::ReduceSum(tag, sum) + ...));
  });
  return 2.0 * entries * static_cast<double>(width);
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

double limit_pass(std::string_view limit, AccessMode access, std::span<float> array) {
  if (limit == "fp32") return multiply_add<float>();
  if (limit == "fp64") return multiply_add<double>();
  if (limit == "bf16") return dot_bf16();
  if (limit == "gather") return multiply_loaded(array.data());
  const auto bytes = static_cast<double>(array.size_bytes());
  float* data = array.data();
  const auto same = [=](auto tag, std::size_t i) HWY_ATTR { return load(tag, data + i); };
  if (limit == "copy") {
    // Off a page boundary, or each store would seem to the core to alias the next load.
    const std::size_t half = (array.size() / 2) - 1152;
    write_each({.thread = 0, .first = 0, .last = half}, data + array.size() - half, access, same,
               data);
    return 2.0 * sizeof(float) * static_cast<double>(half);
  }
  if (limit == "update") {
    write_each({.thread = 0, .first = 0, .last = array.size()}, data, access,
               [=](auto tag, std::size_t i) HWY_ATTR { return hn::Neg(same(tag, i)); });
    return 2 * bytes;
  }
  write_each({.thread = 0, .first = 0, .last = array.size()}, data, access,
             [](auto tag, std::size_t /*i*/) HWY_ATTR { return hn::Set(tag, 1); });
  return bytes;
}

}  // namespace
}  // namespace hotsoak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hotsoak::cpu {

HWY_EXPORT(limit_pass);

std::vector<LimitLoop> limit_loops(std::string_view name) {
  const bool uses_memory = name == "copy" || name == "update" || name == "write";
  std::vector<LimitLoop> loops;
  for (const AccessMode access :
       uses_memory ? access_modes(name == "update") : std::vector<AccessMode>(1)) {
    loops.emplace_back([limit = std::string(name), access](std::span<float> array) {
      return HWY_DYNAMIC_DISPATCH(limit_pass)(limit, access, array);
    });
  }
  return loops;
}

std::vector<std::vector<double>> time_loops(std::span<const LimitLoop> loops, std::size_t threads,
                                            Bytes memory, int passes) {
  constexpr std::size_t granule = mebibytes(2).count;
  const std::size_t each = (memory.count / threads + granule - 1) / granule * granule;
  const Pages pages({each * threads});
  std::vector<double> work(threads);
  const auto pass = [&](const LimitLoop& loop) {
    const Stopwatch stopwatch;
    share_out(threads, 1, [&](Share share) {
      work[share.thread] =
          loop({reinterpret_cast<float*>(pages.bytes().data() + (share.thread * each)),
                each / sizeof(float)});
    });
    return work.front() * static_cast<double>(threads) / 1e9 / stopwatch.elapsed().count();
  };
  pass([](std::span<float> array) {
    std::ranges::fill(array, 1.0F);
    return 0.0;
  });
  std::vector<std::vector<double>> rates(loops.size());
  for (int round = 0; round < passes; ++round) {
    for (std::size_t i = 0; i < loops.size(); ++i) rates[i].push_back(pass(loops[i]));
  }
  return rates;
}

}  // namespace hotsoak::cpu
#endif
