#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/outcome.hpp"
#include "core/plan.hpp"
#include "core/statistics.hpp"
#include "core/telemetry.hpp"

namespace hotsoak {

/// The version of every stored format: journals, JSON results and suites.
inline constexpr int schema_version = 1;

struct Metric {
  std::string unit;
  Summary summary{};
};

/// How much of a case's work was verified.
struct CheckTally {
  std::string method;
  std::size_t samples_checked = 0;
  std::size_t launches_run = 0;
  std::size_t launches_checked = 0;
};

/// What a rate is held against, in the rate's unit.
struct Reference {
  std::string source;
  double expected = 0;
  double floor = 0;
};

/// One case's result.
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
  std::optional<Reference> reference{};
  CheckTally check{};
  Fields details{};
  Telemetry telemetry{};

  [[nodiscard]] const Metric* rate() const;
};

/// The Record of a case that ended before anything was measured.
Record blank_record(const Case& planned, const DeviceInfo& device, Outcome outcome,
                    std::string reason);

}  // namespace hotsoak
