// Each device against like devices of other hosts and runs.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "base/statistics.hpp"
#include "base/text.hpp"
#include "judge/fleet/samples.hpp"
#include "judge/remedies.hpp"
#include "judge/rules/speed.hpp"
#include "judge/standard.hpp"
#include "model/host_list.hpp"

namespace hotsoak::fleet {
namespace {

constexpr Rule speed_split{
    .code = "speed.split",
    .severity = Severity::warning,
    .meaning = "The rates of identical devices fall into two separate groups.",
    .certainty = "Likely a setting or a version that differs between the groups.",
    .remedy = {Action::fix_software, "compare the settings and versions of the two groups"}};

constexpr Rule speed_differs{
    .code = "speed.differs",
    .severity = Severity::warning,
    .meaning = "A device is much faster than identical devices, or is the slower of only two.",
    .certainty = "Unsure which of them is abnormal.",
    .remedy = {Action::watch, "compare their settings"}};

constexpr Rule heat_outlier{
    .code = "heat.outlier",
    .severity = Severity::warning,
    .meaning = "A device ran much hotter than identical devices did in the same case.",
    .certainty = "Likely the cooling. A GPU at the back of a chassis is hotter by design.",
    .remedy = remedy::cooling,
    .threshold =
        Threshold{.name = "difference_c",
                  .usual = 15,
                  .help = "The smallest difference from their median that gives a warning, in C",
                  .most = 150}};

double failing_floor(const Distribution& peers, const Measurement& measured) {
  if (measured.shared == SharedWithGuests::path) return 0;
  const bool is_rough = measured.is_rough || measured.shared == SharedWithGuests::cpu;
  return is_rough ? std::min(peers.floor, peers.expected / 2) : peers.floor;
}

class PeerComparison {
 public:
  PeerComparison(Fleet& fleet, Findings& findings)
      : fleet_(&fleet),
        findings_(&findings),
        deviations_(deviations_for(fleet.measurements.size())) {}

  void compare(Test& test, Places places) {
    const std::vector<Places> devices = by_device(*fleet_, places);
    const std::vector<double> rates = sorted_rates(*fleet_, devices);
    const Norm norm = norm_of(rates);
    test.found = {.devices = devices.size(),
                  .hosts = count_hosts(devices),
                  .median = norm.median,
                  .spread = norm.deviation / norm.median,
                  .lowest = rates.front(),
                  .highest = rates.back(),
                  .noise = median_at(*fleet_, places, &Measurement::noise)};
    // A sum over ranks is as slow as its slowest member, whichever rank holds the result.
    if (devices.size() < 2 || test.reach == Reach::cluster) return;
    const bool is_one_run = std::ranges::all_of(
        places, [&](Id place) { return fleet_->measurements[place].run == first_of(places).run; });
    const bool share_a_node = is_one_run && test.found.hosts == 1 && !test.spans_hosts();
    const Standard standard = standard_of(rates, {.are_links = test.spans_hosts(),
                                                  .share_a_node = share_a_node,
                                                  .least_margin = slow_margin(fleet_->policy),
                                                  .deviations = share_a_node ? 0 : deviations_});
    test.found.expected = standard.expected;
    test.found.floor = standard.floor;
    test.found.is_split = standard.is_faster_group;

    const bool run_has_compared = is_one_run && (share_a_node || test.spans_hosts()) &&
                                  first_of(places).is_compared_in_run &&
                                  !fleet_->compares_within_runs;
    for (const Places own : devices) {
      for (const Places run : by_run(*fleet_, own)) {
        if (!run_has_compared && !(share_a_node && run_has_seen_shortfall(test, run)))
          compare_run(test, standard, run);
        if (first_of(run).outcome == Outcome::slow) ++test.found.slow;
      }
    }
    if (run_has_compared) return;
    if (standard.split && !share_a_node) warn_of_split(test, *standard.split, rates, devices);
    if (test.reach == Reach::device) compare_heat(test, devices);
  }

  /// Each device gets one for each rule, on its furthest case.
  void give_warnings() {
    for (const auto& [key, warning] : warnings_) {
      Place place = fleet_->place_of(key.first);
      place.during = warning.test->title();
      findings_->add(*warning.rule, place, warning.message, warning.values).rank = warning.rank;
    }
  }

 private:
  struct Warning {
    const Rule* rule;
    const Test* test;
    double rank;
    std::string message;
    Values values;
  };

  [[nodiscard]] const Measurement& first_of(Places places) const {
    return fleet_->measurements[places.front()];
  }

  [[nodiscard]] std::size_t count_hosts(std::span<const Places> devices) const {
    std::vector<Id> hosts;
    for (const Places own : devices) hosts.push_back(fleet_->host_of(first_of(own)));
    std::ranges::sort(hosts);
    return hosts.size() - std::ranges::unique(hosts).size();
  }

