// Copies a product's operands into the order and the type in which a tile reads them. Included once
// for each instruction set.
#if defined(HOTSOAK_PACKING_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HOTSOAK_PACKING_INL
#undef HOTSOAK_PACKING_INL
#else
#define HOTSOAK_PACKING_INL
#endif

#include "backends/cpu/product_blocks.hpp"
#include "backends/cpu/tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hotsoak::cpu::HWY_NAMESPACE {

/// The next `count` rows of A, converted and set `strip_pitch` apart.
template <class Element>
void pack_strip(View a, RowWalk& rows, std::size_t count, RealFor<Element>* strip) {
  const FullTag<Element> tag;
  const std::size_t lanes = hn::Lanes(tag);
  for (std::size_t row = 0; row < count; ++row, strip += strip_pitch<RealFor<Element>>) {
    auto* to = strip;
    rows.take_row([&](std::size_t first, std::size_t length) HWY_ATTR {
      const Element* from = a.as<Element>() + first;
      // The last vector may copy too much. The excess is overwritten or never read.
      if (HWY_LIKELY(first + length + lanes <= a.count)) {
        for (std::size_t i = 0; i < length; i += lanes)
          hn::StoreU(load(tag, from + i), tag, to + i);
      } else {
        for (std::size_t i = 0; i < length; ++i) to[i] = widen(from[i]);
      }
      to += length;
    });
  }
}

/// Element (`row`, `column`) of one matrix's B, or zero beyond its last column.
template <class Element>
RealFor<Element> element_of_b(const Product& product, const Element* b, std::size_t row,
                              std::size_t column) {
  if (column >= product.n) return 0;
  if (!product.is_complex)
    return widen(b[product.b_transposed ? (column * product.k) + row : (row * product.n) + column]);
  const std::size_t pair = product.b_transposed ? (column / 2 * product.k) + (row / 2 * 2)
                                                : (row / 2 * product.n) + (column / 2 * 2);
  const auto part = widen(b[pair + ((row + column) % 2)]);
  return row % 2 > column % 2 ? -part : part;
}

/// Four rows of a panel from a B that is stored column after column, `pitch` apart.
template <class Element>
HWY_INLINE void transpose_four(const Element* from, std::size_t pitch, float* to) {
  const hn::FixedTag<float, 4> four;
  const std::size_t width = tile_columns<float>();
  for (std::size_t column = 0; column < width; column += 4, from += 4 * pitch) {
    const auto line = [&](std::size_t which)
                          HWY_ATTR { return load(four, from + (which * pitch)); };
    const auto put = [&](std::size_t row, auto even, auto odd) HWY_ATTR {
      hn::Store(hn::InterleaveLower(four, even, odd), four, to + (row * width) + column);
      hn::Store(hn::InterleaveUpper(four, even, odd), four, to + ((row + 1) * width) + column);
    };
    put(0, hn::InterleaveLower(four, line(0), line(2)),
        hn::InterleaveLower(four, line(1), line(3)));
    put(2, hn::InterleaveUpper(four, line(0), line(2)),
        hn::InterleaveUpper(four, line(1), line(3)));
  }
}

/// Packs rows of a full panel with vector instructions, starting at `row`. Returns how many it
/// packed, which is 0 if there is no vector code for this layout.
template <class Element>
HWY_INLINE std::size_t pack_rows_quickly(const Product& product, const Element* b, std::size_t row,
                                         std::size_t rows, std::size_t column,
                                         RealFor<Element>* to) {
  using Real = RealFor<Element>;
  const FullTag<Element> tag;
  const std::size_t width = tile_columns<Real>();
  if (column + width > product.n) return 0;
  if (product.b_transposed) {
    if constexpr (std::is_same_v<Real, float>) {
      if (product.is_complex || rows < 4) return 0;
      transpose_four(b + (column * product.k) + row, product.k, to);
      return 4;
    }
    return 0;
  }
  const Element* from = b + ((product.is_complex ? row / 2 : row) * product.n) + column;
  for (std::size_t i = 0; i < width; i += hn::Lanes(tag)) {
    const auto values = load(tag, from + i);
    hn::Store(values, tag, to + i);
    if (!product.is_complex) continue;
    const auto swapped = hn::Reverse2(tag, values);
    hn::Store(hn::OddEven(swapped, hn::Neg(swapped)), tag, to + width + i);
  }
  return product.is_complex ? 2 : 1;
}

/// A block's part of B, as one panel after another.
template <class Element>
void pack_panels(const Product& product, const Block& block, RealFor<Element>* panels) {
  const std::size_t width = tile_columns<RealFor<Element>>();
  const Element* b = product.b.as<Element>() + (block.item * (product.b.count / product.batch));
  // A few rows across all panels at a time, so that memory is read in long runs either way.
  const std::size_t band = product.b_transposed ? block.depth.size() : 8;
  for (std::size_t top = block.depth.first; top < block.depth.last; top += band) {
    const std::size_t bottom = std::min(top + band, block.depth.last);
    for (std::size_t column = block.columns.first; column < block.columns.last; column += width) {
      auto* panel = panels + ((column - block.columns.first) * block.depth.size());
      for (std::size_t row = top; row < bottom;) {
        auto* to = panel + ((row - block.depth.first) * width);
        const std::size_t done = pack_rows_quickly(product, b, row, bottom - row, column, to);
        for (std::size_t i = 0; done == 0 && i < width; ++i)
          to[i] = element_of_b(product, b, row, column + i);
        row += std::max<std::size_t>(done, 1);
      }
    }
  }
}

}  // namespace hotsoak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
