#include <fmt/format.h>

#include "workloads/compute/product_job.hpp"
#include "workloads/stress/hottest_product.hpp"

namespace hotsoak {
namespace {

Option time_option(std::string_view name, std::string_view help, std::string_view value,
                   double least) {
  return {.name = name,
          .kind = OptionKind::duration,
          .help = help,
          .defaults = {value},
          .least = least};
}

Option real_option(std::string_view name, std::string_view help, std::string_view value,
                   double most) {
  return {.name = name,
          .kind = OptionKind::real,
          .help = help,
          .defaults = {value},
          .least = 0,
          .most = most};
}

void validate_pulse(const Fields& params) {
  // In binary, three times 0.2 is a little more than 0.6.
  constexpr double fewest_bins = 3 - 1e-9;
  if (params.flag("until_settled") &&
      params.real("settle_window") < fewest_bins * params.real("settle_bin"))
    throw InputError("settle_window must hold three of settle_bin; lengthen it or shorten the bin");
}

void arrange_pulse(const DeviceInfo& /*device*/, Case& planned) {
  const Fields& params = planned.params;
  planned.duty_cycle = {.burst = params.duration("burst"), .idle = params.duration("idle")};
  if (!params.flag("until_settled")) return;
  planned.stop.settle = {.min_time = params.duration("min_duration"),
                         .bin = params.duration("settle_bin"),
                         .window = params.duration("settle_window"),
                         .plateau = params.real("plateau_percent") / 100,
                         .share_of_best = params.real("settled_percent") / 100,
                         .least_rate = params.real("target_rate"),
                         .temperature_slope = params.real("temp_slope"),
                         .temperature_window = params.duration("temp_window")};
  const Seconds least =
      std::max({params.duration("min_duration"), params.duration("settle_window"),
                params.real("temp_slope") > 0 ? params.duration("temp_window") : Seconds{}});
  if (planned.stop.max_time <= least) {
    throw InputError(
        fmt::format("pulse cannot count as settled before {}; give a longer --duration, such as 1h",
                    format_duration(least)));
  }
}

std::string pulse_label(const Fields& params) {
  return fmt::format("{} {:g}/{:g}ms", shape_label(params, {"batch", "m", "n", "k"}),
                     1000 * params.real("burst"), 1000 * params.real("idle"));
}

std::vector<Work> pulse_work(const Fields& params) {
  return {{.metric = "rate", .unit = gigaflops, .count = gemm_operations(params)}};
}

std::unique_ptr<Job> make_pulse_job(const JobContext& context) {
  return std::make_unique<ProductJob>(context, gemm_shape(context.params));
}

}  // namespace

Workload pulse_workload() {
  // Small enough that several launches fit in a burst, on a CPU too.
  const std::vector<std::string_view> side{"96", "512", "1024", "2048", "4096"};
  return {
      .name = "pulse",
      .group = "stress",
      .summary =
          "Tests power delivery with bursts of matrix products, synchronised by the wall clock "
          "across every GPU and the CPU, for --duration (default 1m)",
      .counts = "2 * batch * m * n * k operations in a launch; the idle gaps are not timed",
      .check = product_check,
      .options = hottest_product_options(
          side, side,
          {time_option("burst", "Length of a burst", "140ms", 0.001),
           time_option("idle", "Length of the idle gap after each burst", "100ms", 0),
           {.name = "until_settled",
            .kind = OptionKind::flag,
            .help =
                "Stop before --duration once every device's speed and temperature have settled"},
           time_option("min_duration", "Run at least this long before counting as settled", "0s",
                       0),
           time_option("settle_bin", "Average the rate over bins of this length", "10s", 0.1),
           time_option("settle_window",
                       "Use the bins of this much time to decide whether the rate has settled",
                       "60s", 0.3),
           real_option("plateau_percent", "Largest standard deviation of those bins, in percent",
                       "1", 100),
           real_option("settled_percent",
                       "Lowest settled rate, in percent of the best earlier plateau", "98", 100),
           real_option("target_rate", "Lowest settled rate, in GFLOP/s", "0", unbounded),
           real_option("temp_slope",
                       "Largest temperature change, in C per minute; 0 means no limit", "0.5", 100),
           time_option("temp_window", "Measure the temperature change over this much time", "5m",
                       0.3)}),
      .runs_on = RunsOn::whole_node,
      .default_duration = Seconds(60),
      .fills_memory_by = "batch",
      .resolve = with_hottest_type,
      .arrange = arrange_pulse,
      .limit = matrix_limit,
      .validate = validate_pulse,
      .label = pulse_label,
      .footprint = gemm_footprint,
      .work = pulse_work,
      .make_job = make_pulse_job};
}

}  // namespace hotsoak
