// A 3-D transform in two passes over memory: both axes of each plane while it is in a core's cache,
// and then the slowest axis.

#include "backends/cpu/fft/transform.hpp"

// A struct cannot hold scalable vectors, so Arm takes NEON.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (HOTSOAK_UNUSED_TARGETS | HWY_ALL_SVE)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/fft/transform.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/fft/axes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hotsoak::cpu::HWY_NAMESPACE {
namespace {

/// With one lane where there are too few lines to fill a vector or to occupy the threads. `abreast`
/// of the lines can share a tile.
template <template <class> class Kind, class Real, class Given>
std::unique_ptr<Axis> axis_for(const Given& given, const problem::Fft& fft, std::size_t length,
                               std::size_t abreast, std::size_t threads) {
  const std::size_t lines = fft.batch * fft.nx * fft.ny * fft.nz / length;
  if (abreast >= hn::MaxLanes(FullTag<Real>()) && lines >= 4 * threads &&
      length <= longest_vector_line)
    return std::make_unique<Kind<FullTag<Real>>>(given);
  return std::make_unique<Kind<SingleTag<Real>>>(given);
}

template <class Real>
std::unique_ptr<Axis> column_axis(const Matrices& matrices, const problem::Fft& fft,
                                  std::size_t threads) {
  if (matrices.rows == 1) return nullptr;
  return axis_for<ColumnAxis, Real>(matrices, fft, matrices.rows, matrices.columns, threads);
}

/// The bytes from one thread's scratch memory to the next one's.
std::size_t stride_of(const Axis& axis) { return hwy::RoundUpTo(axis.room().count, 4096); }

class Transform {
 public:
  template <class Real>
  Transform(CpuDevice& device, const problem::Fft& fft, Real /*type*/)
      : fft_(fft),
        threads_(device.threads()),
        // A row must fill a block of a vector.
        z_(axis_for<RowAxis, Real>(fft, fft, fft.nz, fft.nz < 4 ? 0 : fft.batch * fft.nx * fft.ny,
                                   threads_)),
        y_(column_axis<Real>(
            {.array = fft.out, .rows = fft.ny, .columns = fft.out_nz(), .at_once = {128}}, fft,
            threads_)),
        x_(column_axis<Real>(
            {.array = fft.out, .rows = fft.nx, .columns = fft.ny * fft.out_nz(), .at_once = {1024}},
            fft, threads_)),
        // Few enough to stay in the last cache between the passes, if that leaves each thread
        // enough planes.
        group_(std::max(y_ || x_ ? hwy::DivCeil(16 * threads_, fft.nx) : 1,
                        fewest_to_share(fft, threads_))) {
    std::size_t room = goes_by_planes(fft.batch) ? threads_ * plane_stride() : 0;
    for (const Axis* axis : {z_.get(), y_.get(), x_.get()}) {
      if (axis == nullptr) continue;
      const std::size_t busy = std::min(threads_, hwy::DivCeil(axis->pieces(), axis->granule()));
      room = std::max(room, busy * stride_of(*axis));
    }
    room_ = allocate_array(device, room, DType::fp8);
  }

  void run() const {
    for (std::size_t first = 0; first < fft_.batch; first += group_) {
      const std::size_t items = std::min(group_, fft_.batch - first);
      if (goes_by_planes(items)) {
        share_out(items * fft_.nx, 1, [&](Share planes) {
          run_planes((first * fft_.nx) + planes.first, (first * fft_.nx) + planes.last,
                     room_.view.address + (planes.thread * plane_stride()));
        });
      } else {
        run_axis(*z_, first, items);
        if (y_) run_axis(*y_, first, items);
      }
      if (x_) run_axis(*x_, first, items);
    }
  }

 private:
  [[nodiscard]] bool goes_by_planes(std::size_t items) const {
    return y_ && items * fft_.nx >= 4 * threads_;
  }
  [[nodiscard]] std::size_t plane_stride() const {
    return std::max(stride_of(*z_), stride_of(*y_));
  }

  void run_axis(const Axis& axis, std::size_t first_item, std::size_t items) const {
    const std::size_t in_item = axis.pieces() / fft_.batch;
    const std::size_t start = first_item * in_item;
    share_out(items * in_item, axis.granule(), [&](Share share) {
      axis.run(start + share.first, start + share.last,
               room_.view.address + (share.thread * stride_of(axis)));
    });
  }

  void run_planes(std::size_t first, std::size_t last, std::byte* room) const {
    const std::size_t bands = y_->pieces() / (fft_.batch * fft_.nx);
    for (std::size_t plane = first, row = first * fft_.ny; plane < last; ++plane) {
      // A tile may run on into the next plane.
      const std::size_t rows = hwy::RoundUpTo((plane + 1 - first) * fft_.ny, z_->granule());
      const std::size_t end = std::min((first * fft_.ny) + rows, last * fft_.ny);
      z_->run(std::exchange(row, end), end, room);
      y_->run(plane * bands, (plane + 1) * bands, room);
    }
  }

  problem::Fft fft_;
  std::size_t threads_;
  /// None for an axis of one point, but the fastest also copies the input.
  std::unique_ptr<Axis> z_, y_, x_;
  /// How many transforms of the batch go through the passes together.
  std::size_t group_;
  Scratch room_;
};

Kernel prepare_transform(CpuDevice& device, const problem::Fft& fft) {
  const auto transform = fft.out.type == DType::fp64
                             ? std::make_shared<Transform>(device, fft, double{})
                             : std::make_shared<Transform>(device, fft, float{});
  return own_kernel(hwy::TargetName(HWY_TARGET), fft.out.type, [transform] { transform->run(); });
}

}  // namespace
}  // namespace hotsoak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hotsoak::cpu {

std::size_t fewest_to_share(const problem::Fft& fft, std::size_t threads) {
  // Two real rows in each of 16 lanes, the most that any vector has.
  const std::size_t rows_in_tile = fft.nz > longest_vector_line ? 2 : 32;
  const std::size_t rows = fft.nx * fft.ny;
  return std::max((threads << 18U) / (rows * fft.nz), hwy::DivCeil(threads * rows_in_tile, rows));
}

HOTSOAK_DISPATCH(prepare_transform, problem::Fft)

}  // namespace hotsoak::cpu
#endif
