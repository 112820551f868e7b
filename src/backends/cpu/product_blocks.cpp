#include "backends/cpu/product_blocks.hpp"

#include <hwy/base.h>

namespace hotsoak::cpu {
namespace {

using hwy::DivCeil;

/// Enough that packing B is a fiftieth of a block's time, and few enough that its sums take 3 MB.
constexpr std::size_t most_strips = 176;

/// Splits k into equal blocks. Their depth is a multiple of four, so that no complex number is
/// split.
std::size_t even_depth(std::size_t k, std::size_t most) {
  return hwy::RoundUpTo(DivCeil(k, DivCeil(k, most)), 4);
}

}  // namespace

Product product_of(const problem::Gemm& gemm) {
  const std::size_t parts = parts_in(gemm.a.type);
  const std::size_t k = parts * gemm.k;
  return {.a = gemm.a.parts().slice(0, gemm.batch * gemm.m * k),
          .b = gemm.b.parts().slice(0, gemm.batch * gemm.n * k),
          .c = gemm.c.parts(),
          .batch = gemm.batch,
          .m = gemm.m,
          .n = parts * gemm.n,
          .k = k,
          .b_transposed = gemm.b_transposed,
          .is_complex = parts == 2,
          .rows = {.step = k, .rows_in_line = gemm.m, .run = k}};
}

Product product_of(const problem::Conv& conv) {
  const std::size_t line = conv.width * conv.in_channels;
  return {.a = conv.in,
          .b = conv.weights,
          .c = conv.out,
          .bias = conv.bias,
          .batch = 1,
          .m = conv.batch * conv.out_height() * conv.out_width(),
          .n = conv.out_channels,
          .k = conv.kernel * conv.kernel * conv.in_channels,
          .b_transposed = true,
          .rows = {.step = conv.in_channels,
                   .after_line = (conv.kernel - 1) * conv.in_channels,
                   .after_image = (conv.kernel - 1) * line,
                   .rows_in_line = conv.out_width(),
                   .lines_in_image = conv.out_height(),
                   .run = conv.kernel * conv.in_channels,
                   .run_step = line}};
}

Blocking::Blocking(const Product& product, BlockLimits limits)
    : batch_(product.batch),
      m_(product.m),
      n_(product.n),
      k_(product.k),
      limits_(limits),
      strips_(DivCeil(m_, limits.tile_rows)),
      panels_(DivCeil(n_, limits.tile_columns)),
      depth_(even_depth(k_, limits.most_depth)),
      groups_(DivCeil(panels_, std::clamp<std::size_t>(
                                   limits.most_of_b / depth_ / limits.tile_columns, 1, 64))) {}

std::size_t Blocking::most_columns() const {
  return DivCeil(panels_, groups_) * limits_.tile_columns;
}

std::size_t Blocking::most_rows(std::size_t threads) const {
  const std::size_t in_share = (DivCeil(tiles(), threads) / (panels_ / groups_)) + 2;
  return std::min({strips_, most_strips, in_share}) * limits_.tile_rows;
}

Blocking::Place Blocking::place_of(std::size_t tile) const {
  const std::size_t in_item = tile % (strips_ * panels_);
  std::size_t group = 0;
  while (first_panel(group + 1) * strips_ <= in_item) ++group;
  return {.item = tile / (strips_ * panels_),
          .group = group,
          .strip = (in_item - (first_panel(group) * strips_)) /
                   (first_panel(group + 1) - first_panel(group))};
}

void Blocking::for_each_block(Range tiles,
                              const std::function<void(const Block&, const Block*)>& use) const {
  std::optional<Block> waiting;
  const Place end = place_of(tiles.last);
  for (Place at = place_of(tiles.first); at < end;) {
    const bool is_last_group = at.item == end.item && at.group == end.group;
    const std::size_t left = (is_last_group ? end.strip : strips_) - at.strip;
    const std::size_t strips = DivCeil(left, DivCeil(left, most_strips));
    for (std::size_t depth = 0; depth < k_; depth += depth_) {
      const Block block{.item = at.item,
                        .rows = {at.strip * limits_.tile_rows,
                                 std::min((at.strip + strips) * limits_.tile_rows, m_)},
                        .columns = {first_panel(at.group) * limits_.tile_columns,
                                    std::min(first_panel(at.group + 1) * limits_.tile_columns, n_)},
                        .depth = {depth, std::min(depth + depth_, k_)}};
      if (waiting) use(*waiting, &block);
      waiting = block;
    }
    at.strip += strips;
    if (at.strip == strips_) at = {.item = at.item, .group = at.group + 1, .strip = 0};
    if (at.group == groups_) at = {.item = at.item + 1, .group = 0, .strip = 0};
  }
  if (waiting) use(*waiting, nullptr);
}

RowWalk::RowWalk(const Product& product, const Block& block)
    : layout_(product.rows),
      depth_(block.depth.size()),
      first_run_(block.depth.first / layout_.run * layout_.run_step),
      skipped_(block.depth.first % layout_.run) {
  const std::size_t row = (block.item * product.m) + block.rows.first;
  const std::size_t lines = row / layout_.rows_in_line;
  in_line_ = row % layout_.rows_in_line;
  line_ = lines % layout_.lines_in_image;
  row_start_ = (row * layout_.step) + (lines * layout_.after_line) +
               (lines / layout_.lines_in_image * layout_.after_image);
}

}  // namespace hotsoak::cpu
