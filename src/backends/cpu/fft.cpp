// A 3-D transform in two passes, whose plans fit in a core's cache: first each plane, then the
// slowest axis a few columns at a time. Such plans are quick to tune, while a plan for the whole
// array takes many seconds.

#include <algorithm>
#include <array>
#include <cstring>

#include "backends/cpu/cpu_device.hpp"
#include "backends/cpu/fft_library.hpp"
#include "backends/cpu/team.hpp"
#include "backends/cpu/trial.hpp"

namespace hotsoak::cpu {
namespace {

unsigned planning_effort(std::size_t points) {
  constexpr std::size_t most_to_measure = 1U << 20U;
  return points <= most_to_measure ? FFTW_MEASURE : FFTW_ESTIMATE;
}

template <class Real>
class Transform {
 public:
  Transform(CpuDevice& device, const problem::Fft& fft, FftLibrary<Real> library)
      : library_(std::move(library)),
        fft_(fft),
        // A leading axis of one point would leave a single plane, and so a single thread.
        length_(fft.nx > 1 ? fft.nx : fft.ny),
        plane_rows_(fft.nx > 1 ? fft.ny : 1),
        plane_in_(plane_rows_ * fft.nz),
        plane_out_(plane_rows_ * fft.out_nz()),
        tiles_((plane_out_ + tile_columns - 1) / tile_columns) {
    plan_planes(device);
    if (length_ > 1) plan_columns(device);
  }

  [[nodiscard]] bool has_plans() const { return plane_plan_ && (length_ == 1 || column_plan_); }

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
  using Api = FftLibrary<Real>;
  using Complex = Api::Complex;
  using Plan = std::shared_ptr<typename Api::Plan>;

  /// Four cache lines, so that each visit to a plane is worth its miss.
  static constexpr std::size_t tile_columns = 256 / sizeof(Complex);
  static constexpr std::size_t in_line = 64 / sizeof(Complex);
  /// What FFTW's vector code needs of every array.
  static constexpr std::size_t alignment = 16;

  struct Staging {
    Scratch in, out;
  };

