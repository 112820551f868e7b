#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/statistics.hpp"
#include "model/group_run.hpp"
#include "model/outcome.hpp"
#include "model/plan.hpp"
#include "model/replica.hpp"
#include "model/telemetry.hpp"
#include "model/timeline.hpp"

namespace hotsoak {

/// The version of JSON results, suites, baselines and policies.
inline constexpr int schema_version = 1;
inline constexpr int journal_version = 2;

struct Metric {
  std::string unit;
  Summary summary{};

  /// Whether lower is better.
  [[nodiscard]] bool is_time() const { return unit == "ms" || unit == "us" || unit == "ns"; }
};

/// How much of a case's work was verified.
struct CheckTally {
  std::string method;
  std::size_t samples_checked = 0;
  std::size_t launches_run = 0;
  std::size_t launches_checked = 0;
};

/// The unit of a rate that only shows how much was screened. Nothing judges it.
inline constexpr std::string_view screening_unit = "rounds/s";

/// A case that has sampled for this long has a timeline, and is not run whole a second time.
inline constexpr Seconds long_case{60};

/// One run of one case, as its worker and its device's sensors saw it.
struct Record {
  std::size_t case_id = 0;
  std::string workload{};
  std::string device{};
  std::string model{};
  std::string backend{};
  std::string implementation{};
  Fields params{};
  std::string label{};
  std::uint64_t seed = 0;
  std::size_t repeat = 1;
  std::string injected{};

  Outcome outcome = Outcome::not_run;
  std::string reason{};
  std::vector<std::string> warnings{};
  std::size_t samples = 0;
  /// The wall time of sampling, checks included.
  Seconds seconds{};
  /// `rate` is the headline. Only verified work has any.
  std::map<std::string, Metric> metrics{};
  /// What its speed is compared with. A worker gives one only for an injected slowdown.
  std::vector<Reference> references{};
  std::optional<Peak> peak{};
  CheckTally check{};
  Fields details{};
  /// Its own device's readings, since that device's last record or window.
  Telemetry telemetry{};
  /// Of a long case or one of stress.
  std::vector<TimelinePoint> timeline{};
  /// When those readings end, from the start of the run. None if this node's sensors had no part.
  std::optional<Seconds> ended_at{};
  /// Whether it ran again only to load the node while another case was measured again.
  bool as_background_load = false;
  /// Set for a collective or a test of ports among several hosts.
  std::optional<GroupRun> groups{};
  /// The ranks of data-parallel training, if it has several.
  std::vector<Replica> replicas{};

  [[nodiscard]] CaseFacts facts() const { return facts_in<CaseFacts>(details); }
  /// `gemm bf16 1x8192x8192x8192`.
  [[nodiscard]] std::string title() const;
  [[nodiscard]] const Metric* rate() const;
  /// Whether its groups' trials decide its outcome, in place of its own figures.
  [[nodiscard]] bool has_trials() const { return groups && !groups->trials.empty(); }
  /// False if its rate says nothing of how fast the device is.
  [[nodiscard]] bool measures_speed() const {
    return rate() == nullptr || rate()->unit != screening_unit;
  }
  [[nodiscard]] const Metric* metric_in(std::string_view unit) const;
  /// Of the references that it has a metric for, the one whose floor is hardest to reach. A guide
  /// does not count.
  [[nodiscard]] const Reference* strictest_reference() const;
  [[nodiscard]] std::optional<double> share_of_peak() const;
};

/// The Record of a case that ended before anything was measured.
Record blank_record(const Case& planned, const DeviceInfo& device, Outcome outcome,
                    std::string reason);

}  // namespace hotsoak
