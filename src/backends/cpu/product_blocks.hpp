#pragma once

#include <algorithm>
#include <vector>

#include "backends/cpu/product.hpp"

/// How a product is cut up among threads and caches.
namespace hotsoak::cpu {

struct Range {
  std::size_t first, last;
  [[nodiscard]] std::size_t size() const { return last - first; }
};

/// A part of one matrix's product whose B stays in a core's second-level cache.
struct Block {
  std::size_t item;
  Range rows, columns, depth;
};

/// In elements.
struct BlockLimits {
  std::size_t tile_rows, tile_columns, most_depth, most_of_b;
};

class Blocking {
 public:
  Blocking(const Product& product, BlockLimits limits);

  /// Threads share out the output's tiles, which are numbered through all matrices.
  [[nodiscard]] std::size_t tiles() const { return batch_ * strips_ * panels_; }
  /// Calls `use` with each block of those tiles in order, and the one that follows it, if any.
  /// Blocks of the same output come together, by rising depth.
  void for_each_block(Range tiles,
                      const std::function<void(const Block&, const Block*)>& use) const;

  /// The largest that a block can be, in whole tiles.
  [[nodiscard]] std::size_t most_depth() const { return depth_; }
  [[nodiscard]] std::size_t most_columns() const;
  [[nodiscard]] std::size_t most_rows(std::size_t threads) const;

 private:
  struct Place {
    std::size_t item, group, strip;
    auto operator<=>(const Place&) const = default;
  };

  [[nodiscard]] std::size_t first_panel(std::size_t group) const {
    return panels_ * group / groups_;
  }
  [[nodiscard]] Place place_of(std::size_t tile) const;

  std::size_t batch_, m_, n_, k_;
  BlockLimits limits_;
  std::size_t strips_, panels_, depth_;
  /// How many groups the panels are split into. The groups are as equal as possible.
  std::size_t groups_;
};

/// Goes down the rows of a block's part of A.
class RowWalk {
 public:
  RowWalk(const Product& product, const Block& block);

  /// Calls `use(first, length)` for each run of the next row.
  template <class Use>
  void take_row(Use use) {
    std::size_t first = row_start_ + first_run_;
    std::size_t skipped = skipped_;
    for (std::size_t left = depth_; left > 0; first += layout_.run_step, skipped = 0) {
      const std::size_t length = std::min(left, layout_.run - skipped);
      use(first + skipped, length);
      left -= length;
    }
    row_start_ += layout_.step;
    if (++in_line_ < layout_.rows_in_line) return;
    in_line_ = 0;
    row_start_ += layout_.after_line;
    if (++line_ < layout_.lines_in_image) return;
    line_ = 0;
    row_start_ += layout_.after_image;
  }

 private:
  RowLayout layout_;
  std::size_t depth_, first_run_, skipped_;
  std::size_t in_line_, line_, row_start_;
};

}  // namespace hotsoak::cpu
