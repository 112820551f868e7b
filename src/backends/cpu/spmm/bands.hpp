#pragma once

#include <cstdint>
#include <span>

#include "backends/cpu/cpu_device.hpp"
#include "backends/cpu/elements.hpp"

namespace hotsoak::cpu {

/// A sparse matrix, reordered for a product that keeps a band of B's rows in the first-level cache.
/// It is cut into blocks of rows, and each block into bands of columns. Within a band, the rows go
/// by falling number of entries, so that a core predicts where each one's loop ends.
template <class Real>
class BandedMatrix {
 public:
  /// Their sums stay in the second-level cache.
  static constexpr std::size_t block_rows = 256;

  struct Entry {
    std::uint32_t column;
    Real value;
  };
  /// A row's entries in one band. `row` counts from the block's first.
  struct Run {
    std::uint16_t row, length;
  };

  /// `band_columns` is a power of two.
  BandedMatrix(CpuDevice& device, const problem::Spmm& spmm, std::size_t band_columns);

  /// Reads the matrix again, on all threads.
  void reorder() const;

  [[nodiscard]] std::size_t blocks() const { return hwy::DivCeil(spmm_.m, block_rows); }
  /// Band after band. Some may be empty.
  [[nodiscard]] std::span<Run> runs_of(std::size_t block) const;
  /// In the order of the runs.
  [[nodiscard]] Entry* entries_of(std::size_t block) const;

 private:
  [[nodiscard]] std::size_t bands() const { return hwy::DivCeil(spmm_.k, band_columns_); }
  template <class Element>
  void reorder_block(std::size_t block) const;

  problem::Spmm spmm_;
  std::size_t band_columns_;
  Scratch entries_, runs_;
};

}  // namespace hotsoak::cpu