  void warn_of_split(const Test& test, const Split& split, std::span<const double> rates,
                     std::span<const Places> devices) {
    const auto& [lower, upper] = split;
    const bool lower_is_fewer = lower.count <= upper.count;
    std::vector<std::string> fewer;
    for (const Places own : devices) {
      if ((median_at(*fleet_, own, &Measurement::rate) < rates[lower.count]) == lower_is_fewer)
        fewer.push_back(fleet_->hosts[fleet_->host_of(first_of(own))].name);
    }
    findings_
        ->add(speed_split, {},
              fmt::format("{}{}{} splits in two: {} near {} and {} near {} {}; the {} are on {}",
                          test.title(), test.model.empty() ? "" : " on ", test.model,
                          counted(upper.count, "device"), format_figure(upper.median), lower.count,
                          format_figure(lower.median), test.unit,
                          lower_is_fewer ? "slower" : "faster", brief_host_list(fewer)),
              {{"lower", lower.median}, {"upper", upper.median}})
        .rank = lower.median / upper.median;
  }

  /// Repeats count together, so that one low figure fails no device. Peers have as many threads, so
  /// cores that it was not granted explain nothing.
  [[nodiscard]] Speed speed_in(Places run) const {
    Speed speed{.median = median_at(*fleet_, run, &Measurement::rate),
                .at_most = median_at(*fleet_, run, &Measurement::at_most)};
    std::vector<double> shares;
    for (const Id place : run) shares.push_back(fleet_->measurements[place].unhindered());
    speed.unhindered = median_of(std::move(shares));
    return speed;
  }

  /// Whether a row says that its run found it this slow, and passed it.
  [[nodiscard]] bool run_has_seen_shortfall(const Test& test, Places run) const {
    const Measurement& row = first_of(run);
    return row.states_codes && !fleet_->compares_within_runs && row.rate < test.found.floor &&
           row.share_of_expected * test.found.expected < test.found.floor;
  }

  void compare_run(const Test& test, const Standard& standard, Places run) {
    const Distribution& peers = test.found;
    const Speed speed = speed_in(run);
    const double floor = failing_floor(peers, first_of(run));
    const Rule* shortfall = shortfall_of(speed, floor);
    const bool trails =
        shortfall != nullptr && severity_of(fleet_->policy, *shortfall) > Severity::warning;
    double lowest = speed.median;
    for (const Id place : run) {
      Measurement& measured = fleet_->measurements[place];
      measured.share_of_expected =
          std::fmin(measured.share_of_expected, static_cast<float>(measured.rate / peers.expected));
      lowest = std::min(lowest, measured.rate);
      if (!trails || measured.rate >= floor) continue;
      const Outcome before = measured.outcome;
      fleet_->mark(measured, *shortfall, "");
      measured.trails_peers |= measured.outcome != before;
    }
    if (trails || first_of(run).outcome != Outcome::passed || test.spans_hosts()) return;
    if (shortfall != nullptr && shortfall != &speed_unsteady) {
      warn_of_rate(*shortfall, test, run, speed.median, "which is below the floor");
    } else if (speed.median < peers.floor && first_of(run).shared != SharedWithGuests::nothing) {
      warn_of_rate(speed_trails, test, run, speed.median,
                   "but other guests on the same machine may be the cause");
    } else if (lowest < peers.floor) {
      warn_of_rate(
          speed_unsteady, test, run, lowest,
          lowest < speed.median ? "but not in its other repeats" : "but too unsteady to call slow");
    } else if (shortfall_of(speed, standard.usual_least) == &speed_slow) {
      // Its run has said so already if it trails its own siblings.
      if (first_of(run).warning == none && !first_of(run).is_rough)
        warn_of_rate(speed_trails, test, run, speed.median, "and their rates are close together");
    } else if (speed.median > 2 * peers.expected - peers.floor) {
      warn_of_rate(speed_differs, test, run, speed.median, "so look at its settings, or at theirs");
    } else if (peers.devices == 2 &&
               speed.median < (1 - slow_margin(fleet_->policy)) * peers.highest) {
      warn_of_rate(speed_differs, test, run, speed.median,
                   "but two devices are too few to say which is abnormal");
    }
  }

  void warn_of_rate(const Rule& rule, const Test& test, Places run, double rate,
                    std::string_view comment) {
    const double expected = test.found.expected;
    const double share = rate / expected;
    warn(first_of(run).device,
         {.rule = &rule,
          .test = &test,
          .rank = std::min(share, 1 / share),
          .message = fmt::format("{} {} is {:.0f}% of the {} of identical devices, {}",
                                 format_figure(rate), test.unit, 100 * share,
                                 format_figure(expected), comment),
          .values = {{"rate", rate}, {"expected", expected}, {"floor", test.found.floor}}});
  }

