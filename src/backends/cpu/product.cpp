// Matrix products and convolutions in blocks. Each thread packs a block of B into its second-level
// cache and passes strips of A over it, so threads share nothing and never wait for each other.
// Whatever comes from memory next is fetched during the arithmetic, and half types are converted in
// the packing.

#include "backends/cpu/product.hpp"

#include <array>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/product.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/packing-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hotsoak::cpu::HWY_NAMESPACE {
namespace {

/// Cache lines that will be needed, in order.
class PrefetchList {
 public:
  template <class Element>
  HWY_INLINE void add(const Element* first, std::size_t count) {
    const auto* start = reinterpret_cast<const std::byte*>(first);
    start -= reinterpret_cast<std::uintptr_t>(start) % cache_line;
    const auto* end = reinterpret_cast<const std::byte*>(first + count);
    for (; start < end && size_ < lines_.size(); start += cache_line) lines_[size_++] = start;
  }

  void clear() { size_ = taken_ = 0; }
  /// Makes `take` return the lines in this many equal parts.
  void divide(std::size_t parts) {
    // 64-bit division takes as long as a small tile on some cores.
    in_part_ = hwy::DivCeil(static_cast<std::uint32_t>(size_), static_cast<std::uint32_t>(parts));
  }
  HWY_INLINE Lines take() {
    const std::size_t count = std::min(in_part_, size_ - taken_);
    return Lines(lines_).subspan(std::exchange(taken_, taken_ + count), count);
  }

 private:
  /// Limited to a small matrix. More would push the current block out of the cache.
  std::array<const std::byte*, 1024> lines_{};
  std::size_t size_ = 0;
  std::size_t taken_ = 0;
  std::size_t in_part_ = 0;
};

/// The sizes of one thread's scratch arrays, in elements of the type that it computes in.
struct ScratchSizes {
  std::size_t strip, panels, bias, sums;
  [[nodiscard]] std::size_t size() const { return strip + panels + bias + sums; }
};

template <class Element>
class BlockMultiplier {
 public:
  using Real = RealFor<Element>;

  BlockMultiplier(const Product& product, bool past_cache, const ScratchSizes& room, Real* memory)
      : product_(product),
        past_cache_(past_cache && product.n % hn::Lanes(FullTag<Real>()) == 0),
        strip_(memory),
        panels_(strip_ + room.strip),
        bias_(panels_ + room.panels),
        sums_(bias_ + room.bias) {}

  void multiply(const Block& block, const Block* next) {
    pack_panels<Element>(product_, block, panels_);
    for (std::size_t i = 0; product_.bias.count > 0 && i < block.columns.size(); ++i)
      bias_[i] = widen(product_.bias.template as<Element>()[block.columns.first + i]);

    const std::size_t panels = hwy::DivCeil(block.columns.size(), tile_columns<Real>());
    want_b_of(next);
    next_b_.divide(panels * hwy::DivCeil(block.rows.size(), tile_rows));
    RowWalk rows(product_, block);
    Real* sums = sums_;
    for (std::size_t row = block.rows.first; row < block.rows.last; row += tile_rows) {
      const std::size_t left = block.rows.last - row;
      pack_strip<Element>(product_.a, rows, std::min(left, tile_rows), strip_);
      next_a_.clear();
      if (left > tile_rows) {
        want_strip(rows);
      } else if (next != nullptr) {
        want_strip(RowWalk(product_, *next));
      }
      next_a_.divide(panels);
      for (std::size_t panel = 0; panel < panels; ++panel) {
        multiply_at(block, row, panel * tile_columns<Real>(), sums);
        if (block.depth.size() < product_.k) sums += tile_rows * tile_columns<Real>();
      }
    }
  }

 private:
  void want_strip(RowWalk rows) {
    // Overlapping windows read one sequential stream, which the hardware prefetches.
    if (product_.rows.step < product_.k) return;
    for (std::size_t row = 0; row < tile_rows; ++row) {
      rows.take_row([&](std::size_t first, std::size_t length) {
        if (first < product_.a.count)
          next_a_.add(product_.a.template as<Element>() + first, length);
      });
    }
  }

