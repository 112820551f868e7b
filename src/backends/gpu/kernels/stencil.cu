#include "backends/gpu/kernels/elements.cuh"

namespace hotsoak::gpu {

/// A thread goes down this many rows, so that it loads each of its packs once and uses it thrice.
/// The two rows that a strip shares with its neighbours come from the second-level cache.
inline constexpr unsigned strip_rows = 4;

template <class Element>
struct StencilArguments {
  Element* out;
  const Element* in;
  /// `rows` counts through all planes.
  std::size_t n, rows;
  RealFor<Element> rate;
};

/// The points on either side of a pack.
template <class Element>
struct Neighbours {
  Element before, after;
};

template <class Element, unsigned Lanes>
HOTSOAK_KERNEL stencil_kernel(StencilArguments<Element> given) {
  using Packed = Pack<Element, Lanes>;
  using Real = RealFor<Element>;
  const Element* __restrict__ in = given.in;
  Element* __restrict__ out = given.out;
  const std::size_t row_packs = given.n / Lanes;
  const std::size_t strips = (given.rows + strip_rows - 1) / strip_rows;
  // Only for rows inside a plane, where a row's ends have other rows' points beside them.
  const auto neighbours_of = [&](std::size_t at) {
    return Neighbours<Element>{in[(at * Lanes) - 1], in[(at + 1) * Lanes]};
  };
  for (std::size_t item = thread_index(); item < strips * row_packs; item += thread_count()) {
    const std::size_t top = item / row_packs * strip_rows;
    const std::size_t column = item % row_packs;
    const std::size_t start = (top * row_packs) + column;
    const auto step = [&](std::size_t at, Packed above, Packed centre, Packed below,
                          Neighbours<Element> neighbours) {
      Packed::template store<true>(out, at, [&](unsigned lane) {
        const Real left = lane == 0 ? widen(neighbours.before) : centre[(lane + Lanes - 1) % Lanes];
        const Real right = lane == Lanes - 1 ? widen(neighbours.after) : centre[(lane + 1) % Lanes];
        const Real around = (left + right) + (above[lane] + below[lane]);
        const bool border =
            (column == 0 && lane == 0) || (column == row_packs - 1 && lane == Lanes - 1);
        return border ? centre[lane] : centre[lane] + (given.rate * (around - (4 * centre[lane])));
      });
    };

    std::size_t row_in_plane = top % given.n;
    if (row_in_plane > 0 && row_in_plane + strip_rows < given.n) {
      // Every load comes before any use, so that the strip waits for the memory only once.
      Packed packs[strip_rows + 2];
      Neighbours<Element> neighbours[strip_rows];
#pragma unroll
      for (unsigned i = 0; i < strip_rows + 2; ++i)
        packs[i] = Packed::load(in, start - row_packs + (i * row_packs));
#pragma unroll
      for (unsigned i = 0; i < strip_rows; ++i)
        neighbours[i] = neighbours_of(start + (i * row_packs));
#pragma unroll
      for (unsigned i = 0; i < strip_rows; ++i)
        step(start + (i * row_packs), packs[i], packs[i + 1], packs[i + 2], neighbours[i]);
      continue;
    }

#pragma unroll 1
    for (unsigned i = 0; i < strip_rows && top + i < given.rows; ++i) {
      const std::size_t at = start + (i * row_packs);
      const Packed centre = Packed::load(in, at);
      if (row_in_plane == 0 || row_in_plane == given.n - 1) {
        Packed::store(out, at, [&](unsigned lane) { return centre[lane]; });
      } else {
        step(at, Packed::load(in, at - row_packs), centre, Packed::load(in, at + row_packs),
             neighbours_of(at));
      }
      row_in_plane = row_in_plane == given.n - 1 ? 0 : row_in_plane + 1;
    }
  }
}

namespace {

template <class Element, unsigned Lanes>
Status step(Queue queue, const problem::Stencil& stencil) {
  const StencilArguments<Element> arguments{stencil.out.as<Element>(), stencil.in.as<Element>(),
                                            stencil.n, stencil.planes * stencil.n,
                                            static_cast<RealFor<Element>>(stencil.rate)};
  const std::size_t strips = (arguments.rows + strip_rows - 1) / strip_rows;
  return launch<stencil_kernel<Element, Lanes>>(queue, blocks_for(strips * (stencil.n / Lanes)),
                                                arguments);
}

}  // namespace

Status enqueue(Queue queue, const problem::Stencil& stencil) {
  return with_element(stencil.out.type, [&](auto element) {
    using Element = decltype(element);
    constexpr unsigned lanes = pack_lanes<Element>;
    // Only then does every row start aligned.
    return stencil.n % lanes == 0 ? step<Element, lanes>(queue, stencil)
                                  : step<Element, 1>(queue, stencil);
  });
}

}  // namespace hotsoak::gpu
