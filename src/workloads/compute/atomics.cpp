#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <mutex>

#include "workloads/digested_job.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

double range_of(const Fields& params) {
  return std::min(params.real("target_size"), params.real("contention_range"));
}

/// A count stops growing at the type's limit (256 in bf16). So the updates move to a fresh set of
/// bins when the bins are half full on average. That leaves a margin of 11 standard deviations.
double updates_per_round(const Fields& params) {
  return std::min(params.real("updates"),
                  range_of(params) * exact_integer_limit(params.dtype()) / 2);
}

double rounds_of(const Fields& params) {
  return std::ceil(params.real("updates") / updates_per_round(params));
}

double bins_of(const Fields& params) { return rounds_of(params) * range_of(params); }

class AtomicsJob : public DigestedJob {
 public:
  explicit AtomicsJob(const JobContext& context)
      : DigestedJob(context),
        pattern_{.seed = seed(0),
                 .range = static_cast<std::uint64_t>(range_of(params())),
                 .per_round = static_cast<std::uint64_t>(updates_per_round(params()))} {
    const View indices = allocate(params().count("updates"), DType::i32);
    set_output(allocate(static_cast<std::size_t>(bins_of(params())), params().dtype()));
    run_once(problem::FillBins{.out = indices, .pattern = pattern_});
    add_kernel(problem::Histogram{
        .indices = indices, .bins = output(), .contended = params().text("method") == "atomic"});
    note("rounds", static_cast<std::int64_t>(rounds_of(params())));
  }

  [[nodiscard]] bool has_one_author() const override { return false; }

  void check_result() override {
    std::vector<std::uint64_t> counts(output().count);
    std::mutex counting;
    checker().in_pieces(params().count("updates"), 1, [&](std::size_t first, std::size_t last) {
      std::vector<std::uint64_t> bins(last - first);
      for (std::size_t i = first; i < last; ++i) bins[i - first] = pattern_.bin(i);
      const std::scoped_lock lock(counting);
      for (const std::uint64_t bin : bins) ++counts[bin];
    });
    const Source expected = [&](std::size_t first, std::span<double> values) {
      for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = static_cast<double>(counts[first + i]);
    };
    checker().compare("bin", counts.size(), stored(output()), expected, {});
  }

 private:
  BinPattern pattern_;
};

void validate_atomics(const Fields& params) {
  if (bins_of(params) > std::numeric_limits<std::int32_t>::max()) {
    throw InputError("exact counts would take too many bins; give fewer updates or a wider type");
  }
}

std::string atomics_label(const Fields& params) {
  return fmt::format("{} {}>{}", params.text("method"), params.count("updates"), range_of(params));
}

Bytes atomics_footprint(const Fields& params) {
  return Bytes::from((4 * params.real("updates")) + bytes_of(params, bins_of(params)).real());
}

std::vector<Work> atomics_work(const Fields& params) {
  constexpr RateUnit megaoperations{.name = "Mops/s", .scale = 1e6, .slowest_rate = 0.005};
  return {{.metric = "rate", .unit = megaoperations, .count = params.real("updates")}};
}

}  // namespace

Workload atomics_workload() {
  return {.name = "atomics",
          .group = "compute",
          .summary = "Adds 1 at fixed random bins from all threads at once",
          .counts = "updates; zeroing the bins is timed but not counted",
          .check =
              "every count, exactly; if a count would overflow the type, the updates are split "
              "into rounds, each with its own bins",
          .options = {dtype_option(),
                      {.name = "method",
                       .kind = OptionKind::choice,
                       .help = "Contended atomic additions, or private bins summed at the end",
                       .defaults = {"atomic"},
                       .choices = {"atomic", "bins"}},
                      {.name = "updates",
                       .help = "Additions in a launch",
                       .defaults = {"1e4", "1e6", "1e7"},
                       .most = unbounded,
                       .alias = "num_updates"},
                      {.name = "target_size", .help = "Total number of bins", .defaults = {"1e6"}},
                      {.name = "contention_range",
                       .help = "Bins that receive updates, at most target_size",
                       .defaults = {"1024"}}},
          .fills_memory_by = "updates",
          .validate = validate_atomics,
          .label = atomics_label,
          .footprint = atomics_footprint,
          .work = atomics_work,
          .make_job = make_job<AtomicsJob>};
}

}  // namespace hotsoak