  /// Prefetches the next block's B, but only if that block is a whole (and so small) matrix.
  void want_b_of(const Block* next) {
    next_b_.clear();
    if (next == nullptr || next->columns.size() * next->depth.size() < product_.n * product_.k)
      return;
    const std::size_t size = product_.b.count / product_.batch;
    next_b_.add(product_.b.template as<Element>() + (next->item * size), size);
  }

  /// `column` counts from the block's first. `sums` holds the tile between blocks.
  HWY_INLINE void multiply_at(const Block& block, std::size_t row, std::size_t column, Real* sums) {
    const std::size_t width = tile_columns<Real>();
    const std::size_t rows = std::min(tile_rows, block.rows.last - row);
    const std::size_t columns = std::min(width, block.columns.size() - column);
    Element* out = product_.c.template as<Element>() +
                   (((block.item * product_.m) + row) * product_.n) + block.columns.first + column;
    const bool is_first = block.depth.first == 0;
    const bool is_last = block.depth.last == product_.k;
    Tile<Real> tile{.strip = strip_,
                    .panel = panels_ + (column * block.depth.size()),
                    .depth = block.depth.size(),
                    .addend = sums,
                    .addend_pitch = is_first ? 0 : width,
                    .out = sums,
                    .out_pitch = width,
                    .past_cache = false};
    if (is_first) tile.addend = product_.bias.count > 0 ? bias_ + column : nullptr;
    bool is_direct = false;
    if constexpr (std::is_same_v<Element, Real>) {
      is_direct = is_last && rows == tile_rows && columns == width;
      if (is_direct) {
        tile.out = out;
        tile.out_pitch = product_.n;
        tile.past_cache = past_cache_;
      }
    }

    multiply_tile(tile, next_a_.take(), next_b_.take());

    for (std::size_t i = 0; is_last && !is_direct && i < rows; ++i) {
      const Real* from = sums + (i * width);
      write_each({.thread = 0, .first = 0, .last = columns}, out + (i * product_.n), {},
                 [from](auto tag, std::size_t at) HWY_ATTR { return load(tag, from + at); });
    }
  }

  Product product_;
  bool past_cache_;
  Real* strip_;
  Real* panels_;
  Real* bias_;
  Real* sums_;
  PrefetchList next_a_, next_b_;
};

template <class Element>
Kernel product_kernel(CpuDevice& device, const Product& product, ProductStyle style) {
  using Real = RealFor<Element>;
  const Blocking blocking(product, {.tile_rows = tile_rows,
                                    .tile_columns = tile_columns<Real>(),
                                    .most_depth = most_depth<Real>,
                                    .most_of_b = style.block.count / sizeof(Real)});
  const auto aligned = [](std::size_t count) { return hwy::RoundUpTo(count, vector_granule); };
  const std::size_t columns = blocking.most_columns();
  const bool is_one_deep = blocking.most_depth() >= product.k;
  const ScratchSizes room{
      .strip = aligned(tile_rows * strip_pitch<Real>),
      .panels = aligned(blocking.most_depth() * columns),
      .bias = aligned(columns),
      .sums = aligned((is_one_deep ? tile_rows : blocking.most_rows(device.threads())) * columns)};
  const Scratch memory =
      allocate_array(device, device.threads() * room.size(), accumulator_of(product.c.type));
  return own_kernel(hwy::TargetName(HWY_TARGET), product.c.type, [=] {
    share_out(blocking.tiles(), 1, [&](Share tiles) {
      BlockMultiplier<Element> multiplier(product, style.past_cache, room,
                                          memory.view.as<Real>() + (tiles.thread * room.size()));
      blocking.for_each_block(
          {tiles.first, tiles.last},
          [&](const Block& block, const Block* next) { multiplier.multiply(block, next); });
      hwy::FlushStream();
    });
  });
}

Kernel own_product(CpuDevice& device, const Product& product, ProductStyle style) {
  return with_element(product.c.type, [&]<class Element>(Element) {
    return product_kernel<Element>(device, product, style);
  });
}

}  // namespace
}  // namespace hotsoak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hotsoak::cpu {
HWY_EXPORT(own_product);
Kernel own_product(CpuDevice& device, const Product& product, ProductStyle style) {
  return HWY_DYNAMIC_DISPATCH(own_product)(device, product, style);
}
}  // namespace hotsoak::cpu
#endif
