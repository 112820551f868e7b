// A 3-D transform as two sweeps of FFTW plans that fit in a core's cache: each plane, and then the
// slowest axis a few columns at a time. Such plans take a moment to measure, where a plan for the
// whole array takes many seconds.

#include <fftw3.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "backends/cpu/team.hpp"
#include "backends/cpu/widening.hpp"

namespace hotsoak::cpu {
namespace {

template <class Real>
struct Fftw;

template <>
struct Fftw<double> {
  using Plan = fftw_plan_s;
  using Complex = fftw_complex;
  static constexpr auto plan_complex = fftw_plan_many_dft;
  static constexpr auto plan_real = fftw_plan_many_dft_r2c;
  static constexpr auto run_complex = fftw_execute_dft;
  static constexpr auto run_real = fftw_execute_dft_r2c;
  static constexpr auto destroy = fftw_destroy_plan;
  static constexpr auto limit_planning = fftw_set_timelimit;
};

template <>
struct Fftw<float> {
  using Plan = fftwf_plan_s;
  using Complex = fftwf_complex;
  static constexpr auto plan_complex = fftwf_plan_many_dft;
  static constexpr auto plan_real = fftwf_plan_many_dft_r2c;
  static constexpr auto run_complex = fftwf_execute_dft;
  static constexpr auto run_real = fftwf_execute_dft_r2c;
  static constexpr auto destroy = fftwf_destroy_plan;
  static constexpr auto limit_planning = fftwf_set_timelimit;
};

unsigned planning_effort(std::size_t points) {
  constexpr std::size_t most_to_measure = 1U << 20U;
  return points <= most_to_measure ? FFTW_MEASURE : FFTW_ESTIMATE;
}

template <class Real>
class Transform {
 public:
  Transform(CpuDevice& device, const problem::Fft& fft)
      : fft_(fft),
        // A leading axis of one point would leave a single plane, and so a single thread.
        length_(fft.nx > 1 ? fft.nx : fft.ny),
        plane_rows_(fft.nx > 1 ? fft.ny : 1),
        plane_in_(plane_rows_ * fft.nz),
        plane_out_(plane_rows_ * fft.out_nz()),
        tiles_((plane_out_ + tile_columns - 1) / tile_columns) {
    Api::limit_planning(2);
    plan_planes(device);
    if (length_ > 1) plan_columns(device);
  }

  void run() const {
    share_out(fft_.batch * length_, 1, [&](Share planes) {
      for (std::size_t plane = planes.first; plane < planes.last; ++plane)
        transform_plane(plane, planes.thread);
    });
    if (length_ == 1) return;
    share_out(fft_.batch * tiles_, 1, [&](Share tiles) {
      for (std::size_t tile = tiles.first; tile < tiles.last; ++tile)
        transform_tile(tile, tiles.thread);
    });
  }

 private:
  using Api = Fftw<Real>;
  using Complex = Api::Complex;
  using Plan = std::shared_ptr<typename Api::Plan>;

  /// Four cache lines, so that each visit to a plane is worth its miss.
  static constexpr std::size_t tile_columns = 256 / sizeof(Complex);
  /// What FFTW's vector code needs of every array.
  static constexpr std::size_t alignment = 16;

  struct Staging {
    Scratch in, out;
  };

  static Plan own(Api::Plan* plan) {
    if (plan == nullptr) throw CaseError(Outcome::unsupported, "FFTW has no plan for this shape");
    return {plan, Api::destroy};
  }

  void plan_planes(CpuDevice& device) {
    const bool aligned = plane_in_ * size_of(fft_.in.type) % alignment == 0 &&
                         plane_out_ * sizeof(Complex) % alignment == 0;
    for (std::size_t thread = 0;
         thread < (aligned ? 1 : std::min(device.threads(), fft_.batch * length_)); ++thread) {
      staging_.push_back({.in = allocate_array(device, plane_in_, fft_.in.type),
                          .out = allocate_array(device, 2 * plane_out_, fft_.out.type)});
    }
    const View in = staging_.front().in.view;
    const View out = staging_.front().out.view;
    const std::array shape{static_cast<int>(plane_rows_), static_cast<int>(fft_.nz)};
    const unsigned flags = planning_effort(plane_in_) | FFTW_PRESERVE_INPUT;
    plane_plan_ = own(is_complex(in.type)
                          ? Api::plan_complex(2, shape.data(), 1, in.as<Complex>(), nullptr, 1, 0,
                                              out.as<Complex>(), nullptr, 1, 0, FFTW_FORWARD, flags)
                          : Api::plan_real(2, shape.data(), 1, in.as<Real>(), nullptr, 1, 0,
                                           out.as<Complex>(), nullptr, 1, 0, flags));
    if (aligned) staging_.clear();
  }

