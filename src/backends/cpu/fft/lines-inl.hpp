// Transforms one line in each lane of a vector, so that no butterfly moves data between lanes.
// Included once for each instruction set.
#if defined(HOTSOAK_FFT_LINES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HOTSOAK_FFT_LINES_INL
#undef HOTSOAK_FFT_LINES_INL
#else
#define HOTSOAK_FFT_LINES_INL
#endif

#include <array>
#include <numbers>

#include "backends/cpu/fft/plan.hpp"
#include "backends/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hotsoak::cpu::HWY_NAMESPACE {

/// The same point of each lane's line. A tile is an array of these.
template <class Tag>
struct Point {
  hn::Vec<Tag> re, im;
};

template <class Tag>
HWY_INLINE Point<Tag> operator+(Point<Tag> a, Point<Tag> b) {
  return {hn::Add(a.re, b.re), hn::Add(a.im, b.im)};
}

template <class Tag>
HWY_INLINE Point<Tag> operator-(Point<Tag> a, Point<Tag> b) {
  return {hn::Sub(a.re, b.re), hn::Sub(a.im, b.im)};
}

template <class Tag>
HWY_INLINE Point<Tag> operator*(Point<Tag> a, const std::complex<hn::TFromD<Tag>>& factor) {
  const auto re = hn::Set(Tag(), factor.real());
  const auto im = hn::Set(Tag(), factor.imag());
  return {hn::NegMulAdd(a.im, im, hn::Mul(a.re, re)), hn::MulAdd(a.re, im, hn::Mul(a.im, re))};
}

/// sum + a·factor.
template <class Tag>
HWY_INLINE Point<Tag> add_scaled(Point<Tag> sum, Point<Tag> a, hn::TFromD<Tag> factor) {
  const auto all = hn::Set(Tag(), factor);
  return {hn::MulAdd(a.re, all, sum.re), hn::MulAdd(a.im, all, sum.im)};
}

template <class Tag>
HWY_INLINE Point<Tag> plus_i_times(Point<Tag> a, Point<Tag> b) {
  return {hn::Sub(a.re, b.im), hn::Add(a.im, b.re)};
}

template <class Tag>
HWY_INLINE Point<Tag> minus_i_times(Point<Tag> a, Point<Tag> b) {
  return {hn::Add(a.re, b.im), hn::Sub(a.im, b.re)};
}

/// A forward transform between two of these is an inverse one.
template <class Tag>
HWY_INLINE Point<Tag> swapped(Point<Tag> a) {
  return {a.im, a.re};
}

template <class Tag>
HWY_INLINE std::array<Point<Tag>, 4> transform_four(Point<Tag> a, Point<Tag> b, Point<Tag> c,
                                                    Point<Tag> d) {
  return {(a + c) + (b + d), minus_i_times(a - c, b - d), (a + c) - (b + d),
          plus_i_times(a - c, b - d)};
}

/// For a butterfly of odd radix: the sum and the difference of inputs i and -i.
template <class Tag, std::size_t Radix>
struct Pairs {
  std::array<Point<Tag>, ((Radix == 0 ? fft::largest_radix : Radix) / 2) + 1> sums, differences;
};

/// One butterfly, in place. A `Radix` of 0 stands for the stage's own, which is odd.
template <class Tag, std::size_t Radix, bool HasTwiddles>
struct Butterfly {
  using Real = hn::TFromD<Tag>;

  Point<Tag>* first;
  std::size_t span;
  const std::complex<Real>* twiddles;

  [[nodiscard]] HWY_INLINE Point<Tag> in(std::size_t i) const { return first[i * span]; }
  HWY_INLINE void out(std::size_t i, Point<Tag> value) const {
    first[i * span] = HasTwiddles && i > 0 ? value * twiddles[i - 1] : value;
  }

  HWY_INLINE void run(std::size_t radix, const std::complex<Real>* roots,
                      Pairs<Tag, Radix>& pairs) const {
    if constexpr (Radix == 2) {
      const Point<Tag> difference = in(0) - in(1);
      out(0, in(0) + in(1));
      out(1, difference);
    } else if constexpr (Radix == 4) {
      const auto outputs = transform_four(in(0), in(1), in(2), in(3));
      HWY_UNROLL(4)
      for (std::size_t i = 0; i < 4; ++i) out(i, outputs[i]);
    } else if constexpr (Radix == 8) {
      run_eight();
    } else {
      run_odd(radix, roots, pairs);
    }
  }

  HWY_INLINE void run_eight() const {
    constexpr Real half_root = std::numbers::sqrt2_v<Real> / 2;
    const auto even = transform_four(in(0), in(2), in(4), in(6));
    const auto odd = transform_four(in(1), in(3), in(5), in(7));
    out(0, even[0] + odd[0]);
    out(4, even[0] - odd[0]);
    out(2, minus_i_times(even[2], odd[2]));
    out(6, plus_i_times(even[2], odd[2]));
    out(1, add_scaled(even[1], minus_i_times(odd[1], odd[1]), half_root));
    out(5, add_scaled(even[1], minus_i_times(odd[1], odd[1]), -half_root));
    out(3, add_scaled(even[3], plus_i_times(odd[3], odd[3]), -half_root));
    out(7, add_scaled(even[3], plus_i_times(odd[3], odd[3]), half_root));
  }