  void compare_heat(const Test& test, std::span<const Places> devices) {
    std::vector<double> all;
    for (const Places own : devices) {
      const double celsius = median_at(*fleet_, own, &Measurement::temperature_c);
      if (!std::isnan(celsius)) all.push_back(celsius);
    }
    if (all.size() < 3) return;
    std::ranges::sort(all);
    const Norm norm = norm_of(all);
    const double limit =
        norm.median + std::max(findings_->threshold(heat_outlier), deviations_ * norm.deviation);
    for (const Places own : devices) {
      const double celsius = median_at(*fleet_, own, &Measurement::temperature_c);
      if (std::isnan(celsius) || celsius <= limit) continue;
      warn(first_of(own).device,
           {.rule = &heat_outlier,
            .test = &test,
            .rank = norm.median / celsius,
            .message = fmt::format("it ran hot, at {:g} C where identical devices reach {:g} C",
                                   celsius, norm.median),
            .values = {{"temperature_c", celsius}, {"limit_c", limit}}});
    }
  }

  void warn(Id device, const Warning& warning) {
    Warning& kept = warnings_.try_emplace({device, warning.rule->code}, warning).first->second;
    if (warning.rank < kept.rank) kept = warning;
  }

  Fleet* fleet_;
  Findings* findings_;
  double deviations_;
  std::map<std::pair<Id, std::string_view>, Warning> warnings_;
};

/// torch-hammer's CSV and logs give no sizes, so a device's rows of one name may be repeats or
/// different cases. Where most devices' rows differ as no repeats do, the slowest of each are
/// compared with each other, and so on up.
void separate_unnamed_cases(Fleet& fleet) {
  if (std::ranges::none_of(fleet.tests, &Test::is_foreign)) return;
  constexpr double most_between_repeats = 1.25;
  const std::vector<std::vector<Id>> lists = comparable_by_test(fleet);
  for (Id id = 0; id < lists.size(); ++id) {
    if (!fleet.tests[id].is_foreign() || !fleet.tests[id].label.empty()) continue;
    std::vector<std::vector<Id>> runs;
    std::size_t uneven = 0;
    const auto rate_at = [&](Id place) { return fleet.measurements[place].rate; };
    for (const Places own : by_device(fleet, lists[id])) {
      for (const Places run : by_run(fleet, own)) {
        std::vector<Id>& sorted = runs.emplace_back(run.begin(), run.end());
        std::ranges::sort(sorted, {}, rate_at);
        if (rate_at(sorted.back()) > most_between_repeats * rate_at(sorted.front())) ++uneven;
      }
    }
    if (2 * uneven <= runs.size()) continue;
    for (const std::vector<Id>& run : runs) {
      for (std::size_t rank = 0; rank < run.size(); ++rank) {
        Test own = fleet.tests[id];
        own.label = own.setting = fmt::format("(row {} of {} by rate)", rank + 1, run.size());
        fleet.measurements[run[rank]].test = fleet.test_id(std::move(own));
      }
    }
  }
}

/// Results arrive host by host. Sorted by test, those that are compared lie together in memory.
void put_in_order_of_tests(Fleet& fleet) {
  std::vector<std::size_t> next(fleet.tests.size());
  for (const Measurement& measured : fleet.measurements) ++next[measured.test];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), std::size_t{0});
  std::vector<Id> places;
  places.reserve(fleet.measurements.size());
  for (const Measurement& measured : fleet.measurements)
    places.push_back(static_cast<Id>(next[measured.test]++));
  // In place, since they are most of a report's memory.
  for (Id at = 0; at < places.size(); ++at) {
    for (Id to = places[at]; to != at; to = places[at]) {
      std::swap(fleet.measurements[at], fleet.measurements[to]);
      std::swap(places[at], places[to]);
    }
  }
}

void test_peers(Fleet& fleet, Findings& findings) {
  put_in_order_of_tests(fleet);
  separate_unnamed_cases(fleet);
  PeerComparison comparison(fleet, findings);
  const std::vector<std::vector<Id>> lists = comparable_by_test(fleet);
  for (Id id = 0; id < lists.size(); ++id) {
    if (!lists[id].empty()) comparison.compare(fleet.tests[id], lists[id]);
  }
  comparison.give_warnings();
}

}  // namespace
}  // namespace hotsoak::fleet

hotsoak::RuleFamily hotsoak::peers_rules() {
  return {.rules = {&fleet::speed_split, &fleet::speed_differs, &fleet::heat_outlier},
          .test_fleet = fleet::test_peers};
}
