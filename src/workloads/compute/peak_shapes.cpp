#include "workloads/compute/peak_shapes.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

/// A GPU's fastest kernels give each multiprocessor a tile of 128 x 256.
constexpr std::size_t gpu_cell = 256;
/// A multiple of the usual register blocks. It is not a power of two, because such rows compete for
/// cache sets.
constexpr std::size_t cpu_cell = 192;
/// fp8 takes only multiples of this.
constexpr std::size_t alignment = 16;

const Workload& gemm() { return find_workload("gemm"); }

std::size_t default_side(const DeviceInfo& device) {
  return static_cast<std::size_t>(
      parse_count(default_of(*find_option(gemm().options, "m"), rung_of(device, gemm().sized_by))));
}

}  // namespace

PeakShapes::PeakShapes(Fields params, const DeviceInfo& device, Bytes free_memory)
    : held_(std::move(params)),
      most_memory_{free_memory.count / 4},
      cores_(std::max<std::size_t>(device.cores, 1)),
      side_(default_side(device)),
      cell_(std::min(device.is_gpu() ? gpu_cell : cpu_cell, std::bit_floor(side_ / 2))),
      tiles_in_cell_(device.is_gpu() ? 2 : 1) {}

std::vector<Fields> PeakShapes::first() const {
  std::vector<Fields> shapes;
  add(side_, side_, side_, shapes);
  const double default_waves = static_cast<double>(side_ * side_ * tiles_in_cell_) /
                               static_cast<double>(cell_ * cell_ * cores_);
  std::vector<Grid> grids;
  for (const double share : {0.5, 0.125, 0.25, 1.0, 0.0625, 2.0}) {
    const auto waves = static_cast<std::size_t>(std::max(std::round(share * default_waves), 1.0));
    const Grid grid = grid_of(std::max<std::size_t>(waves * cores_ / tiles_in_cell_, 1));
    add(grid.rows * cell_, grid.columns * cell_, side_, shapes);
    grids.push_back(grid);
  }
  for (const std::size_t side : {side_ / 2, side_ / 4}) add(side, side, side_, shapes);
  if (held_.has("m") || held_.has("n")) return shapes;
  for (const Grid& grid : grids) add(grid.columns * cell_, grid.rows * cell_, side_, shapes);
  return shapes;
}

std::vector<Fields> PeakShapes::variations_of(const Fields& shape) const {
  std::vector<Fields> shapes;
  for (const std::size_t k : {2 * side_, side_ / 2, 3 * side_ / 2, side_ / 4, 4 * side_})
    add(shape.count("m"), shape.count("n"), k, shapes);
  return shapes;
}

PeakShapes::Grid PeakShapes::grid_of(std::size_t cells) const {
  const auto across = [&](std::string_view key) {
    return std::max<std::size_t>(cells / ((held_.count(key) + cell_ - 1) / cell_), 1);
  };
  if (held_.has("m")) return {.rows = 1, .columns = across("m")};
  if (held_.has("n")) return {.rows = across("n"), .columns = 1};
  Grid best{.rows = 1, .columns = cells};
  double best_score = -HUGE_VAL;
  for (std::size_t rows = 1; rows * rows <= cells; ++rows) {
    const std::size_t columns = cells / rows;
    // A narrow output reads more data for each operation. Doubling the aspect ratio is assumed to
    // cost 2%.
    const double score =
        (static_cast<double>(rows * columns) / static_cast<double>(cells)) -
        (0.02 * std::log2(static_cast<double>(columns) / static_cast<double>(rows)));
    if (score <= best_score) continue;
    best_score = score;
    best = {.rows = rows, .columns = columns};
  }
  return best;
}

void PeakShapes::add(std::size_t m, std::size_t n, std::size_t k,
                     std::vector<Fields>& shapes) const {
  Fields shape{{"dtype", held_.text("dtype")}, {"batch", *held_.find("batch")}};
  for (const auto& [key, size] : {std::pair{"m", m}, {"n", n}, {"k", k}}) {
    const std::size_t aligned = (size + alignment - 1) / alignment * alignment;
    shape.set(key, static_cast<std::int64_t>(held_.has(key) ? held_.count(key) : aligned));
  }
  if (gemm().footprint(shape) <= most_memory_ && std::ranges::count(shapes, shape) == 0)
    shapes.push_back(std::move(shape));
}

}  // namespace hotsoak