  /// Inputs i and -i meet the same cosine, and so do outputs k and -k.
  HWY_INLINE void run_odd(std::size_t radix, const std::complex<Real>* roots,
                          Pairs<Tag, Radix>& pairs) const {
    auto& [sums, differences] = pairs;
    const Point<Tag> zeroth = in(0);
    Point<Tag> total = zeroth;
    for (std::size_t i = 1; i <= radix / 2; ++i) {
      sums[i] = in(i) + in(radix - i);
      differences[i] = in(i)-in(radix - i);
      total = total + sums[i];
    }
    out(0, total);
    for (std::size_t k = 1; k <= radix / 2; ++k) {
      Point<Tag> cosines = zeroth;
      Point<Tag> sines{hn::Zero(Tag()), hn::Zero(Tag())};
      for (std::size_t i = 1, turn = k; i <= radix / 2; ++i) {
        cosines = add_scaled(cosines, sums[i], roots[turn].real());
        sines = add_scaled(sines, differences[i], roots[turn].imag());
        turn = turn + k < radix ? turn + k : turn + k - radix;
      }
      out(k, plus_i_times(cosines, sines));
      out(radix - k, minus_i_times(cosines, sines));
    }
  }
};

template <class Tag, std::size_t Radix>
HWY_NOINLINE void run_stage(const fft::Stage<hn::TFromD<Tag>>& stage, Point<Tag>* first,
                            const Point<Tag>* last) {
  const std::size_t radix = Radix == 0 ? stage.radix : Radix;
  const std::size_t span = stage.span;
  const auto* roots = stage.roots.data();
  const auto* twiddles = stage.twiddles.data();
  Pairs<Tag, Radix> pairs{};
  for (; first < last; first += radix * span) {
    Butterfly<Tag, Radix, false>{first, span, nullptr}.run(radix, roots, pairs);
    for (std::size_t i = 1; i < span; ++i)
      Butterfly<Tag, Radix, true>{first + i, span, twiddles + (i * (radix - 1))}.run(radix, roots,
                                                                                     pairs);
  }
}

template <class Tag>
class LineTransform {
 public:
  using Real = hn::TFromD<Tag>;

  explicit LineTransform(std::size_t length) : plan_(length) {
    if (plan_.chirp.empty()) return;
    std::vector<Point<hn::CappedTag<Real, 1>>> wave(plan_.size(), point_of({}));
    for (std::size_t k = 0; k < length; ++k) {
      wave[k] = wave[(wave.size() - k) % wave.size()] =
          point_of(std::conj(plan_.chirp[k]) / static_cast<Real>(wave.size()));
    }
    run_stages(wave.data(), 0);
    for (const std::size_t place : plan_.places)
      filter_.emplace_back(hn::GetLane(wave[place].re), hn::GetLane(wave[place].im));
  }

  /// The points that a tile must have room for.
  [[nodiscard]] std::size_t room() const { return plan_.size() * (filter_.empty() ? 1 : 2); }
  /// Where `run` leaves each frequency.
  [[nodiscard]] const std::size_t* places() const { return plan_.places.data(); }

  void run(Point<Tag>* tile) const {
    if (filter_.empty()) {
      run_stages(tile, 0);
      return;
    }
    // Bluestein's algorithm: a convolution with the chirp, by two transforms of a smooth length.
    const std::size_t length = plan_.chirp.size();
    for (std::size_t k = 0; k < plan_.size(); ++k)
      tile[k] =
          k < length ? tile[k] * plan_.chirp[k] : Point<Tag>{hn::Zero(Tag()), hn::Zero(Tag())};
    run_stages(tile, 0);
    Point<Tag>* filtered = tile + plan_.size();
    for (std::size_t k = 0; k < plan_.size(); ++k)
      filtered[k] = swapped(tile[places()[k]] * filter_[k]);
    run_stages(filtered, 0);
    for (std::size_t k = 0; k < length; ++k)
      tile[places()[k]] = swapped(filtered[places()[k]]) * plan_.chirp[k];
  }

 private:
  static Point<hn::CappedTag<Real, 1>> point_of(std::complex<Real> value) {
    const hn::CappedTag<Real, 1> one;
    return {hn::Set(one, value.real()), hn::Set(one, value.imag())};
  }

  /// Depth first, until a part fits in the first-level cache.
  template <class Lanes>
  void run_stages(Point<Lanes>* part, std::size_t level) const {
    constexpr std::size_t cached_points = 16384 / sizeof(Point<Lanes>);
    const std::size_t size = level == 0 ? plan_.size() : plan_.stages[level - 1].span;
    for (; level < plan_.stages.size(); ++level) {
      const fft::Stage<Real>& stage = plan_.stages[level];
      switch (stage.radix) {
        case 2: run_stage<Lanes, 2>(stage, part, part + size); break;
        case 3: run_stage<Lanes, 3>(stage, part, part + size); break;
        case 4: run_stage<Lanes, 4>(stage, part, part + size); break;
        case 5: run_stage<Lanes, 5>(stage, part, part + size); break;
        case 8: run_stage<Lanes, 8>(stage, part, part + size); break;
        default: run_stage<Lanes, 0>(stage, part, part + size);
      }
      if (size <= cached_points) continue;
      for (std::size_t i = 0; i < stage.radix; ++i) run_stages(part + (i * stage.span), level + 1);
      return;
    }
  }

  fft::Plan<Real> plan_;
  /// The spectrum of the chirp's conjugate.
  std::vector<std::complex<Real>> filter_;
};

}  // namespace hotsoak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
