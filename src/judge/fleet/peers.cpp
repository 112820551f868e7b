#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "base/statistics.hpp"
#include "base/text.hpp"
#include "judge/fleet/host_list.hpp"
#include "judge/fleet/judge_fleet.hpp"
#include "judge/fleet/norm.hpp"
#include "judge/fleet/samples.hpp"

namespace hotsoak::fleet {
namespace {

/// One bad host of four spoils half of the links, so only their upper half says what is usual.
Norm norm_of_links(std::span<const double> sorted) {
  Norm norm = norm_of(sorted.subspan(sorted.size() / 2));
  // The upper half of a normal distribution spreads 0.59 times as far as the whole.
  norm.deviation /= 0.59;
  return norm;
}

class PeerComparison {
 public:
  PeerComparison(Fleet& fleet, const Criteria& criteria)
      : fleet_(&fleet),
        threshold_(criteria.threshold),
        deviations_(deviations_for(fleet.measurements.size())) {}

  void compare(Test& test, Places places) {
    const std::vector<Places> devices = by_device(*fleet_, places);
    const std::vector<double> rates = sorted_rates(*fleet_, devices);
    Norm norm = norm_of(rates);
    test.found = {.devices = devices.size(),
                  .hosts = count_hosts(devices),
                  .median = norm.median,
                  .spread = norm.deviation / norm.median,
                  .lowest = rates.front(),
                  .highest = rates.back(),
                  .noise = median_at(*fleet_, places, &Measurement::noise)};
    // A sum over ranks is as slow as its slowest member, whichever rank holds the result.
    if (devices.size() < 2 || test.reach == Reach::cluster) return;
    if (test.spans_hosts()) {
      norm = norm_of_links(rates);
    } else if (const auto upper = faster_group(test, rates, devices)) {
      norm = *upper;
      test.found.is_split = true;
    }
    test.found.expected = norm.median;
    test.found.floor = norm.median - margin_of(norm, threshold_, deviations_);
    for (const Places own : devices) {
      for (const Places run : by_run(*fleet_, own)) judge_run(test, run);
    }
    if (test.reach == Reach::device) compare_heat(test, devices);
  }

  /// Each device gets one of each kind, on its furthest case.
  void give_warnings() {
    for (auto& [key, remark] : warnings_)
      fleet_->hosts[fleet_->devices[key.first].host].remarks.push_back(std::move(remark));
  }

 private:
  [[nodiscard]] const Measurement& first_of(Places places) const {
    return fleet_->measurements[places.front()];
  }

  [[nodiscard]] std::size_t count_hosts(std::span<const Places> devices) const {
    std::vector<Id> hosts;
    for (const Places own : devices) hosts.push_back(fleet_->host_of(first_of(own)));
    std::ranges::sort(hosts);
    return hosts.size() - std::ranges::unique(hosts).size();
  }

  /// Remarks on a split. Returns the faster group if it is large enough to set the standard.
  std::optional<Norm> faster_group(const Test& test, std::span<const double> rates,
                                   std::span<const Places> devices) {
    // A handful of devices can fall into two close groups by chance.
    constexpr std::size_t many = 24;
    const auto split = split_of(rates, rates.size() < many ? threshold_ : threshold_ / 3);
    if (!split) return std::nullopt;
    const auto& [lower, upper] = *split;
    const bool lower_is_fewer = lower.count <= upper.count;
    std::vector<std::string> fewer;
    for (const Places own : devices) {
      if ((median_at(*fleet_, own, &Measurement::rate) < rates[lower.count]) == lower_is_fewer)
        fewer.push_back(fleet_->hosts[fleet_->host_of(first_of(own))].name);
    }
    fleet_->remarks.push_back(
        {.kind = "split",
         .text = fmt::format("{}{}{} splits in two: {} near {} and {} near {} {}; the {} are on {}",
                             test.title(), test.model.empty() ? "" : " on ", test.model,
                             counted(upper.count, "device"), format_figure(upper.median),
                             lower.count, format_figure(lower.median), test.unit,
                             lower_is_fewer ? "slower" : "faster", brief_host_list(fewer)),
         .rank = lower.median / upper.median});
    constexpr std::size_t one_in = 5;
    return upper.count * one_in >= rates.size() ? std::optional(upper) : std::nullopt;
  }

