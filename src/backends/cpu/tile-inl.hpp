// The innermost loop of a matrix product. Included once for each instruction set.
#if defined(HOTSOAK_TILE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HOTSOAK_TILE_INL
#undef HOTSOAK_TILE_INL
#else
#define HOTSOAK_TILE_INL
#endif

#include <span>

#include "backends/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hotsoak::cpu::HWY_NAMESPACE {

/// A tile's sums take three quarters of the vector registers.
inline constexpr std::size_t tile_rows = 6;
inline constexpr std::size_t tile_vectors = HWY_REGISTERS / 8;

/// The most of k that a tile takes at once, so that its rows of A stay in the first-level cache.
template <class Real>
inline constexpr std::size_t most_depth = 1536 / sizeof(Real);
/// From one packed row of A to the next: room for a last vector to overrun, and an odd number of
/// cache lines, so that the rows fall in different sets.
template <class Real>
inline constexpr std::size_t strip_pitch = most_depth<Real> + (320 / sizeof(Real));

template <class Real>
HWY_INLINE std::size_t tile_columns() {
  return tile_vectors * hn::Lanes(FullTag<Real>());
}

/// out = strip·panel + addend.
template <class Real>
struct Tile {
  const Real* strip;
  /// The tile's columns of B, for one k after another.
  const Real* panel;
  std::size_t depth;
  /// May be null.
  const Real* addend;
  std::size_t addend_pitch;
  Real* out;
  std::size_t out_pitch;
  bool past_cache;
};

/// Cache lines that later tiles will need.
using Lines = std::span<const std::byte* const>;

/// Computes one tile. Meanwhile it prefetches the addend, the output and the given lines, a few at
/// a time: all at once would fill the core's miss buffers and stall it. The sums are a parameter
/// pack because an array cannot hold scalable vectors.
template <class Real, class... Sums>
HWY_INLINE void sum_tile(const Tile<Real>& tile, Lines of_a, Lines of_b, Sums... sum) {
  const FullTag<Real> tag;
  const std::size_t lanes = hn::Lanes(tag);
  const std::size_t width = tile_vectors * lanes;
  const Real* strip = tile.strip;
  const Real* panel = tile.panel;
  const auto steps = [&](std::size_t count) HWY_ATTR {
    // Unrolled, GCC moves the sums between registers and spills one.
    HWY_UNROLL(1)
    for (const Real* end = strip + count; strip != end; ++strip, panel += width) {
      std::size_t at = 0;
      ((sum = hn::MulAdd(hn::Set(tag, strip[at / tile_vectors * strip_pitch<Real>]),
                         hn::Load(tag, panel + (at % tile_vectors * lanes)), sum),
        ++at),
       ...);
    }
  };
  const auto fetch_row = [&](const Real* row) {
    for (std::size_t line = 0; line < width; line += per_line<Real>)
      fetch_to_second_level(row + line);
  };
  constexpr std::size_t in_round = 4;
  const std::size_t fetching =
      std::min(tile.depth / in_round, std::max({2 * tile_rows, of_a.size(), of_b.size()}));
  for (std::size_t round = 0; round < fetching; ++round) {
    if (round < tile_rows) {
      if (!tile.past_cache) fetch_row(tile.out + (round * tile.out_pitch));
    } else if (round < 2 * tile_rows && tile.addend_pitch != 0) {
      fetch_row(tile.addend + ((round - tile_rows) * width));
    }
    if (round < of_a.size()) fetch_to_second_level(of_a[round]);
    if (round < of_b.size()) fetch_to_second_level(of_b[round]);
    steps(in_round);
  }
  steps(tile.depth - (fetching * in_round));

  const auto place = [lanes](std::size_t at, std::size_t pitch) {
    return (at / tile_vectors * pitch) + (at % tile_vectors * lanes);
  };
  std::size_t at = 0;
  if (const Real* addend = tile.addend)
    ((sum = hn::Add(sum, hn::LoadU(tag, addend + place(at++, tile.addend_pitch)))), ...);
  at = 0;
  Real* out = tile.out;
  const std::size_t pitch = tile.out_pitch;
  if (tile.past_cache) {
    (store(tag, sum, out + place(at++, pitch), true), ...);
  } else {
    (store(tag, sum, out + place(at++, pitch)), ...);
  }
}

/// Calls `use` with `Count` vectors of zeros.
template <class Real, std::size_t Count, class Use, class... Zeros>
HWY_INLINE void with_zeros(Use use, Zeros... zeros) {
  if constexpr (Count == 0) {
    use(zeros...);
  } else {
    with_zeros<Real, Count - 1>(use, zeros..., hn::Zero(FullTag<Real>()));
  }
}

template <class Real>
HWY_NOINLINE HWY_FLATTEN void multiply_tile(const Tile<Real>& tile, Lines of_a, Lines of_b) {
  with_zeros<Real, tile_rows * tile_vectors>([&](auto... zero)
                                                 HWY_ATTR { sum_tile(tile, of_a, of_b, zero...); });
}

}  // namespace hotsoak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
