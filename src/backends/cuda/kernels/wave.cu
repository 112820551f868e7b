#include "backends/cuda/kernels/elements.cuh"
#include "device/wave_site.hpp"

namespace hotsoak::cuda {

/// A thread steps two packs of sites, which start at an even one.
inline constexpr unsigned wave_packs = 2;

template <class Element>
inline constexpr unsigned thread_sites = wave_packs * pack_lanes<Element> / 2;

template <class Element>
struct WaveArguments {
  Element* out;
  const Element* in;
  WaveRing<RealFor<Element>> ring;
};

template <class Element>
HOTSOAK_KERNEL wave_kernel(WaveArguments<Element> given) {
  using Packed = Pack<Element>;
  using Point = Site<RealFor<Element>>;
  constexpr unsigned width = thread_sites<Element>;
  constexpr unsigned per_pack = width / wave_packs;
  const auto& ring = given.ring;
  const auto load_site = [&](std::size_t j) {
    return Point{widen(given.in[2 * j]), widen(given.in[(2 * j) + 1])};
  };

  for (std::size_t item = thread_index(); item * width < ring.sites; item += thread_count()) {
    const std::size_t first = item * width;
    if (first == 0 || first + width + 2 > ring.sites) {
      for (std::size_t j = first; j < first + width && j < ring.sites; ++j) {
        const Point site = ring.stepped(j, load_site);
        given.out[2 * j] = static_cast<Element>(site.re);
        given.out[(2 * j) + 1] = static_cast<Element>(site.im);
      }
      continue;
    }

    // With one neighbour at each end, so that sites[i] is site first + i - 1.
    Point sites[width + 2];
    sites[0] = load_site(first - 1);
    sites[width + 1] = load_site(first + width);
#pragma unroll
    for (unsigned pack = 0; pack < wave_packs; ++pack) {
      const Packed loaded = Packed::load(given.in, (item * wave_packs) + pack);
#pragma unroll
      for (unsigned i = 0; i < per_pack; ++i)
        sites[1 + (pack * per_pack) + i] = {loaded[2 * i], loaded[(2 * i) + 1]};
    }

    Point odd_done[width];
#pragma unroll
    for (unsigned i = 0; i < width; ++i)
      odd_done[i] = ring.rotate(sites[i + 1], sites[(i + 1) ^ 1U]);
#pragma unroll
    for (unsigned i = 0; i < width; ++i)
      sites[i] = ring.phase(ring.rotate(odd_done[i], odd_done[i ^ 1U]), first + i);

#pragma unroll
    for (unsigned pack = 0; pack < wave_packs; ++pack) {
      Packed::store(given.out, (item * wave_packs) + pack, [&](unsigned lane) {
        const Point site = sites[(pack * per_pack) + (lane / 2)];
        return lane % 2 == 0 ? site.re : site.im;
      });
    }
  }
}

cudaError_t enqueue(Queue queue, const problem::WaveStep& step) {
  return with_element(step.out.type, [&](auto element) {
    using Element = decltype(element);
    const WaveArguments<Element> arguments{step.out.as<Element>(), step.in.as<Element>(),
                                           WaveRing<RealFor<Element>>(step)};
    return launch<wave_kernel<Element>>(
        queue, blocks_for(arguments.ring.sites, thread_sites<Element>), arguments);
  });
}

}  // namespace hotsoak::cuda
