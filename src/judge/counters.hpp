#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "judge/findings.hpp"
#include "judge/node.hpp"

/// Counters of errors against their limits.
namespace hotsoak {

/// The threshold of a rule that tests a counter of errors.
inline constexpr Threshold allowed_count{
    .name = "limit", .help = "The most errors allowed on a device during one case"};

/// Adds a finding if the counter rose by more than the rule allows. `what` is a plural noun.
void test_counter(const Rule& rule, const std::string& counter, std::string_view what,
                  const NodeReadings& readings, Findings& findings);

/// How far one part's counter rose during one stretch of the run.
struct Rise {
  Place place;
  Seconds until{};
  Seconds length{};
  double count = 0;
};

struct RateLimit {
  /// A plural noun.
  std::string_view what;
  /// Its threshold is the count that is allowed within any one `period`.
  const Rule* too_many;
  Seconds period{60};
  /// The warning for fewer, if there is one.
  const Rule* some = nullptr;
};

/// The most that the counter rose within any one `period`. A short stretch is never scaled up, and
/// a long one counts at its mean rate.
double most_within(std::span<const Rise> rises, Seconds period);

/// `rises` are one part's, in the order of time.
void test_rises(const RateLimit& limit, std::span<const Rise> rises, Findings& findings);

/// One list for each device whose counter rose, during the run or at earlier health checks.
std::vector<std::vector<Rise>> rises_of_devices(const Node& node, const std::string& counter);

/// Those that earlier health checks saw. `name` is as in PastErrors.
std::vector<Rise> past_rises(const Node& node, const std::string& name, const std::string& counter,
                             const Place& place);

/// Those of one of the host's parts, the past ones included.
std::vector<Rise> rises_of_part(const Node& node, const std::string& name,
                                const std::string& counter, const Place& place);

}  // namespace hotsoak
