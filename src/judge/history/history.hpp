#pragma once

#include <map>
#include <string>
#include <vector>

#include "judge/fleet/fleet.hpp"

/// Each part's runs in the order of time, wherever it has been.
namespace hotsoak::fleet {

struct VisitRate {
  /// In the test's unit. Of several repeats, the lowest.
  double rate = 0;
  float noise = unknown;
  float temperature_c = unknown;
  /// Whether it says how fast the part is, and not what else ran on it.
  bool is_comparable = false;
};

/// One run that had the part.
struct Visit {
  Id run = none;
  /// Its name in that run. Empty for the host's own parts.
  std::string device{};
  std::string pci_address{};
  Verdict verdict = Verdict::pass;
  /// By test.
  std::map<Id, VisitRate> rates{};
  float temperature_c = unknown;
  /// The highest of its cases' means.
  float power_w = unknown;
  /// Each counter at the end of the run, and how far it has risen since the visit before.
  std::map<std::string, double> totals{};
  std::map<std::string, double> new_errors{};
  /// The worst first.
  std::vector<Finding> findings{};
};

/// A reason to look at a part.
struct Trend {
  enum class Kind : std::uint8_t { keeps_failing, slower, hotter, errors_rising };

  Kind kind = Kind::keeps_failing;
  std::string message{};
  Values values{};
  /// The test in which it is slower or hotter.
  Id test = none;
};

std::span<const std::string_view> names_of(Trend::Kind any);

/// A GPU, or all of a host but its GPUs.
struct PartHistory {
  /// Where it was last seen.
  Subject subject;
  std::vector<Visit> visits{};
  /// The gravest first.
  std::vector<Trend> trends{};
  /// The serials of the GPUs that had its slot before it and after it.
  std::string replaced{};
  std::string replaced_by{};

  /// Its serial, its UUID or `node07/cuda:3`, and `node07` for a host's own parts.
  [[nodiscard]] std::string name() const;
};

/// The fleet must be judged, and read with `wants_history`. Results that give no time are left out.
std::vector<PartHistory> histories_of(const Fleet& fleet);

/// Whether `wanted` is the part's serial, the start of its UUID, a host that has had it, or
/// `HOST/cuda:3`.
bool answers_to(const Fleet& fleet, const PartHistory& part, std::string_view wanted);

}  // namespace hotsoak::fleet
