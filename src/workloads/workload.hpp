#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/options.hpp"
#include "core/plan.hpp"

namespace hotsoak {

class Job;
struct JobContext;

struct RateUnit {
  std::string_view name;
  /// Operations, bytes or updates in one of this unit's numerator.
  double scale;
  /// A rate for each core that no working device falls to; it sets deadlines. 0 sets none.
  double crawl;
};

inline constexpr RateUnit gigaflops{.name = "GFLOP/s", .scale = 1e9, .crawl = 0.1};
inline constexpr RateUnit gigabytes{.name = "GB/s", .scale = 1e9, .crawl = 0.005};
inline constexpr RateUnit megaupdates{.name = "MLUPS", .scale = 1e6, .crawl = 1};

/// What one launch does, for one metric.
struct Work {
  std::string_view metric;
  RateUnit unit;
  double count;
};

/// Which side of a device chooses the rung of the default sizes.
enum class SizedBy : std::uint8_t { cores, cache };

/// What to run, how much work it is and how to check it.
struct Workload {
  std::string_view name;
  std::string_view group;
  std::string_view summary;
  /// For help and the manual: the counting convention, and the check against an independent answer.
  std::string_view counts;
  std::string_view check;
  SizedBy sized_by = SizedBy::cores;
  std::vector<Option> options;
  /// The option that fixes the launches in a sample. Without one they are as many as timing needs.
  std::string_view launches_option{};
  /// Throws InputError for values that do not go together.
  void (*validate)(const Fields&) = nullptr;
  std::string (*label)(const Fields&) = nullptr;
  /// The device memory of the problem's arrays.
  Bytes (*footprint)(const Fields&) = nullptr;
  /// The first is `rate`.
  std::vector<Work> (*work)(const Fields&) = nullptr;
  std::unique_ptr<Job> (*make_job)(const JobContext&) = nullptr;
};

std::span<const Workload> catalogue();

/// Throws InputError, naming the nearest.
const Workload& find_workload(std::string_view name);

/// The rung of default sizes, from what the device is and never from how fast it runs.
std::size_t rung_of(const DeviceInfo& device, SizedBy sized_by);

/// The `dtype` row for the four real types and `more`.
Option dtype_option(std::span<const std::string_view> more = {});

inline constexpr std::array<std::string_view, 2> complex_types{"c64", "c128"};
inline constexpr std::array<std::string_view, 4> matrix_types{"tf32", "fp8", "c64", "c128"};

/// The size of `elements` of the case's type.
Bytes bytes_of(const Fields& params, double elements);

/// Real operations in a multiply-add of the case's type: 2, or 8 if it is complex.
double flops_per_multiply_add(const Fields& params);

/// The values of `keys` with `x` between them.
std::string shape_label(const Fields& params, std::initializer_list<std::string_view> keys);

}  // namespace hotsoak
