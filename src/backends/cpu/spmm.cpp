#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/spmm.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hotsoak::cpu::HWY_NAMESPACE {
namespace {

/// B is packed in panels of this many vectors' width, narrow enough to stay in the second-level
/// cache while every row of A passes over them.
constexpr std::size_t panel_vectors = 4;

template <class Element>
std::size_t panel_width() {
  return panel_vectors * hn::Lanes(FullTag<Element>());
}

/// A panel's rows are a page or more apart, too far for the hardware prefetcher.
constexpr std::size_t rows_ahead = 8;

template <class Element>
HWY_INLINE void fetch_piece(const Element* from, std::size_t ahead, std::size_t length) {
  for (std::size_t i = 0; i < length; i += per_line<Element>)
    fetch_to_second_level(from, ahead + i);
}

/// Scalable vectors cannot be held in an array.
template <class Real, class... Sums>
HWY_INLINE void add_entry(Real value, const Real* dense, Sums&... sum) {
  const FullTag<Real> tag;
  std::size_t at = 0;
  ((sum = hn::MulAdd(hn::Set(tag, value), hn::Load(tag, dense + (at++ * hn::Lanes(tag))), sum)),
   ...);
}

template <class Element>
void pack_panel(const problem::Spmm& spmm, std::size_t column, RealFor<Element>* panel) {
  const FullTag<Element> tag;
  const std::size_t width = panel_width<Element>();
  for (std::size_t row = 0; row < spmm.k; ++row, panel += width) {
    const Element* from = spmm.b.as<Element>() + (row * spmm.n) + column;
    fetch_piece(from, rows_ahead * spmm.n, width);
    if (column + width <= spmm.n) {
      for (std::size_t i = 0; i < width; i += hn::Lanes(tag))
        hn::Store(load(tag, from + i), tag, panel + i);
    } else {
      for (std::size_t i = 0; i < width; ++i) panel[i] = column + i < spmm.n ? widen(from[i]) : 0;
    }
  }
}

template <class Element>
HWY_INLINE void multiply_row(const problem::Spmm& spmm, std::size_t row,
                             const RealFor<Element>* panel, Element* out) {
  const FullTag<Element> tag;
  const std::size_t lanes = hn::Lanes(tag);
  const auto* columns = spmm.columns.as<std::uint32_t>();
  const auto* values = spmm.values.as<Element>();
  const auto* starts = spmm.row_starts.as<std::uint32_t>();
  auto sum0 = hn::Zero(tag);
  auto sum1 = sum0;
  auto sum2 = sum0;
  auto sum3 = sum0;
  for (std::size_t entry = starts[row], end = starts[row + 1]; entry < end; ++entry) {
    add_entry(widen(values[entry]), panel + (columns[entry] * panel_vectors * lanes), sum0, sum1,
              sum2, sum3);
  }
  store(tag, sum0, out);
  store(tag, sum1, out + lanes);
  store(tag, sum2, out + (2 * lanes));
  store(tag, sum3, out + (3 * lanes));
}

/// A share is a run of the rows of all panels, one panel after another.
template <class Element>
void spmm_share(const problem::Spmm& spmm, View panels, Share share) {
  const std::size_t width = panel_width<Element>();
  auto* panel = panels.as<RealFor<Element>>() + (share.thread * spmm.k * width);
  std::array<Element, panel_vectors * HWY_MAX_LANES_D(FullTag<Element>)> last_columns{};
  for (std::size_t index = share.first; index < share.last; ++index) {
    const std::size_t column = index / spmm.m * width;
    const std::size_t row = index % spmm.m;
    if (index == share.first || row == 0) pack_panel<Element>(spmm, column, panel);
    Element* out = spmm.c.as<Element>() + (row * spmm.n) + column;
    fetch_piece(out, 2 * spmm.n, width);
    const bool whole = column + width <= spmm.n;
    multiply_row(spmm, row, panel, whole ? out : last_columns.data());
    if (!whole) std::copy_n(last_columns.data(), spmm.n - column, out);
  }
}

Kernel prepare_spmm(CpuDevice& device, const problem::Spmm& spmm) {
  const DType type = spmm.c.type;
  const std::size_t width =
      with_element(type, [](auto element) { return panel_width<decltype(element)>(); });
  const Scratch panels =
      allocate_array(device, device.threads() * spmm.k * width, accumulator_of(type));
  return shared_kernel(
      type, (spmm.n + width - 1) / width * spmm.m, 1,
      [=](auto element, Share share) { spmm_share<decltype(element)>(spmm, panels.view, share); });
}

}  // namespace
}  // namespace hotsoak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hotsoak::cpu {
HOTSOAK_DISPATCH(prepare_spmm, problem::Spmm)
}  // namespace hotsoak::cpu
#endif
