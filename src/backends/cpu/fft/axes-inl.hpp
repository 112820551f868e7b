// Moves the lines of one axis into tiles and back. Included once for each instruction set.
#if defined(HOTSOAK_FFT_AXES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HOTSOAK_FFT_AXES_INL
#undef HOTSOAK_FFT_AXES_INL
#else
#define HOTSOAK_FFT_AXES_INL
#endif

#include "backends/cpu/fft/lines-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hotsoak::cpu::HWY_NAMESPACE {

/// The transforms along one axis, as numbered pieces of work.
class Axis {
 public:
  Axis() = default;
  Axis(const Axis&) = delete;
  Axis& operator=(const Axis&) = delete;
  Axis(Axis&&) = delete;
  Axis& operator=(Axis&&) = delete;
  virtual ~Axis() = default;

  [[nodiscard]] virtual std::size_t pieces() const = 0;
  /// A run of fewer pieces leaves lanes idle.
  [[nodiscard]] virtual std::size_t granule() const { return 1; }
  /// Of one thread's scratch memory.
  [[nodiscard]] virtual Bytes room() const = 0;
  virtual void run(std::size_t first, std::size_t last, std::byte* room) const = 0;
};

/// The fastest axis, from the input to the output. A piece is a row. Two real rows are transformed
/// as the parts of one complex line.
template <class Tag>
class RowAxis final : public Axis {
 public:
  explicit RowAxis(const problem::Fft& fft)
      : fft_(fft), is_real_(!is_complex(fft.in.type)), line_(fft.nz) {}

  [[nodiscard]] std::size_t pieces() const override { return fft_.batch * fft_.nx * fft_.ny; }
  [[nodiscard]] std::size_t granule() const override { return is_real_ ? 2 * lanes : lanes; }
  [[nodiscard]] Bytes room() const override { return {line_.room() * sizeof(Point<Tag>)}; }

  void run(std::size_t first, std::size_t last, std::byte* room) const override {
    auto* tile = reinterpret_cast<Point<Tag>*>(room);
    auto* parts = reinterpret_cast<Vector*>(room);
    const std::size_t* places = line_.places();
    const std::size_t n = fft_.nz;
    for (std::size_t row = first; row < last; row += granule()) {
      if (!is_real_) {
        gather(rows_of(fft_.in, 2 * n, row, last), parts, 1);
        line_.run(tile);
        scatter(rows_of(fft_.out, 2 * n, row, last),
                [=](std::size_t k) HWY_ATTR { return tile[places[k]]; });
        continue;
      }
      gather(rows_of(fft_.in, n, row, last), parts, 2);
      gather(rows_of(fft_.in, n, row + lanes, last), parts + 1, 2);
      line_.run(tile);
      scatter_part<false>(tile, rows_of(fft_.out, 2 * fft_.out_nz(), row, last));
      scatter_part<true>(tile, rows_of(fft_.out, 2 * fft_.out_nz(), row + lanes, last));
    }
  }

 private:
  using Real = hn::TFromD<Tag>;
  using Vector = hn::Vec<Tag>;
  static constexpr std::size_t lanes = hn::MaxLanes(Tag());
  /// Vectors shuffle fastest within blocks of 16 bytes.
  static constexpr std::size_t in_block = std::min(lanes, 16 / sizeof(Real));
  using Square = std::array<Vector, in_block>;

  struct Rows {
    std::array<Real*, lanes> starts;
    std::size_t length;
  };

  /// Lanes beyond the last row repeat it.
  static Rows rows_of(View array, std::size_t length, std::size_t first, std::size_t last) {
    Rows rows{.starts = {}, .length = length};
    for (std::size_t lane = 0; lane < lanes; ++lane)
      rows.starts[lane] = array.as<Real>() + (std::min(first + lane, last - 1) * length);
    return rows;
  }

  /// Within each block.
  static HWY_INLINE Square transposed(const Square& in) {
    const auto lower = [](auto a, auto b) HWY_ATTR { return hn::InterleaveLower(Tag(), a, b); };
    const auto upper = [](auto a, auto b) HWY_ATTR { return hn::InterleaveUpper(Tag(), a, b); };
    if constexpr (in_block == 4) {
      const Square half{lower(in[0], in[2]), lower(in[1], in[3]), upper(in[0], in[2]),
                        upper(in[1], in[3])};
      return {lower(half[0], half[1]), upper(half[0], half[1]), lower(half[2], half[3]),
              upper(half[2], half[3])};
    } else if constexpr (in_block == 2) {
      return {lower(in[0], in[1]), upper(in[0], in[1])};
    } else {
      return in;
    }
  }

