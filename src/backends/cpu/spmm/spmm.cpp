// Each multiply-add of a sparse product loads a vector of B, so the cache that holds B sets the
// pace. B is packed in panels, a few vectors wide, and all rows of A pass over one panel after
// another.

#include <algorithm>
#include <bit>

#include "backends/cpu/spmm/bands.hpp"
#include "backends/cpu/trial.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/spmm/spmm.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hotsoak::cpu::HWY_NAMESPACE {
namespace {

template <class Element>
HWY_INLINE void fetch_piece(const Element* from, std::size_t ahead, std::size_t length) {
  for (std::size_t i = 0; i < length; i += per_line<Element>)
    fetch_to_second_level(from, ahead + i);
}

template <class Element, std::size_t Vectors>
class Panel {
 public:
  using Real = RealFor<Element>;

  static std::size_t width() { return Vectors * hn::Lanes(FullTag<Real>()); }

  Panel(const problem::Spmm& spmm, Real* memory) : spmm_(spmm), packed_(memory) {}

  void pack(std::size_t number) {
    column_ = number * width();
    // A panel's rows are a page or more apart, too far for the hardware prefetcher.
    constexpr std::size_t rows_ahead = 8;
    const FullTag<Real> tag;
    Real* to = packed_;
    for (std::size_t row = 0; row < spmm_.k; ++row, to += width()) {
      const Element* from = spmm_.b.template as<Element>() + (row * spmm_.n) + column_;
      fetch_piece(from, rows_ahead * spmm_.n, width());
      if (is_whole()) {
        for (std::size_t i = 0; i < width(); i += hn::Lanes(tag))
          hn::Store(load(tag, from + i), tag, to + i);
      } else {
        for (std::size_t i = 0; i < width(); ++i)
          to[i] = column_ + i < spmm_.n ? widen(from[i]) : 0;
      }
    }
  }

  /// Multiplies one row straight from the CSR form.
  HWY_FLATTEN void multiply_row(std::size_t row, Real* sums) const {
    const auto* columns = spmm_.columns.template as<std::uint32_t>();
    const auto* values = spmm_.values.template as<Element>();
    const auto* starts = spmm_.row_starts.template as<std::uint32_t>();
    with_zeros<Real, Vectors>([&](auto... sum) HWY_ATTR {
      for (std::size_t entry = starts[row], end = starts[row + 1]; entry < end; ++entry)
        add_entry(packed_, columns[entry], widen(values[entry]), sum...);
      if (is_whole()) {
        put(start_of(row), sum...);
        return;
      }
      put(sums, sum...);
      write_row(row, sums);
    });
  }

  HWY_NOINLINE HWY_FLATTEN void multiply_block(const BandedMatrix<Real>& a, std::size_t block,
                                               Real* sums) const {
    constexpr std::size_t runs_ahead = 2;
    const FullTag<Real> tag;
    const std::size_t first = block * a.block_rows;
    const std::size_t rows = std::min(a.block_rows, spmm_.m - first);
    std::fill_n(sums, rows * width(), Real{0});
    const Real* packed = packed_;
    const auto* entry = a.entries_of(block);
    const auto runs = a.runs_of(block);
    for (std::size_t i = 0; i < runs.size(); ++i) {
      const Real* later = sums + (runs[std::min(i + runs_ahead, runs.size() - 1)].row * width());
      for (std::size_t line = 0; line < width(); line += per_line<Real>)
        hwy::Prefetch(later + line);
      Real* own = sums + (runs[i].row * width());
      with_zeros<Real, Vectors>([&](auto... sum) HWY_ATTR {
        std::size_t at = 0;
        ((sum = hn::Load(tag, own + (at++ * hn::Lanes(tag)))), ...);
        for (const auto* end = entry + runs[i].length; entry < end; ++entry)
          add_entry(packed, entry->column, entry->value, sum...);
        put(own, sum...);
      });
    }
    for (std::size_t row = 0; row < rows; ++row) write_row(first + row, sums + (row * width()));
  }

 private:
  [[nodiscard]] bool is_whole() const { return column_ + width() <= spmm_.n; }

  /// Scalable vectors cannot be held in an array.
  template <class... Sums>
  static HWY_INLINE void add_entry(const Real* packed, std::size_t row, Real value, Sums&... sum) {
    const FullTag<Real> tag;
    const Real* dense = packed + (row * width());
    std::size_t at = 0;
    ((sum = hn::MulAdd(hn::Set(tag, value), hn::Load(tag, dense + (at++ * hn::Lanes(tag))), sum)),
     ...);
  }

  template <class Stored, class... Sums>
  static HWY_INLINE void put(Stored* to, Sums... sum) {
    const FullTag<Real> tag;
    std::size_t at = 0;
    (store(tag, sum, to + (at++ * hn::Lanes(tag))), ...);
  }

