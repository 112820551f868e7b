#include "backends/cuda/kernels/elements.cuh"

namespace hotsoak::cuda {

/// A thread goes down this many rows, so that it loads each of its packs once and uses it thrice.
/// The two rows that a strip shares with its neighbours come from the second-level cache.
inline constexpr unsigned strip_rows = 8;

template <class Element>
struct StencilArguments {
  Element* out;
  const Element* in;
  /// `rows` counts through all planes.
  std::size_t n, rows;
  RealFor<Element> rate;
};

template <class Element, unsigned Lanes>
HOTSOAK_KERNEL stencil_kernel(StencilArguments<Element> given) {
  using Packed = Pack<Element, Lanes>;
  using Real = RealFor<Element>;
  const Element* __restrict__ in = given.in;
  Element* __restrict__ out = given.out;
  const std::size_t row_packs = given.n / Lanes;
  const std::size_t strips = (given.rows + strip_rows - 1) / strip_rows;
  for (std::size_t item = thread_index(); item < strips * row_packs; item += thread_count()) {
    const std::size_t top = item / row_packs * strip_rows;
    const std::size_t column = item % row_packs;
    const bool first_pack = column == 0;
    const bool last_pack = column == row_packs - 1;

    // Rows beyond the array are borders' neighbours, which go unused, so any row will do for them.
    Packed packs[strip_rows + 2];
#pragma unroll
    for (unsigned i = 0; i < strip_rows + 2; ++i) {
      const std::size_t row = top + i - 1;
      packs[i] = Packed::load(in, ((row < given.rows ? row : top) * row_packs) + column);
    }

    std::size_t row_in_plane = top % given.n;
#pragma unroll
    for (unsigned i = 0; i < strip_rows; ++i) {
      if (top + i >= given.rows) break;
      const std::size_t at = ((top + i) * row_packs) + column;
      const bool border_row = row_in_plane == 0 || row_in_plane == given.n - 1;
      const Packed centre = packs[i + 1];
      const Real before = first_pack ? Real{0} : widen(in[(at * Lanes) - 1]);
      const Real after = last_pack ? Real{0} : widen(in[(at + 1) * Lanes]);
      Packed::store(out, at, [&](unsigned lane) {
        const Real left = lane == 0 ? before : centre[(lane + Lanes - 1) % Lanes];
        const Real right = lane == Lanes - 1 ? after : centre[(lane + 1) % Lanes];
        const Real around = (left + right) + (packs[i][lane] + packs[i + 2][lane]);
        const bool border =
            border_row || (first_pack && lane == 0) || (last_pack && lane == Lanes - 1);
        return border ? centre[lane] : centre[lane] + (given.rate * (around - (4 * centre[lane])));
      });
      row_in_plane = row_in_plane == given.n - 1 ? 0 : row_in_plane + 1;
    }
  }
}

namespace {

template <class Element, unsigned Lanes>
cudaError_t step(Queue queue, const problem::Stencil& stencil) {
  const StencilArguments<Element> arguments{stencil.out.as<Element>(), stencil.in.as<Element>(),
                                            stencil.n, stencil.planes * stencil.n,
                                            static_cast<RealFor<Element>>(stencil.rate)};
  const std::size_t strips = (arguments.rows + strip_rows - 1) / strip_rows;
  return launch<stencil_kernel<Element, Lanes>>(queue, blocks_for(strips * (stencil.n / Lanes)),
                                                arguments);
}

}  // namespace

cudaError_t enqueue(Queue queue, const problem::Stencil& stencil) {
  return with_element(stencil.out.type, [&](auto element) {
    using Element = decltype(element);
    constexpr unsigned lanes = pack_lanes<Element>;
    // Only then does every row start aligned.
    return stencil.n % lanes == 0 ? step<Element, lanes>(queue, stencil)
                                  : step<Element, 1>(queue, stencil);
  });
}

}  // namespace hotsoak::cuda
