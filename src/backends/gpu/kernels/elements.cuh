#pragma once

#include <cstring>
#include <type_traits>

#include "backends/gpu/kernels/launch.cuh"
#include "vendor/instructions.cuh"

namespace hotsoak::gpu {

/// The type in which our kernels compute on an `Element`.
template <class Element>
using RealFor = std::conditional_t<std::is_same_v<Element, double>, double, float>;

template <class Element>
__device__ __forceinline__ RealFor<Element> widen(Element element) {
  return static_cast<RealFor<Element>>(element);
}

/// Returns `use(Element{})` for the C++ type of a real `type`.
template <class Use>
Status with_element(DType type, Use use) {
  switch (type) {
    case DType::fp64: return use(double{});
    case DType::tf32:
    case DType::fp32: return use(float{});
    case DType::fp16: return use(Half{});
    case DType::bf16: return use(Bfloat16{});
    default: return GPU(ErrorNotSupported);
  }
}

/// Elements in the widest access that a thread can make.
template <class Element>
inline constexpr unsigned pack_lanes = sizeof(WideWord) / sizeof(Element);

/// Consecutive elements in registers, moved as one 16-byte word if that is their size.
template <class Element, unsigned Lanes = pack_lanes<Element>>
struct Pack {
  using Word = std::conditional_t<Lanes == pack_lanes<Element>, WideWord, Element>;
  static_assert(sizeof(Word) == Lanes * sizeof(Element));

  Element lanes[Lanes];

  /// `index` counts packs.
  __device__ __forceinline__ static Pack load(const Element* array, std::size_t index) {
    const Word word = reinterpret_cast<const Word*>(array)[index];
    Pack pack;
    std::memcpy(static_cast<void*>(&pack), &word, sizeof word);
    return pack;
  }

  /// Stores value(lane) in each lane. `Streaming` asks the cache to keep other data instead.
  template <bool Streaming = false, class Value>
  __device__ __forceinline__ static void store(Element* array, std::size_t index, Value value) {
    Pack pack;
    if constexpr (std::is_same_v<Element, Fp8>) {
#pragma unroll
      for (unsigned lane = 0; lane < Lanes; lane += 4) {
        const std::uint32_t codes =
            fp8_codes(value(lane), value(lane + 1), value(lane + 2), value(lane + 3));
        std::memcpy(static_cast<void*>(&pack.lanes[lane]), &codes, sizeof codes);
      }
    } else {
#pragma unroll
      for (unsigned lane = 0; lane < Lanes; ++lane)
        pack.lanes[lane] = static_cast<Element>(value(lane));
    }
    Word word;
    std::memcpy(static_cast<void*>(&word), &pack, sizeof word);
    if constexpr (Streaming && Lanes == pack_lanes<Element>) {
      store_streaming(reinterpret_cast<Word*>(array) + index, word);
    } else {
      reinterpret_cast<Word*>(array)[index] = word;
    }
  }

  __device__ __forceinline__ RealFor<Element> operator[](unsigned lane) const {
    return widen(lanes[lane]);
  }
};

/// Calls `use(i)` for the few elements of `count` that follow the last whole pack.
template <class Element, class Use>
__device__ __forceinline__ void for_tail(std::size_t count, Use use) {
  const std::size_t i = (count / pack_lanes<Element> * pack_lanes<Element>)+thread_index();
  if (i < count) use(i);
}

template <class Element>
constexpr std::size_t grid_stride_blocks(std::size_t count) {
  return blocks_for(count / pack_lanes<Element>, loads_in_flight);
}

}  // namespace hotsoak::gpu