  /// The most that the run's rate may have been on idle cores. Peers have as many threads, so
  /// cores that it was not granted explain nothing.
  [[nodiscard]] double at_most_unhindered(Places run) const {
    std::vector<double> rates;
    for (const Id place : run) {
      const Measurement& measured = fleet_->measurements[place];
      rates.push_back(measured.at_most / measured.unhindered());
    }
    return median_of(std::move(rates));
  }

  /// Repeats count together, so that one low figure fails no device.
  void judge_run(Test& test, Places run) {
    const Distribution& peers = test.found;
    const double rate = median_at(*fleet_, run, &Measurement::rate);
    const double floor =
        first_of(run).is_rough ? std::min(peers.floor, peers.expected / 2) : peers.floor;
    const bool trails = median_at(*fleet_, run, &Measurement::at_most) < floor;
    const bool is_slow = trails && at_most_unhindered(run) < floor;
    if (is_slow || first_of(run).outcome == Outcome::slow) ++test.found.slow;
    double lowest = rate;
    for (const Id place : run) {
      Measurement& measured = fleet_->measurements[place];
      measured.share_of_expected =
          std::fmin(measured.share_of_expected, static_cast<float>(measured.rate / peers.expected));
      lowest = std::min(lowest, measured.rate);
      if (!trails || measured.outcome == Outcome::slow || measured.rate >= floor) continue;
      measured.outcome = is_slow ? Outcome::slow : Outcome::not_run;
      measured.trails_peers = true;
    }
    if (trails || first_of(run).outcome != Outcome::passed || test.spans_hosts()) return;
    if (lowest < peers.floor) {
      warn_of_rate(
          test, run, lowest,
          lowest < rate ? "but not in its other repeats" : "but too unsteady to call slow");
    } else if (rate > 2 * peers.expected - peers.floor) {
      warn_of_rate(test, run, rate, "so look at its settings, or at theirs");
    } else if (peers.devices == 2 && rate < (1 - threshold_) * peers.highest) {
      warn_of_rate(test, run, rate, "but two are too few to say which is odd");
    }
  }

  void warn_of_rate(const Test& test, Places run, double rate, std::string_view comment) {
    const double share = rate / test.found.expected;
    warn(first_of(run).device, "speed", std::min(share, 1 / share), [&] {
      return fmt::format("{}: {} {} is {:.0f}% of the {} of like devices, {}", test.title(),
                         format_figure(rate), test.unit, 100 * share,
                         format_figure(test.found.expected), comment);
    });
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
    // A GPU at the back of a chassis is healthy at this much over one at the front.
    constexpr double usual_difference = 15;  // C
    const double limit = norm.median + std::max(usual_difference, deviations_ * norm.deviation);
    for (const Places own : devices) {
      const double celsius = median_at(*fleet_, own, &Measurement::temperature_c);
      if (std::isnan(celsius) || celsius <= limit) continue;
      warn(first_of(own).device, "heat", norm.median / celsius, [&] {
        return fmt::format("{}: it ran hot, at {:g} C where like devices reach {:g} C",
                           test.title(), celsius, norm.median);
      });
    }
  }

  void warn(Id device, const std::string& kind, double rank, const auto& text) {
    const auto [found, is_new] = warnings_.try_emplace({device, kind});
    if (is_new || rank < found->second.rank)
      found->second = {
          .kind = kind, .text = fleet_->devices[device].name + ' ' + text(), .rank = rank};
  }

  Fleet* fleet_;
  double threshold_;
  double deviations_;
  std::map<std::pair<Id, std::string>, Remark> warnings_;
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

/// They arrive host by host, and a pass over one test's would miss the cache at each.
void put_in_order_of_tests(Fleet& fleet) {
  std::vector<std::size_t> next(fleet.tests.size());
  for (const Measurement& measured : fleet.measurements) ++next[measured.test];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), std::size_t{0});
  std::deque<Measurement> sorted(fleet.measurements.size());
  for (const Measurement& measured : fleet.measurements) sorted[next[measured.test]++] = measured;
  fleet.measurements = std::move(sorted);
}

}  // namespace

void compare_with_peers(Fleet& fleet, const Criteria& criteria) {
  put_in_order_of_tests(fleet);
  separate_unnamed_cases(fleet);
  PeerComparison comparison(fleet, criteria);
  const std::vector<std::vector<Id>> lists = comparable_by_test(fleet);
  for (Id id = 0; id < lists.size(); ++id) {
    if (!lists[id].empty()) comparison.compare(fleet.tests[id], lists[id]);
  }
  comparison.give_warnings();
}

}  // namespace hotsoak::fleet
