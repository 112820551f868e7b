
#include "backends/gpu/kernels/elements.cuh"

namespace hotsoak::gpu {

template <class Element, class Source>
struct FillArguments {
  Element* out;
  std::size_t count;
  Source source;
};

template <Shape Kind, class Element, class Real = RealFor<Element>>
__device__ __forceinline__ Real value_at(const Pattern& pattern, Position at) {
  const Real value = pattern_value<Kind, Real>(specialised<Kind, Element>(pattern), at);
  // The sum turns -0 into 0. To the matrix units of some GPUs, its bits are NaN.
  return Kind == Shape::integers && std::is_same_v<Element, Fp8> ? value + 0 : value;
}

template <Shape Kind, class Element>
HOTSOAK_KERNEL fill_kernel(FillArguments<Element, Pattern> given) {
  grid_stride_loop(
      given.count / pack_lanes<Element>,
      // A pack never crosses a multiple of 2^32.
      [](std::size_t i) { return position_of(i * pack_lanes<Element>); },
      [&](std::size_t i, Position start) {
        Pack<Element>::store(given.out, i, [&](unsigned lane) {
          return value_at<Kind, Element>(given.source, {start.high, start.low + lane});
        });
      });
  for_tail<Element>(given.count, [&](std::size_t i) {
    given.out[i] = static_cast<Element>(value_at<Kind, Element>(given.source, position_of(i)));
  });
}

HOTSOAK_KERNEL permutation_kernel(FillArguments<std::uint64_t, Permutation> given) {
  for (std::size_t i = thread_index(); i < given.count; i += thread_count())
    given.out[i] = given.source.forward(i);
}

HOTSOAK_KERNEL bins_kernel(FillArguments<std::uint32_t, BinPattern> given) {
  for (std::size_t i = thread_index(); i < given.count; i += thread_count()) {
    given.out[i] = static_cast<std::uint32_t>(given.source.bin(i));
  }
}

namespace {

template <Shape Kind, class Element>
Status fill_shape(Queue queue, const problem::Fill& fill) {
  return launch<fill_kernel<Kind, Element>>(
      queue, grid_stride_blocks<Element>(fill.out.count),
      FillArguments<Element, Pattern>{fill.out.as<Element>(), fill.out.count, fill.pattern});
}

}  // namespace

Status enqueue(Queue queue, const problem::Fill& fill) {
  const auto fill_with = [&](auto element) {
    using Element = decltype(element);
    if (fill.pattern.shape == Shape::uniform)
      return fill_shape<Shape::uniform, Element>(queue, fill);
    if constexpr (sizeof(Element) < sizeof(float)) {
      if (fill.pattern.shape == Shape::packed)
        return fill_shape<Shape::packed, Element>(queue, fill);
    }
    if (fill.pattern.shape == Shape::banded) return fill_shape<Shape::banded, Element>(queue, fill);
    return fill_shape<Shape::integers, Element>(queue, fill);
  };
  return fill.out.type == DType::fp8 ? fill_with(Fp8{}) : with_element(fill.out.type, fill_with);
}

Status enqueue(Queue queue, const problem::FillPermutation& fill) {
  return launch<permutation_kernel>(
      queue, blocks_for(fill.out.count),
      FillArguments<std::uint64_t, Permutation>{fill.out.as<std::uint64_t>(), fill.out.count,
                                                Permutation(fill.out.count, fill.seed)});
}

Status enqueue(Queue queue, const problem::FillBins& fill) {
  return launch<bins_kernel>(queue, blocks_for(fill.out.count),
                             FillArguments<std::uint32_t, BinPattern>{
                                 fill.out.as<std::uint32_t>(), fill.out.count, fill.pattern});
}

}  // namespace hotsoak::gpu
