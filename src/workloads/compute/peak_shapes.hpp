#pragma once

#include <array>
#include <vector>

#include "model/plan.hpp"

namespace hotsoak {

/// The sizes that `gemm --find-peak` chooses, unless they are given.
inline constexpr std::array<std::string_view, 3> searched_sizes{"m", "n", "k"};

/// The matrix shapes that `--find-peak` tries, each as the parameters of a case. A shape takes at
/// most a quarter of the free memory, because libraries may make wider copies.
class PeakShapes {
 public:
  /// Any of `searched_sizes` that `params` sets stays fixed.
  PeakShapes(Fields params, const DeviceInfo& device, Bytes free_memory);

  /// The default shape, then outputs whose tiles fill every core a whole number of times.
  [[nodiscard]] std::vector<Fields> first() const;
  /// Shapes with the same m and n, and other values of k.
  [[nodiscard]] std::vector<Fields> variations_of(const Fields& shape) const;

 private:
  /// The size of an output, in cells.
  struct Grid {
    std::size_t rows, columns;
  };

  /// The grid that uses most of `cells` without exceeding it. Squarer grids are preferred.
  [[nodiscard]] Grid grid_of(std::size_t cells) const;
  void add(std::size_t m, std::size_t n, std::size_t k, std::vector<Fields>& shapes) const;

  Fields held_;
  Bytes most_memory_;
  std::size_t cores_;
  /// The side of the default shape, which sets the scale of the search.
  std::size_t side_;
  /// A cell is a square of the output that holds whole tiles in either orientation. These are its
  /// side and its number of tiles.
  std::size_t cell_;
  std::size_t tiles_in_cell_;
};

}  // namespace hotsoak
