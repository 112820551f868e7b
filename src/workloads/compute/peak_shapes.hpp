#pragma once

#include <array>
#include <vector>

#include "model/plan.hpp"

namespace hotsoak {

/// The sizes that `gemm --find-peak` chooses, unless they are given.
inline constexpr std::array<std::string_view, 3> searched_sizes{"m", "n", "k"};

/// The products worth trying for a device's best rate, as the parameters of fixed cases. Each takes
/// at most a quarter of the free memory, since libraries may make wider copies.
class PeakShapes {
 public:
  /// Those of `searched_sizes` that `params` has are held.
  PeakShapes(Fields params, const DeviceInfo& device, Bytes free_memory);

  /// The default shape, then outputs whose tiles fill every core a whole number of times.
  [[nodiscard]] std::vector<Fields> first() const;
  /// The same output at other depths.
  [[nodiscard]] std::vector<Fields> variations_of(const Fields& shape) const;

 private:
  /// In cells.
  struct Grid {
    std::size_t rows, columns;
  };

  /// The grid of at most so many cells that leaves fewest unused, and then is squarest.
  [[nodiscard]] Grid grid_of(std::size_t cells) const;
  void add(std::size_t m, std::size_t n, std::size_t k, std::vector<Fields>& shapes) const;

  Fields held_;
  Bytes most_memory_;
  std::size_t cores_;
  /// Of the default shape, which sets the scale.
  std::size_t side_;
  /// The side of a square of the output that holds whole tiles either way round, and how many.
  std::size_t cell_;
  std::size_t tiles_in_cell_;
};

}  // namespace hotsoak