  /// A block from each of every `in_block`-th row.
  template <class Part>
  static HWY_INLINE hn::Vec<Part> load_blocks(Real* const* starts, std::size_t at) {
    if constexpr (hn::MaxLanes(Part()) == in_block) {
      return hn::LoadU(Part(), *starts + at);
    } else {
      using Half = hn::Half<Part>;
      return hn::Combine(Part(), load_blocks<Half>(starts + hn::MaxLanes(Half()), at),
                         load_blocks<Half>(starts, at));
    }
  }

  template <class Part>
  static HWY_INLINE void store_blocks(hn::Vec<Part> blocks, Real* const* starts, std::size_t at) {
    if constexpr (hn::MaxLanes(Part()) == in_block) {
      hn::StoreU(blocks, Part(), *starts + at);
    } else {
      using Half = hn::Half<Part>;
      store_blocks<Half>(hn::LowerHalf(Half(), blocks), starts, at);
      store_blocks<Half>(hn::UpperHalf(Half(), blocks), starts + hn::MaxLanes(Half()), at);
    }
  }

  /// Calls `use` for blocks that cover the rows; the last may overlap the one before. Meanwhile it
  /// fetches the next tile's rows, since the hardware does not foresee this order.
  template <class Use>
  HWY_INLINE void for_blocks(const Rows& rows, std::size_t step, Use use) const {
    const std::size_t next_tile = granule() * rows.length;
    for (std::size_t at = 0; at < rows.length; at += step) {
      for (std::size_t i = 0; i < step * lanes; i += per_line<Real>)
        fetch_to_second_level(rows.starts[0], next_tile + (at * lanes) + i);
      use(std::min(at, rows.length - step));
    }
  }

  HWY_FLATTEN void gather(const Rows& rows, Vector* to, std::size_t pitch) const {
    for_blocks(rows, in_block, [&](std::size_t at) HWY_ATTR {
      Square square{};
      for (std::size_t i = 0; i < in_block; ++i) square[i] = load_blocks<Tag>(&rows.starts[i], at);
      square = transposed(square);
      for (std::size_t i = 0; i < in_block; ++i) to[(at + i) * pitch] = square[i];
    });
  }

  template <class Frequency>
  HWY_FLATTEN void scatter(const Rows& rows, Frequency frequency) const {
    for_blocks(rows, std::max<std::size_t>(in_block, 2), [&](std::size_t at) HWY_ATTR {
      const Point<Tag> point = frequency(at / 2);
      Square square{point.re};
      if constexpr (in_block == 1) store_blocks<Tag>(point.im, rows.starts.data(), at + 1);
      if constexpr (in_block == 2) square = {point.re, point.im};
      if constexpr (in_block == 4) {
        const Point<Tag> next = frequency((at / 2) + 1);
        square = {point.re, point.im, next.re, next.im};
      }
      square = transposed(square);
      for (std::size_t i = 0; i < in_block; ++i) store_blocks<Tag>(square[i], &rows.starts[i], at);
    });
  }

  /// The spectra of the lines' real parts, or of their imaginary ones.
  template <bool Imaginary>
  void scatter_part(const Point<Tag>* tile, const Rows& rows) const {
    scatter(rows, [tile, places = line_.places(), n = fft_.nz](std::size_t k) HWY_ATTR {
      const Point<Tag> own = tile[places[k]];
      const Point<Tag> mirror = tile[places[k == 0 ? 0 : n - k]];
      const Point<Tag> twice =
          Imaginary ? Point<Tag>{hn::Add(own.im, mirror.im), hn::Sub(mirror.re, own.re)}
                    : Point<Tag>{hn::Add(own.re, mirror.re), hn::Sub(own.im, mirror.im)};
      const Vector half = hn::Set(Tag(), 0.5);
      return Point<Tag>{hn::Mul(twice.re, half), hn::Mul(twice.im, half)};
    });
  }

