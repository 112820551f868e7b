#include <algorithm>

#include "device/wave_site.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/wave.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hotsoak::cpu::HWY_NAMESPACE {
namespace {

template <class Element>
void step_sites(const problem::WaveStep& step, std::size_t first, std::size_t last) {
  using Real = RealFor<Element>;
  const WaveRing<Real> ring(step);
  const auto* in = step.in.as<Element>();
  auto* out = step.out.as<Element>();
  const auto load_site = [in](std::size_t j) {
    return Site<Real>{widen(in[2 * j]), widen(in[(2 * j) + 1])};
  };
  for (std::size_t j = first; j < last; ++j) {
    const Site<Real> site = ring.stepped(j, load_site);
    out[2 * j] = narrow<Element>(site.re);
    out[(2 * j) + 1] = narrow<Element>(site.im);
  }
}

/// Where the vector loop from site `j` must stop: at the ring's end, or where the potential jumps.
template <class Real>
std::size_t next_edge(const WaveRing<Real>& ring, std::size_t j) {
  std::size_t end = j == 0 ? 0 : ring.sites - 2;
  for (const std::size_t edge : {ring.well_first, ring.well_end}) {
    if (edge > j) end = std::min(end, edge);
  }
  return end;
}

/// All four stages in one pass. Lanes go re, im, re, im; a vector starts at an even site.
template <class Element>
void step_share(const problem::WaveStep& step, Share share, AccessMode access) {
  using Real = RealFor<Element>;
  const FullTag<Element> tag;
  std::size_t j = share.first;
  if constexpr (HWY_MAX_LANES_D(FullTag<Element>) >= 4) {
    const WaveRing<Real> ring(step);
    const std::size_t width = hn::Lanes(tag) / 2;
    const auto one = hn::Set(tag, 1);
    const auto site_in_vector = hn::Floor(hn::Mul(hn::Iota(tag, 0), hn::Set(tag, 0.5)));
    const auto pair_start = hn::Floor(hn::Mul(site_in_vector, hn::Set(tag, 0.5)));
    const auto even_site = hn::Eq(site_in_vector, hn::Add(pair_start, pair_start));
    // To multiply by i, swap each pair of lanes and multiply by this.
    const auto times_i = hn::OddEven(one, hn::Neg(one));
    const auto cos = hn::Set(tag, ring.cos);
    const auto sin = hn::Mul(hn::Set(tag, ring.sin), times_i);
    const auto* in = step.in.as<Element>();
    auto* out = step.out.as<Element>();
    const auto curvature = hn::Set(tag, ring.half_curvature);
    const Real centre = ring.centre;
    while (width >= 2 && j + width <= share.last) {
      const std::size_t end = std::min(share.last, next_edge(ring, j));
      if (j + width > end) {
        step_sites<Element>(step, j, j + width);
        j += width;
        continue;
      }
      const auto wall = hn::Set(tag, ring.half_wall_at(j));
      for (; j + width <= end; j += width) {
        const Element* at = in + (2 * j);
        if (access.prefetches) fetch_ahead(at);
        if (access.prefetches && !access.past_cache) fetch_ahead(out + (2 * j));
        const auto partner = hn::IfThenElse(even_site, load(tag, at - 2), load(tag, at + 2));
        const auto odd_done =
            hn::MulAdd(sin, hn::Reverse2(tag, partner), hn::Mul(cos, load(tag, at)));
        const auto even_done = hn::MulAdd(sin, hn::Reverse4(tag, odd_done), hn::Mul(cos, odd_done));

        const Real from_centre = static_cast<Real>(static_cast<std::int64_t>(j)) - centre;
        const auto offset = hn::Add(hn::Set(tag, from_centre), site_in_vector);
        const auto half = hn::MulAdd(hn::Mul(curvature, offset), offset, wall);
        const auto scale = hn::Div(hn::Set(tag, 2), hn::MulAdd(half, half, one));
        const auto turned =
            hn::NegMulAdd(hn::Mul(hn::Mul(half, times_i), scale), hn::Reverse2(tag, even_done),
                          hn::Mul(hn::Sub(scale, one), even_done));
        store(tag, turned, out + (2 * j), access.past_cache);
      }
    }
    hwy::FlushStream();
  }
  step_sites<Element>(step, j, share.last);
}

Kernel prepare_wave_step(CpuDevice& device, const problem::WaveStep& step) {
  return streaming_kernel(device, {.kernel = "wave", .out = step.out, .count = step.out.count / 2},
                          [=]<class Element>(Element, Share share, AccessMode access) {
                            step_share<Element>(step, share, access);
                          });
}

}  // namespace
}  // namespace hotsoak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hotsoak::cpu {
HOTSOAK_DISPATCH(prepare_wave_step, problem::WaveStep)
}  // namespace hotsoak::cpu
#endif
