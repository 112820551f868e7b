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
  /// How many operations, bytes or updates one unit counts: 1e9 for GB/s.
  double scale;
  /// A rate per core, in this unit, that every working device exceeds. Deadlines are based on it.
  /// With 0, the unit sets no deadline.
  double slowest_rate;
  /// True if the value is not a rate. It is then a ratio, or the time of one operation in units of
  /// `scale` seconds.
  bool is_time = false;
};

inline constexpr RateUnit gigaflops{.name = "GFLOP/s", .scale = 1e9, .slowest_rate = 0.1};
/// For whole numbers.
inline constexpr RateUnit gigaops{.name = "GOP/s", .scale = 1e9, .slowest_rate = 0.1};
inline constexpr RateUnit gigabytes{.name = "GB/s", .scale = 1e9, .slowest_rate = 0.005};
inline constexpr RateUnit megabytes{.name = "MB/s", .scale = 1e6, .slowest_rate = 0.1};
inline constexpr RateUnit microseconds{
    .name = "us", .scale = 1e-6, .slowest_rate = 0, .is_time = true};
inline constexpr RateUnit milliseconds{
    .name = "ms", .scale = 1e-3, .slowest_rate = 0, .is_time = true};
inline constexpr RateUnit tokens_per_second{.name = "tokens/s", .scale = 1, .slowest_rate = 0};
inline constexpr RateUnit megaupdates{.name = "MLUPS", .scale = 1e6, .slowest_rate = 1};

/// What one launch does, for one metric.
struct Work {
  std::string_view metric;
  RateUnit unit;
  double count;
};

/// Which property of a CPU chooses a workload's default sizes.
enum class SizedBy : std::uint8_t { cores, cache };

/// The part of the hardware that bounds a case.
struct Limit {
  /// A real type (the limit is its arithmetic, in GFLOP/s), `memory` (in GB/s), or empty if neither
  /// limits the case.
  std::string name;
  /// How many GFLOP/s or GB/s one unit of the workload's rate uses.
  double per_rate = 1;
};

enum class RunsOn : std::uint8_t {
  each_device,
  /// The CPU alone.
  host,
  /// Every GPU and the CPU at once.
  whole_node,
  /// Each GPU and the CPU in turn, through their network ports.
  ports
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
  /// The option that sets the number of launches in a sample. Without one, hotsoak uses as many as
  /// accurate timing needs.
  std::string_view launches_option{};
  RunsOn runs_on = RunsOn::each_device;
  /// Whether a sample is one launch, however short.
  bool has_one_launch = false;
  /// For a long-running workload: its duration if the user gives none.
  Seconds default_duration{};
  /// The option that `--fill-memory` raises.
  std::string_view fills_memory_by{};
  /// What libraries may take besides the footprint, as a multiple of it.
  double workspace = 0;
  /// If set, only this back end runs the workload, on any device. Such a workload needs a GPU by
  /// default.
  std::string_view backend{};
  /// Whether the case's own process drives its partners.
  bool drives_partners = false;
  /// Whether it compares an SM or a core with the others. It then takes every core, even beside
  /// the GPUs' workers.
  bool compares_units = false;
  /// Whether like devices must give the same bits. Its result then has their digests.
  bool compares_devices = false;

  /// Replaces values that depend on the device, such as `all`. Each returned set of parameters is
  /// one case.
  std::vector<Fields> (*resolve)(Fields, const DeviceInfo&) = nullptr;
  /// Says why the case cannot run on this device. Returns an empty string if it can.
  std::string (*obstacle)(const Fields&, const DeviceInfo&) = nullptr;
  /// Sets where and when the case runs, from its parameters.
  void (*arrange)(const DeviceInfo&, Case&) = nullptr;
  Limit (*limit)(const Fields&) = nullptr;
  /// Given a library's error, returns other parameters for one more try, if there are any.
  std::optional<Fields> (*retry)(const Fields&, const std::string&) = nullptr;
  /// Throws InputError for values that do not go together.
  void (*validate)(const Fields&) = nullptr;
  std::string (*label)(const Fields&) = nullptr;
  /// The device memory of the problem's arrays.
  Bytes (*footprint)(const Fields&) = nullptr;
  /// What one launch does, for each metric. The first metric is `rate`.
  std::vector<Work> (*work)(const Fields&) = nullptr;
  /// Null if this build lacks its library.
  std::unique_ptr<Job> (*make_job)(const JobContext&) = nullptr;
};

std::span<const Workload> catalogue();

/// Throws InputError for an unknown name, and suggests the closest one.
const Workload& find_workload(std::string_view name);

/// The only back end that can run the case, on any device. Empty if each device's own can.
std::string_view backend_for(const Workload& workload, const Fields& params);

/// Why a case cannot apply to the device; empty if it can.
std::string obstacle_to(const Workload& workload, const Fields& params, const DeviceInfo& device);

/// The Limit of work that matrix units can do in the case's type, and of work that they cannot.
Limit matrix_limit(const Fields& params);
Limit vector_limit(const Fields& params);

/// Which of an option's default sizes the device gets. This depends on its memory, cores or cache,
/// never on its measured speed.
std::size_t rung_of(const DeviceInfo& device, SizedBy sized_by);

/// The `dtype` option, with the four real types and `more`.
Option dtype_option(std::span<const std::string_view> more = {});

inline constexpr std::array<std::string_view, 2> complex_types{"c64", "c128"};
inline constexpr std::array<std::string_view, 4> matrix_types{"tf32", "fp8", "c64", "c128"};

/// Gives `dtype` its value, if it has none: bf16 on a GPU that has it, else fp16; fp32 on a CPU.
void settle_usual_type(Fields& params, const DeviceInfo& device);

/// The size of `elements` of the case's type.
Bytes bytes_of(const Fields& params, double elements);

/// Real operations in a multiply-add of the case's type: 2, or 8 if it is complex.
double flops_per_multiply_add(const Fields& params);

/// The values of `keys` with `x` between them.
std::string shape_label(const Fields& params, std::initializer_list<std::string_view> keys);

}  // namespace hotsoak