  /// In the output. It also fetches a later row's part.
  [[nodiscard]] HWY_INLINE Element* start_of(std::size_t row) const {
    constexpr std::size_t rows_ahead = 4;
    Element* out = spmm_.c.template as<Element>() + (row * spmm_.n) + column_;
    fetch_piece(out, rows_ahead * spmm_.n, width());
    return out;
  }

  HWY_INLINE void write_row(std::size_t row, const Real* sums) const {
    write_each({.thread = 0, .first = 0, .last = is_whole() ? width() : spmm_.n - column_},
               start_of(row), {},
               [sums](auto tag, std::size_t at) HWY_ATTR { return load(tag, sums + at); });
  }

  problem::Spmm spmm_;
  Real* packed_;
  std::size_t column_ = 0;
};

/// Shares out `parts` of A times all panels. `multiply(panel, part, sums)` has room for `sum_rows`.
template <class Element, std::size_t Vectors, class Multiply>
Kernel panel_kernel(CpuDevice& device, const problem::Spmm& spmm, std::size_t parts,
                    std::size_t sum_rows, Multiply multiply) {
  using Panels = Panel<Element, Vectors>;
  const std::size_t room = (spmm.k + sum_rows) * Panels::width();
  const Scratch memory =
      allocate_array(device, device.threads() * room, accumulator_of(spmm.c.type));
  return own_kernel(hwy::TargetName(HWY_TARGET), spmm.c.type, [=] {
    share_out(hwy::DivCeil(spmm.n, Panels::width()) * parts, 1, [&](Share share) {
      auto* sums = memory.view.as<RealFor<Element>>() + (share.thread * room);
      Panels panel(spmm, sums + (sum_rows * Panels::width()));
      for (std::size_t index = share.first; index < share.last;) {
        panel.pack(index / parts);
        for (std::size_t part = index % parts; part < parts && index < share.last; ++part, ++index)
          multiply(panel, part, sums);
      }
    });
  });
}

/// Its panels are narrow enough to stay in the second-level cache.
template <class Element>
Kernel by_rows(CpuDevice& device, const problem::Spmm& spmm) {
  return panel_kernel<Element, 4>(device, spmm, spmm.m, 1,
                                  [](const auto& panel, std::size_t row, auto* sums)
                                      HWY_ATTR { panel.multiply_row(row, sums); });
}

/// Reordering A is part of every launch, and so of its time. Nothing if a row has too few entries
/// in a band to pay for loading its sums, or if the scratch memory would rival the problem's own.
template <class Element>
std::optional<Kernel> by_bands(CpuDevice& device, const problem::Spmm& spmm) {
  using Real = RealFor<Element>;
  constexpr std::size_t vectors = 8;
  constexpr Bytes first_level_cache{32768};
  const std::size_t band =
      std::bit_floor(first_level_cache.count / sizeof(Real) / Panel<Element, vectors>::width());
  if (spmm.values.count < 3 * spmm.m * hwy::DivCeil(spmm.k, band)) return std::nullopt;
  if (spmm.values.count * sizeof(typename BandedMatrix<Real>::Entry) > gibibytes(1).count ||
      spmm.k > 32768)
    return std::nullopt;
  const BandedMatrix<Real> a(device, spmm, band);
  Kernel kernel =
      panel_kernel<Element, vectors>(device, spmm, a.blocks(), a.block_rows,
                                     [a](const auto& panel, std::size_t block, Real* sums)
                                         HWY_ATTR { panel.multiply_block(a, block, sums); });
  kernel.launch = [a, multiply = kernel.launch] {
    a.reorder();
    multiply();
  };
  kernel.details.set("band_rows", static_cast<std::int64_t>(band));
  return kernel;
}

/// A smaller problem for trials, with fewer rows of A. Nothing if the problem is too small for one.
std::optional<problem::Spmm> sample_of(problem::Spmm spmm, std::size_t threads) {
  const auto multiply_adds = [&] { return static_cast<double>(spmm.values.count * spmm.n); };
  if (multiply_adds() < fewest_to_try) return std::nullopt;
  while (spmm.m > 1 && multiply_adds() > most_to_try * static_cast<double>(threads)) {
    spmm.m /= 2;
    spmm.values.count = spmm.row_starts.as<std::uint32_t>()[spmm.m];
  }
  return spmm;
}

Kernel prepare_spmm(CpuDevice& device, const problem::Spmm& spmm) {
  return with_element(spmm.c.type, [&]<class Element>(Element) {
    return in_fastest_way<problem::Spmm>(
        {[&](const auto& given) { return by_bands<Element>(device, given); },
         [&](const auto& given) { return by_rows<Element>(device, given); }},
        spmm, sample_of(spmm, device.threads()));
  });
}

}  // namespace
}  // namespace hotsoak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hotsoak::cpu {
HOTSOAK_DISPATCH(prepare_spmm, problem::Spmm)
}  // namespace hotsoak::cpu
#endif
