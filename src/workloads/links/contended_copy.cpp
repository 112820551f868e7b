#include <algorithm>
#include <cmath>

#include "base/statistics.hpp"
#include "workloads/links/arrangement.hpp"
#include "workloads/links/copy_job.hpp"
#include "workloads/links/ends.hpp"
#include "workloads/links/obstacles.hpp"
#include "workloads/links/options.hpp"

namespace hotsoak {
namespace {

using namespace links;

/// A sample runs both legs at once. The faster leg makes more passes, so that both take the same
/// time.
class ContendedJob : public CopyJob {
 public:
  explicit ContendedJob(const JobContext& context)
      : CopyJob(
            context,
            {host_leg(context.params, context.params.text("direction") == "write"),
             peer_leg(context.params, *context.info, context.params.text("direction") == "write")},
            largest_ratio) {}

  void check_kernel() override {
    CopyJob::check_kernel();
    passes_.fill(params().count("passes"));
    for (std::size_t leg = 0; leg < alone_.size(); ++leg) measure_alone(leg);
    // Fill the slots that the last timing left spoilt, since a sample may use fewer.
    if (team().leads()) run_leg(0);
    device().paths().wait();
    if (team().leads()) balance_passes();
    passes_ = team().broadcast_value(0, passes_);
    for (std::size_t leg = 0; leg < passes_.size(); ++leg) set_passes(leg, passes_.at(leg));
    if (!team().leads()) return;
    note("pinned_alone_gb_s", alone_[0]);
    note("peer_alone_gb_s", alone_[1]);
    note("pinned_passes", static_cast<std::int64_t>(passes_[0]));
    note("peer_passes", static_cast<std::int64_t>(passes_[1]));
    note("launches_checked_per_sample", static_cast<std::int64_t>(tally(1).checked));
  }

  [[nodiscard]] LaunchTally tally(std::size_t /*launches*/) const override {
    return {.run = passes_[0] + passes_[1],
            .checked = std::min(passes_[0], slots()) + std::min(passes_[1], slots())};
  }

  void measure_untimed() override {
    if (team().leads()) latencies_ = {probe(0), probe(1)};
  }

  void launch(std::size_t /*step*/) override {
    if (team().leads()) device().paths().overlap({[this] { run_leg(0); }, [this] { run_leg(1); }});
  }

  [[nodiscard]] std::vector<double> own_figures() const override {
    const auto [host, peer] = device().paths().overlap_times();
    const double whole = std::max(host.high, peer.high) - std::min(host.low, peer.low);
    const double shared =
        std::max(std::min(host.high, peer.high) - std::max(host.low, peer.low), 0.0);
    const double host_rate = gigabytes_of(0) / (host.high - host.low);
    const double peer_rate = gigabytes_of(1) / (peer.high - peer.low);
    return {(gigabytes_of(0) + gigabytes_of(1)) / whole,
            latencies_[0].median,
            latencies_[0].percentile_99,
            latencies_[1].median,
            latencies_[1].percentile_99,
            host_rate,
            peer_rate,
            alone_[0] / host_rate,
            alone_[1] / peer_rate,
            100 * shared / whole};
  }

 private:
  /// NVLink is up to 14 times as fast as PCIe.
  static constexpr std::size_t largest_ratio = 16;

  /// The slower leg makes fewer than `passes`, if the faster would otherwise run out of slots.
  void balance_passes() {
    const std::size_t faster = alone_[0] > alone_[1] ? 0 : 1;
    const double ratio = std::min(alone_.at(faster) / alone_.at(1 - faster), 1000.0);
    const double slower =
        std::clamp(std::floor(static_cast<double>(slots()) / ratio), 1.0, params().real("passes"));
    passes_.at(1 - faster) = static_cast<std::size_t>(slower);
    passes_.at(faster) = static_cast<std::size_t>(std::round(slower * ratio));
  }

  void run_leg(std::size_t leg) {
    for (std::size_t pass = 0; pass < passes_.at(leg); ++pass) launch_pass(leg, pass);
  }

  [[nodiscard]] double gigabytes_of(std::size_t leg) const {
    return static_cast<double>(passes_.at(leg)) * moved_bytes(params()).real() / 1e9;
  }

  /// Times one leg alone, in the lane that it will use beside the other. Each timing is checked
  /// like a sample.
  void measure_alone(std::size_t leg) {
    constexpr int timings = 7;
    std::vector<double> rates;
    for (int i = 0; i < timings; ++i) {
      restore();
      team().barrier();
      if (team().leads()) rates.push_back(rate_alone(leg));
      team().barrier();
      check_copies(leg);
      report_progress();
    }
    if (team().leads()) alone_.at(leg) = median_of(rates);
  }

  double rate_alone(std::size_t leg) {
    std::array<std::function<void()>, 2> lanes{[] {}, [] {}};
    lanes.at(leg) = [&] { run_leg(leg); };
    device().time([&] { device().paths().overlap(lanes); });
    const Interval time = device().paths().overlap_times().at(leg);
    return gigabytes_of(leg) / (time.high - time.low);
  }

  std::array<std::size_t, 2> passes_{};
  std::array<double, 2> alone_{};
  std::array<Latency, 2> latencies_;
};

Cases resolve_contended_copy(Fields params, const DeviceInfo& device) {
  return on_nodes(to_peers_by_kernel(std::move(params), device), "numa_node", device);
}

void validate_contended_copy(const Fields& params) {
  validate_geometry(params);
  if (params.text("mode") == "together")
    throw InputError(
        "a path cannot be measured alone beside other GPUs' cases; drop --mode together");
}

Bytes contended_copy_footprint(const Fields& params) { return {2 * moved_bytes(params).count}; }

std::vector<Work> contended_copy_work(const Fields& params) {
  constexpr RateUnit part{.name = gigabytes.name, .scale = gigabytes.scale, .slowest_rate = 0};
  constexpr RateUnit times{.name = "x", .scale = 1, .slowest_rate = 0, .is_time = true};
  constexpr RateUnit percent{.name = "%", .scale = 1, .slowest_rate = 0, .is_time = true};
  std::vector<Work> figures =
      bandwidth_and_latency(params.real("passes") * contended_copy_footprint(params).real());
  for (const auto& [metric, unit] : {std::pair{"peer_latency", microseconds},
                                     {"peer_latency_p99", microseconds},
                                     {"pinned_rate", part},
                                     {"peer_rate", part},
                                     {"pinned_slowdown", times},
                                     {"peer_slowdown", times},
                                     {"overlap", percent}})
    figures.push_back({.metric = metric, .unit = unit, .count = 1});
  return figures;
}

}  // namespace

Workload contended_copy_workload() {
  std::vector<Option> options = peer_options();
  options.insert(options.end(), {peer_transport_option(), host_node_option("near")});
  return {.name = "contended-copy",
          .group = "links",
          .summary = "pinned-copy and peer-copy, each alone and then both at once",
          .counts =
              "the bytes of both copies divided by their combined time; slowdown is the rate alone "
              "divided by the rate together; overlap is the share of that time in which both ran; "
              "latencies are measured on idle links",
          .check = copy_check,
          .options = kernel_copy_options(options),
          .has_one_launch = true,
          .resolve = resolve_contended_copy,
          .obstacle = with_own_kernels<peer_obstacle>,
          .arrange = arrange_in_node,
          .validate = validate_contended_copy,
          .label = link_label,
          .footprint = contended_copy_footprint,
          .work = contended_copy_work,
          .make_job = make_job<ContendedJob>};
}

}  // namespace hotsoak
