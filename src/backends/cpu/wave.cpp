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
HWY_FLATTEN void step_share(const problem::WaveStep& step, Share share, AccessMode access) {
  using Real = RealFor<Element>;
  const FullTag<Element> tag;
  std::size_t j = share.first;
  if constexpr (HWY_MAX_LANES_D(FullTag<Element>) >= 4) {
    const WaveRing<Real> ring(step);
    const std::size_t width = hn::Lanes(tag);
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
    // The phases of two vectors' sites are worked out together, in even and in odd lanes.
    const auto site_in_two = hn::OddEven(
        hn::Add(site_in_vector, hn::Set(tag, static_cast<Real>(width) / 2)), site_in_vector);
    const auto curvature = hn::Set(tag, ring.half_curvature);
    const Real centre = ring.centre;
    const auto step_vector = [&](std::size_t first, auto on_own, auto on_swapped) HWY_ATTR {
      const Element* at = in + first;
      if (access.prefetches) fetch_ahead(at);
      if (access.prefetches && !access.past_cache) fetch_ahead(out + first);
      const auto partner = hn::IfThenElse(even_site, load(tag, at - 2), load(tag, at + 2));
      const auto odd_done =
          hn::MulAdd(sin, hn::Reverse2(tag, partner), hn::Mul(cos, load(tag, at)));
      const auto even_done = hn::MulAdd(sin, hn::Reverse4(tag, odd_done), hn::Mul(cos, odd_done));
      store(tag, hn::MulAdd(on_swapped, hn::Reverse2(tag, even_done), hn::Mul(on_own, even_done)),
            out + first, access.past_cache);
    };
    while (width >= 4 && j + width <= share.last) {
      const std::size_t end = std::min(share.last, next_edge(ring, j));
      if (j + width > end) {
        step_sites<Element>(step, j, j + width);
        j += width;
        continue;
      }
      const auto wall = hn::Set(tag, ring.half_wall_at(j));
      const auto work_out_phases = [&](std::size_t first, auto& re, auto& minus_im) HWY_ATTR {
        const Real from_centre = static_cast<Real>(static_cast<std::int64_t>(first)) - centre;
        const auto offset = hn::Add(hn::Set(tag, from_centre), site_in_two);
        const auto half = hn::MulAdd(hn::Mul(curvature, offset), offset, wall);
        const auto scale = hn::Div(hn::Set(tag, 2), hn::MulAdd(half, half, one));
        re = hn::Sub(scale, one);
        minus_im = hn::Mul(half, scale);
      };
      // A round ahead, or the rest would wait for the division.
      auto next_re = one;
      auto next_minus_im = one;
      for (work_out_phases(j, next_re, next_minus_im); j + width <= end; j += width) {
        const auto re = next_re;
        const auto minus_im = next_minus_im;
        work_out_phases(j + width, next_re, next_minus_im);
        step_vector(2 * j, hn::DupEven(re), hn::OddEven(hn::Neg(hn::DupEven(minus_im)), minus_im));
        step_vector((2 * j) + width, hn::DupOdd(re),
                    hn::OddEven(hn::Neg(minus_im), hn::DupOdd(minus_im)));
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