  void plan_columns(CpuDevice& device) {
    for (std::size_t thread = 0; thread < std::min(device.threads(), fft_.batch * tiles_);
         ++thread) {
      tile_room_.push_back(allocate_array(device, 2 * length_ * tile_columns, fft_.out.type));
    }
    auto* tile = tile_room_.front().view.template as<Complex>();
    const int length = static_cast<int>(length_);
    constexpr int columns = tile_columns;
    column_plan_ =
        own(Api::plan_complex(1, &length, columns, tile, nullptr, columns, 1, tile, nullptr,
                              columns, 1, FFTW_FORWARD, planning_effort(length_ * tile_columns)));
  }

  void transform_plane(std::size_t plane, std::size_t thread) const {
    const View in = fft_.in.slice(plane * plane_in_, plane_in_);
    const View out = fft_.out.slice(plane * 2 * plane_out_, 2 * plane_out_);
    const bool staged = !staging_.empty();
    const View from = staged ? staging_[thread].in.view : in;
    const View to = staged ? staging_[thread].out.view : out;
    if (staged) std::memcpy(from.address, in.address, in.bytes());
    if (is_complex(in.type)) {
      Api::run_complex(plane_plan_.get(), from.as<Complex>(), to.as<Complex>());
    } else {
      Api::run_real(plane_plan_.get(), from.as<Real>(), to.as<Complex>());
    }
    if (staged) std::memcpy(out.address, to.address, out.bytes());
  }

  void transform_tile(std::size_t index, std::size_t thread) const {
    const std::size_t column = index % tiles_ * tile_columns;
    const std::size_t columns = std::min(tile_columns, plane_out_ - column);
    Complex* corner = fft_.out.as<Complex>() + (index / tiles_ * length_ * plane_out_) + column;
    auto* tile = tile_room_[thread].view.template as<Complex>();
    // Unused columns would otherwise be transformed again and again, up to infinity.
    if (columns < tile_columns) std::memset(tile, 0, tile_room_[thread].view.bytes());
    for (std::size_t row = 0; row < length_; ++row) {
      std::memcpy(tile + (row * tile_columns), corner + (row * plane_out_),
                  columns * sizeof(Complex));
    }
    Api::run_complex(column_plan_.get(), tile, tile);
    for (std::size_t row = 0; row < length_; ++row) {
      std::memcpy(corner + (row * plane_out_), tile + (row * tile_columns),
                  columns * sizeof(Complex));
    }
  }

  problem::Fft fft_;
  std::size_t length_;
  std::size_t plane_rows_;
  std::size_t plane_in_;
  std::size_t plane_out_;
  std::size_t tiles_;
  /// For each thread, where planes do not start aligned.
  std::vector<Staging> staging_;
  std::vector<Scratch> tile_room_;
  Plan plane_plan_;
  Plan column_plan_;
};

template <class Real>
Kernel kernel_of(CpuDevice& device, const problem::Fft& fft) {
  return {.launch = [transform = Transform<Real>(device, fft)] { transform.run(); },
          .implementation = static_cast<const char*>(fftw_version)};
}

}  // namespace

Kernel prepare_fft(CpuDevice& device, const problem::Fft& fft) {
  if (fft.out.type == DType::fp64) return kernel_of<double>(device, fft);
  if (!is_half(fft.in.type)) return kernel_of<float>(device, fft);
  Widening widening(device);
  problem::Fft wide = fft;
  wide.in = widening.input(fft.in);
  wide.out = widening.output(fft.out);
  return widening.around(kernel_of<float>(device, wide));
}

}  // namespace hotsoak::cpu