  problem::Fft fft_;
  bool is_real_;
  LineTransform<Tag> line_;
};

/// Complex matrices, one after another.
struct Matrices {
  View array;
  std::size_t rows, columns;
  /// How much of a row to take at a visit. From memory, one cache line is not worth its miss.
  Bytes at_once;
};

/// A slower axis, in place. A piece is a band of one matrix's columns, of which there must be at
/// least as many as lanes.
template <class Tag>
class ColumnAxis final : public Axis {
 public:
  explicit ColumnAxis(const Matrices& matrices)
      : matrices_(matrices),
        line_(matrices.rows),
        // An odd pitch puts the tiles in different cache sets.
        pitch_(line_.room() | 1U),
        width_(lanes * std::max<std::size_t>(std::min(matrices.at_once.count,
                                                      CpuDevice::core_cache().count / 2 / pitch_) /
                                                 sizeof(Point<Tag>),
                                             1)),
        bands_(hwy::DivCeil(matrices.columns - lanes + 1, width_)) {}

  [[nodiscard]] std::size_t pieces() const override {
    return matrices_.array.count / (2 * matrices_.rows * matrices_.columns) * bands_;
  }
  [[nodiscard]] Bytes room() const override {
    return {((width_ / lanes) + 1) * pitch_ * sizeof(Point<Tag>)};
  }

  void run(std::size_t first, std::size_t last, std::byte* room) const override {
    for (std::size_t piece = first; piece < last; ++piece) {
      const std::size_t column = piece % bands_ * width_;
      run_band(matrices_.array.as<Real>() +
                   (2 * ((piece / bands_ * matrices_.rows * matrices_.columns) + column)),
               piece % bands_ + 1 == bands_ ? matrices_.columns - column : width_,
               reinterpret_cast<Point<Tag>*>(room));
    }
  }

 private:
  using Real = hn::TFromD<Tag>;
  static constexpr std::size_t lanes = hn::MaxLanes(Tag());

  /// Turns two vectors of complex numbers into their parts, and back. The columns change lanes,
  /// which does no harm.
  static HWY_INLINE Point<Tag> regrouped(Point<Tag> two) {
    if constexpr (lanes == 1) {
      return two;
    } else {
      return {hn::OddEven(hn::DupEven(two.im), two.re), hn::OddEven(two.im, hn::DupOdd(two.re))};
    }
  }

  /// The last tile may overlap the one before.
  void run_band(Real* corner, std::size_t width, Point<Tag>* tiles) const {
    constexpr std::size_t rows_ahead = 8;
    const std::size_t rows = matrices_.rows;
    const std::size_t step = 2 * matrices_.columns;
    const std::size_t pitch = pitch_;
    const std::size_t count = hwy::DivCeil(width, lanes);
    const auto start_of = [=](std::size_t row, std::size_t tile) {
      return corner + (row * step) + (2 * std::min(tile * lanes, width - lanes));
    };
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t tile = 0; tile < count; ++tile) {
        const Real* from = start_of(row, tile);
        for (std::size_t i = 0; i < 2 * lanes; i += per_line<Real>)
          fetch_to_second_level(from, (rows_ahead * step) + i);
        tiles[(tile * pitch) + row] =
            regrouped({hn::LoadU(Tag(), from), hn::LoadU(Tag(), from + lanes)});
      }
    }
    for (std::size_t tile = 0; tile < count; ++tile) line_.run(tiles + (tile * pitch));
    const std::size_t* places = line_.places();
    for (std::size_t row = 0; row < rows; ++row) {
      const Point<Tag>* points = tiles + places[row];
      for (std::size_t tile = 0; tile < count; ++tile) {
        const Point<Tag> two = regrouped(points[tile * pitch]);
        hn::StoreU(two.re, Tag(), start_of(row, tile));
        hn::StoreU(two.im, Tag(), start_of(row, tile) + lanes);
      }
    }
  }

  Matrices matrices_;
  LineTransform<Tag> line_;
  /// From one tile to the next, in points.
  std::size_t pitch_;
  /// Of a band, in columns. The last band also takes a rest of less than a tile.
  std::size_t width_;
  std::size_t bands_;
};

}  // namespace hotsoak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
