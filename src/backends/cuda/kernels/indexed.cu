// Kernels that follow an array of indices.

#include "backends/cuda/kernels/elements.cuh"

namespace hotsoak::cuda {

template <class Element>
struct ScatterArguments {
  Element* data;
  const Element* source;
  const std::uint64_t* indices;
  std::size_t count;
  RealFor<Element> factor;
};

/// Each access to `data` is to a place of its own, so none can be wider than an element.
template <class Element, unsigned Lanes>
HOTSOAK_KERNEL scatter_kernel(ScatterArguments<Element> given) {
  struct alignas(Lanes * sizeof(Element)) Item {
    Element lanes[Lanes];
  };
  struct Loaded {
    Item* place;
    Item target, source;
  };
  sweep(
      given.count,
      [&](std::size_t i) {
        Item* place = reinterpret_cast<Item*>(given.data) + given.indices[i];
        return Loaded{place, *place, reinterpret_cast<const Item*>(given.source)[i]};
      },
      [&](std::size_t /*i*/, Loaded loaded) {
#pragma unroll
        for (unsigned lane = 0; lane < Lanes; ++lane) {
          Element& target = loaded.target.lanes[lane];
          target = static_cast<Element>(widen(target) +
                                        (given.factor * widen(loaded.source.lanes[lane])));
        }
        *loaded.place = loaded.target;
      });
}

template <class Element>
struct HistogramArguments {
  Element* bins;
  const std::uint32_t* indices;
  std::size_t updates, bin_count;
};

template <class Element, class Count>
__device__ __forceinline__ void for_each_index(const HistogramArguments<Element>& given,
                                               Count count) {
  sweep(
      given.updates / 4,
      [&](std::size_t i) { return reinterpret_cast<const uint4*>(given.indices)[i]; },
      [&](std::size_t /*i*/, uint4 four) {
        count(four.x);
        count(four.y);
        count(four.z);
        count(four.w);
      });
  for_tail<std::uint32_t>(given.updates, [&](std::size_t i) { count(given.indices[i]); });
}

template <class Element>
HOTSOAK_KERNEL contended_kernel(HistogramArguments<Element> given) {
  for_each_index(
      given, [&](std::uint32_t bin) { atomicAdd(given.bins + bin, static_cast<Element>(1.0F)); });
}

/// Private to a block, in shared memory. More bins than fit there take several passes.
template <class Element>
HOTSOAK_KERNEL private_bins_kernel(HistogramArguments<Element> given) {
  using Real = RealFor<Element>;
  constexpr unsigned window = 4096;
  __shared__ Real own[window];
  for (std::size_t first = 0; first < given.bin_count; first += window) {
    // Each thread zeroes the bins that it has just read, so no barrier is needed in between.
    for (unsigned i = threadIdx.x; i < window; i += block_threads) own[i] = 0;
    __syncthreads();
    for_each_index(given, [&](std::uint32_t bin) {
      if (bin - first < window) atomicAdd(own + (bin - first), Real{1});
    });
    __syncthreads();
    for (unsigned i = threadIdx.x; i < window; i += block_threads) {
      if (own[i] != 0) atomicAdd(given.bins + first + i, static_cast<Element>(own[i]));
    }
  }
}

cudaError_t enqueue(Queue queue, const problem::Scatter& scatter) {
  return with_element(scatter.data.type, [&](auto element) {
    using Element = decltype(element);
    const ScatterArguments<Element> arguments{
        scatter.data.as<Element>(), scatter.source.as<Element>(),
        scatter.indices.as<std::uint64_t>(), scatter.indices.count,
        static_cast<RealFor<Element>>(scatter.factor)};
    const std::size_t blocks = blocks_for(arguments.count, loads_in_flight);
    return scatter.lanes == 1 ? launch<scatter_kernel<Element, 1>>(queue, blocks, arguments)
                              : launch<scatter_kernel<Element, 2>>(queue, blocks, arguments);
  });
}

cudaError_t enqueue(Queue queue, const problem::Histogram& histogram) {
  return with_element(histogram.bins.type, [&](auto element) {
    using Element = decltype(element);
    const HistogramArguments<Element> arguments{histogram.bins.as<Element>(),
                                                histogram.indices.as<std::uint32_t>(),
                                                histogram.indices.count, histogram.bins.count};
    const std::size_t blocks = sweep_blocks<std::uint32_t>(arguments.updates);
    if (histogram.contended) return launch<contended_kernel<Element>>(queue, blocks, arguments);
    // Every block ends by adding all its bins to the shared ones, so there are only as many as fit.
    return launch<private_bins_kernel<Element>>(
        queue, std::min(blocks, std::size_t{4} * queue.multiprocessors), arguments);
  });
}

}  // namespace hotsoak::cuda
