#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/options.hpp"
#include "model/plan.hpp"

namespace hotsoak {

class Job;
struct JobContext;

struct RateUnit {
  std::string_view name;
  /// Operations, bytes or updates in one of this unit's numerator.
  double scale;
  /// A rate for each core that no working device falls to; it sets deadlines. 0 sets none.
  double crawl;
  /// Whether it is no rate, but the time of one operation in `scale` seconds, or a ratio.
  bool is_time = false;
};

inline constexpr RateUnit gigaflops{.name = "GFLOP/s", .scale = 1e9, .crawl = 0.1};
inline constexpr RateUnit gigabytes{.name = "GB/s", .scale = 1e9, .crawl = 0.005};
inline constexpr RateUnit megabytes{.name = "MB/s", .scale = 1e6, .crawl = 0.1};
inline constexpr RateUnit microseconds{.name = "us", .scale = 1e-6, .crawl = 0, .is_time = true};
inline constexpr RateUnit milliseconds{.name = "ms", .scale = 1e-3, .crawl = 0, .is_time = true};
inline constexpr RateUnit megaupdates{.name = "MLUPS", .scale = 1e6, .crawl = 1};

/// What one launch does, for one metric.
struct Work {
  std::string_view metric;
  RateUnit unit;
  double count;
};

/// Which side of a device chooses the rung of the default sizes.
enum class SizedBy : std::uint8_t { cores, cache };

/// The part of the hardware that bounds a case.
struct Limit {
  /// A real type, for its multiply-adds in GFLOP/s, or `memory`, in GB/s. Empty if neither does.
  std::string name;
  /// How much of it a rate of one takes.
  double per_rate = 1;
};

enum class RunsOn : std::uint8_t {
  each_device,
  /// The CPU alone.
  host,
  /// Every GPU and the CPU at once.
  whole_node
};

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
  RunsOn runs_on = RunsOn::each_device;
  /// Whether a sample is one launch, so that every launch is checked.
  bool checks_every_launch = false;
  /// For a workload that is meant to go on, if no length is given.
  Seconds default_duration{};
  /// The option that `--fill-memory` raises.
  std::string_view fills_memory_by{};
  /// What libraries may take besides the footprint, as a multiple of it.
  double workspace = 0;
  /// The one back end that runs it, on any device. Such a workload needs a GPU by default.
  std::string_view backend{};
  /// Whether the case's own process drives its partners.
  bool drives_partners = false;

  /// Turns what depends on the device (`all`, a default) into values: one case for each result.
  std::vector<Fields> (*resolve)(Fields, const DeviceInfo&) = nullptr;
  /// Why the case cannot apply here, if it cannot.
  std::string (*obstacle)(const Fields&, const DeviceInfo&) = nullptr;
  /// Sets what the parameters say of where and when the case runs.
  void (*arrange)(const DeviceInfo&, Case&) = nullptr;
  Limit (*limit)(const Fields&) = nullptr;
  /// The parameters to try once more with, if any, after a library gave up for that reason.
  std::optional<Fields> (*retry)(const Fields&, const std::string&) = nullptr;
  /// Throws InputError for values that do not go together.
  void (*validate)(const Fields&) = nullptr;
  std::string (*label)(const Fields&) = nullptr;
  /// The device memory of the problem's arrays.
  Bytes (*footprint)(const Fields&) = nullptr;
  /// The first is `rate`.
  std::vector<Work> (*work)(const Fields&) = nullptr;
  /// Null if this build lacks its library.
  std::unique_ptr<Job> (*make_job)(const JobContext&) = nullptr;
};

std::span<const Workload> catalogue();

/// Throws InputError, naming the nearest.
const Workload& find_workload(std::string_view name);

/// Why a case cannot apply to the device; empty if it can.
std::string obstacle_to(const Workload& workload, const Fields& params, const DeviceInfo& device);

/// For work that matrix units can do in the case's type, and for work that they cannot.
Limit matrix_limit(const Fields& params);
Limit vector_limit(const Fields& params);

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
