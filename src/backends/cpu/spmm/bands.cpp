#include "backends/cpu/spmm/bands.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "backends/cpu/team.hpp"

namespace hotsoak::cpu {

template <class Real>
BandedMatrix<Real>::BandedMatrix(CpuDevice& device, const problem::Spmm& spmm,
                                 std::size_t band_columns)
    : spmm_(spmm),
      band_columns_(band_columns),
      entries_(allocate_array(device, spmm.values.count * sizeof(Entry), DType::fp8)),
      runs_(allocate_array(device, spmm.m * bands() * sizeof(Run), DType::fp8)) {}

template <class Real>
auto BandedMatrix<Real>::runs_of(std::size_t block) const -> std::span<Run> {
  const std::size_t first = block * block_rows;
  return {runs_.view.as<Run>() + (first * bands()),
          std::min(block_rows, spmm_.m - first) * bands()};
}

template <class Real>
auto BandedMatrix<Real>::entries_of(std::size_t block) const -> Entry* {
  return entries_.view.as<Entry>() + spmm_.row_starts.as<std::uint32_t>()[block * block_rows];
}

template <class Real>
template <class Element>
void BandedMatrix<Real>::reorder_block(std::size_t block) const {
  const auto* starts = spmm_.row_starts.as<std::uint32_t>() + (block * block_rows);
  const auto* columns = spmm_.columns.as<std::uint32_t>();
  const auto* values = spmm_.values.as<Element>();
  const std::size_t rows = runs_of(block).size() / bands();
  const std::span<Run> all_runs = runs_of(block);
  std::ranges::fill(all_runs, Run{});
  const auto shift = static_cast<unsigned>(std::countr_zero(band_columns_));
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t i = starts[row], end = starts[row + 1]; i < end; ++i)
      ++all_runs[((columns[i] >> shift) * rows) + row].length;
  }

  std::vector<std::uint32_t> next(starts, starts + rows);
  std::vector<std::uint16_t> lengths(rows);
  // For a counting sort: where the runs of each length go, from the longest.
  std::vector<std::size_t> places(band_columns_ + 1);
  Entry* entry = entries_of(block);
  for (std::size_t band = 0; band < bands(); ++band) {
    const std::span<Run> runs = all_runs.subspan(band * rows, rows);
    std::ranges::transform(runs, lengths.begin(), &Run::length);
    std::ranges::fill(places, 0);
    for (const std::size_t length : lengths) ++places[band_columns_ - length];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), std::size_t{0});
    for (std::size_t row = 0; row < rows; ++row)
      runs[places[band_columns_ - lengths[row]]++] = {static_cast<std::uint16_t>(row),
                                                      lengths[row]};
    for (const Run run : runs) {
      const std::size_t first = std::exchange(next[run.row], next[run.row] + run.length);
      for (std::size_t i = first; i < first + run.length; ++i)
        *entry++ = {.column = columns[i], .value = static_cast<Real>(widen(values[i]))};
    }
  }
}

template <class Real>
void BandedMatrix<Real>::reorder() const {
  with_element(spmm_.values.type, [&]<class Element>(Element) {
    share_out(blocks(), 1, [&](Share share) {
      for (std::size_t block = share.first; block < share.last; ++block)
        reorder_block<Element>(block);
    });
  });
}

template class BandedMatrix<float>;
template class BandedMatrix<double>;

}  // namespace hotsoak::cpu
