// Kernels that stream through arrays in order.

#include "backends/gpu/kernels/elements.cuh"

namespace hotsoak::gpu {

template <class Element>
struct StreamArguments {
  Element* out;
  const Element* first;
  const Element* second;
  std::size_t count;
  RealFor<Element> factor, addend;
};

template <class Element>
HOTSOAK_KERNEL update_kernel(StreamArguments<Element> given) {
  using Packed = Pack<Element>;
  const auto updated = [&](RealFor<Element> value) {
    return (given.factor * value) + given.addend;
  };
  grid_stride_loop(
      given.count / pack_lanes<Element>, [&](std::size_t i) { return Packed::load(given.out, i); },
      [&](std::size_t i, Packed pack) {
        Packed::store(given.out, i, [&](unsigned lane) { return updated(pack[lane]); });
      });
  for_tail<Element>(given.count, [&](std::size_t i) {
    given.out[i] = static_cast<Element>(updated(widen(given.out[i])));
  });
}

template <class Element>
HOTSOAK_KERNEL triad_kernel(StreamArguments<Element> given) {
  using Packed = Pack<Element>;
  struct Operands {
    Packed first, second;
  };
  // Two arrays already give each thread two loads in flight. With more, an H100 is 1.5% slower.
  grid_stride_loop<1>(
      given.count / pack_lanes<Element>,
      [&](std::size_t i) {
        return Operands{Packed::load(given.first, i), Packed::load(given.second, i)};
      },
      [&](std::size_t i, Operands in) {
        Packed::store(given.out, i, [&](unsigned lane) {
          return in.first[lane] + (given.factor * in.second[lane]);
        });
      });
  for_tail<Element>(given.count, [&](std::size_t i) {
    given.out[i] =
        static_cast<Element>(widen(given.first[i]) + (given.factor * widen(given.second[i])));
  });
}

HOTSOAK_KERNEL copy_kernel(StreamArguments<unsigned char> given) {
  grid_stride_loop(
      given.count / sizeof(WideWord),
      [&](std::size_t i) { return reinterpret_cast<const WideWord*>(given.first)[i]; },
      [&](std::size_t i, WideWord word) { reinterpret_cast<WideWord*>(given.out)[i] = word; });
  for_tail<unsigned char>(given.count, [&](std::size_t i) { given.out[i] = given.first[i]; });
}

template <class Element>
struct BiasArguments {
  Element* out;
  const Element* bias;
  std::size_t packs, bias_packs;
};

template <class Element, unsigned Lanes>
HOTSOAK_KERNEL bias_kernel(BiasArguments<Element> given) {
  using Packed = Pack<Element, Lanes>;
  grid_stride_loop(
      given.packs, [&](std::size_t i) { return Packed::load(given.out, i); },
      [&](std::size_t i, Packed pack) {
        const Packed bias = Packed::load(given.bias, i % given.bias_packs);
        Packed::store(given.out, i, [&](unsigned lane) { return pack[lane] + bias[lane]; });
      });
}

namespace {

template <class Element>
StreamArguments<Element> stream_arguments(View out, View first, View second, double factor,
                                          double addend) {
  return {out.as<Element>(),
          first.as<Element>(),
          second.as<Element>(),
          out.bytes() / sizeof(Element),
          static_cast<RealFor<Element>>(factor),
          static_cast<RealFor<Element>>(addend)};
}

template <class Element, unsigned Lanes>
Status add_bias(Queue queue, const AddBias& add) {
  const BiasArguments<Element> arguments{add.out.as<Element>(), add.bias.as<Element>(),
                                         add.out.count / Lanes, add.bias.count / Lanes};
  return launch<bias_kernel<Element, Lanes>>(queue, blocks_for(arguments.packs, loads_in_flight),
                                             arguments);
}

}  // namespace

Status enqueue(Queue queue, const problem::Update& update) {
  return with_element(update.data.type, [&](auto element) {
    using Element = decltype(element);
    return launch<update_kernel<Element>>(
        queue, grid_stride_blocks<Element>(update.data.count),
        stream_arguments<Element>(update.data, {}, {}, update.factor, update.addend));
  });
}

Status enqueue(Queue queue, const problem::Triad& triad) {
  return with_element(triad.out.type, [&](auto element) {
    using Element = decltype(element);
    return launch<triad_kernel<Element>>(
        queue, blocks_for(triad.out.count / pack_lanes<Element>),
        stream_arguments<Element>(triad.out, triad.first, triad.second, triad.factor, 0));
  });
}

Status enqueue(Queue queue, const problem::Copy& copy) {
  return launch<copy_kernel>(queue, grid_stride_blocks<unsigned char>(copy.out.bytes()),
                             stream_arguments<unsigned char>(copy.out, copy.in, {}, 0, 0));
}

Status enqueue(Queue queue, const AddBias& add) {
  return with_element(add.out.type, [&](auto element) {
    using Element = decltype(element);
    constexpr unsigned lanes = pack_lanes<Element>;
    return add.bias.count % lanes == 0 ? add_bias<Element, lanes>(queue, add)
                                       : add_bias<Element, 1>(queue, add);
  });
}

}  // namespace hotsoak::gpu