  Plan own(Api::Plan* plan) const {
    return plan == nullptr ? Plan() : Plan(plan, library_.destroy);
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
    plane_plan_ =
        own(is_complex(in.type)
                ? library_.plan_complex(2, shape.data(), 1, in.as<Complex>(), nullptr, 1, 0,
                                        out.as<Complex>(), nullptr, 1, 0, FFTW_FORWARD, flags)
                : library_.plan_real(2, shape.data(), 1, in.as<Real>(), nullptr, 1, 0,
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
    column_plan_ = own(library_.plan_complex(1, &length, columns, tile, nullptr, columns, 1, tile,
                                             nullptr, columns, 1, FFTW_FORWARD,
                                             planning_effort(length_ * tile_columns)));
  }

  void transform_plane(std::size_t plane, std::size_t thread) const {
    const View in = fft_.in.slice(plane * plane_in_, plane_in_);
    const View out = fft_.out.slice(plane * 2 * plane_out_, 2 * plane_out_);
    const bool staged = !staging_.empty();
    const View from = staged ? staging_[thread].in.view : in;
    const View to = staged ? staging_[thread].out.view : out;
    if (staged) std::memcpy(from.address, in.address, in.bytes());
    if (is_complex(in.type)) {
      library_.run_complex(plane_plan_.get(), from.as<Complex>(), to.as<Complex>());
    } else {
      library_.run_real(plane_plan_.get(), from.as<Real>(), to.as<Complex>());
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
      // Rows are a whole plane apart, too far for the hardware prefetcher.
      const Complex* later = corner + (std::min(row + 8, length_ - 1) * plane_out_);
      for (std::size_t i = 0; i < columns + in_line - 1; i += in_line)
        __builtin_prefetch(later + std::min(i, columns - 1), 0, 2);
      std::memcpy(tile + (row * tile_columns), corner + (row * plane_out_),
                  columns * sizeof(Complex));
    }
    library_.run_complex(column_plan_.get(), tile, tile);
    for (std::size_t row = 0; row < length_; ++row) {
      std::memcpy(corner + (row * plane_out_), tile + (row * tile_columns),
                  columns * sizeof(Complex));
    }
  }

  Api library_;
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

/// A smaller problem for trials, on the same arrays. Nothing if the problem is too small for a
/// trial.
std::optional<problem::Fft> sample_of(problem::Fft fft, std::size_t threads) {
  const auto points = [&] { return fft.batch * fft.nx * fft.ny * fft.nz; };
  if (points() < 1U << 16U) return std::nullopt;
  for (std::size_t* side : {&fft.batch, &fft.nx, &fft.ny, &fft.nz}) {
    while (*side > 1 && points() > threads << 21U) *side /= 2;
  }
  return fft;
}

template <class Real>
Kernel kernel_of(CpuDevice& device, const problem::Fft& fft) {
  const auto way_of = [&](const FftLibrary<Real>& library) -> Way<problem::Fft> {
    return [&device, library](const problem::Fft& given) -> std::optional<Kernel> {
      const Transform<Real> transform(device, given, library);
      if (!transform.has_plans()) return std::nullopt;
      return Kernel{.launch = [transform] { transform.run(); }, .implementation = library.name};
    };
  };
  std::vector ways{way_of(fftw_library<Real>())};
  const auto sample = sample_of(fft, device.threads());
  if (const auto mkl = sample ? mkl_library<Real>() : std::nullopt) ways.push_back(way_of(*mkl));
  return in_fastest_way(ways, fft, sample);
}

/// The fewest transforms that divide the batch and keep every thread busy.
std::size_t group_size(const problem::Fft& fft, std::size_t threads) {
  const std::size_t points = fft.nx * fft.ny * fft.nz;
  const std::size_t fewest =
      std::max((threads << 18U) / points, fft.nx * fft.ny == 1 ? threads : 1);
  std::size_t size = std::min(fewest, fft.batch);
  while (fft.batch % size != 0) ++size;
  return size;
}

/// The libraries have no half types. So a group of transforms at a time is converted to fp32 and
/// back, which is part of every launch and so of its time.
Kernel widened(CpuDevice& device, const problem::Fft& fft) {
  problem::Fft wide = fft;
  wide.batch = group_size(fft, device.threads());
  const std::size_t groups = fft.batch / wide.batch;
  const Scratch in = allocate_array(device, fft.in.count / groups, DType::fp32);
  const Scratch out = allocate_array(device, fft.out.count / groups, DType::fp32);
  wide.in = in.view;
  wide.out = out.view;
  Kernel kernel = kernel_of<float>(device, wide);
  std::vector<std::function<void()>> widenings;
  std::vector<std::function<void()>> narrowings;
  for (std::size_t group = 0; group < groups; ++group) {
    const auto part = [=](View whole) {
      return whole.slice(group * (whole.count / groups), whole.count / groups);
    };
    widenings.push_back(prepare_conversion(device, {.in = part(fft.in), .out = in.view}).launch);
    narrowings.push_back(prepare_conversion(device, {.in = out.view, .out = part(fft.out)}).launch);
  }
  kernel.launch = [widenings, narrowings, transform = kernel.launch,
                   kept_alive = std::array{in.buffer, out.buffer}] {
    for (std::size_t group = 0; group < widenings.size(); ++group) {
      widenings[group]();
      transform();
      narrowings[group]();
    }
  };
  kernel.details.set("computed_in", "fp32");
  return kernel;
}

}  // namespace

Kernel prepare_fft(CpuDevice& device, const problem::Fft& fft) {
  if (is_half(fft.in.type)) return widened(device, fft);
  return fft.out.type == DType::fp64 ? kernel_of<double>(device, fft)
                                     : kernel_of<float>(device, fft);
}

}  // namespace hotsoak::cpu
