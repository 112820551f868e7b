#include "judge/history/trends.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/statistics.hpp"
#include "base/text.hpp"

namespace hotsoak::fleet {
namespace {

struct Drift {
  double early = 0;
  double late = 0;
};

/// The medians of the first and the last third, if every late value is above every early one. Of
/// three values, each must be above the one before. So one odd run makes no trend.
std::optional<Drift> rise_in(std::span<const double> values) {
  if (values.size() < 3) return std::nullopt;
  if (values.size() == 3) {
    const double step = (values[2] - values[0]) / 5;
    const bool rises = step > 0 && values[1] - values[0] > step && values[2] - values[1] > step;
    return rises ? std::optional(Drift{values[0], values[2]}) : std::nullopt;
  }
  const std::size_t count = std::max<std::size_t>(values.size() / 3, 2);
  const auto early = values.first(count);
  // A part that has fallen in its last few runs need not have done so for a third of them.
  for (const auto late : {values.last(count), values.last(std::min<std::size_t>(count, 3))}) {
    if (std::ranges::min(late) > std::ranges::max(early))
      return Drift{median_of({early.begin(), early.end()}), median_of({late.begin(), late.end()})};
  }
  return std::nullopt;
}

std::optional<Trend> repeated_failure(std::span<const Visit> visits) {
  std::set<std::string> codes;
  std::size_t failures = 0;
  for (const Visit& visit : visits) {
    failures += visit.verdict == Verdict::fail ? 1 : 0;
    for (const Finding& finding : visit.findings) {
      if (finding.severity == Severity::fault) codes.insert(finding.code);
    }
  }
  if (failures < 2) return std::nullopt;
  return Trend{.kind = Trend::Kind::keeps_failing,
               .message = fmt::format("it failed in {} of {}: {}", failures,
                                      counted(visits.size(), "run"), fmt::join(codes, ", ")),
               .values = {{"count", static_cast<double>(failures)}}};
}

struct TestSeries {
  /// Negated, so that a loss is a rise.
  std::vector<double> rates;
  std::vector<double> temperatures;
  double noise = 0;
};

std::map<Id, TestSeries> series_of_tests(std::span<const Visit> visits) {
  std::map<Id, TestSeries> all;
  for (const Visit& visit : visits) {
    for (const auto& [test, found] : visit.rates) {
      if (!found.is_comparable) continue;
      TestSeries& series = all[test];
      series.rates.push_back(-found.rate);
      series.noise = std::fmax(series.noise, found.noise);
      if (!std::isnan(found.temperature_c)) series.temperatures.push_back(found.temperature_c);
    }
  }
  return all;
}

void add_drifts(const Fleet& fleet, std::span<const Visit> visits, std::vector<Trend>& trends) {
  // A room's temperature moves rates by about 2% and GPUs by a few degrees.
  double worst_loss = 0.04;
  double worst_warming = 8;
  std::optional<Trend> slower;
  std::optional<Trend> hotter;
  for (const auto& [id, series] : series_of_tests(visits)) {
    const Test& test = fleet.tests[id];
    const auto speed = rise_in(series.rates);
    if (const double loss = speed ? 1 - (speed->late / speed->early) : 0;
        speed && loss >= std::max(worst_loss, 2 * series.noise)) {
      worst_loss = loss;
      slower = {.kind = Trend::Kind::slower,
                .message = fmt::format("{} fell by {:.0f}%, from {} to {} {}", test.title(),
                                       100 * loss, format_figure(-speed->early),
                                       format_figure(-speed->late), test.unit),
                .values = {{"before", -speed->early}, {"now", -speed->late}},
                .test = id};
    }
    if (const auto heat = rise_in(series.temperatures);
        heat && heat->late - heat->early >= worst_warming) {
      worst_warming = heat->late - heat->early;
      hotter = {.kind = Trend::Kind::hotter,
                .message = fmt::format("in {} it went from {:.0f} to {:.0f} C", test.title(),
                                       heat->early, heat->late),
                .values = {{"before", heat->early}, {"now", heat->late}},
                .test = id};
    }
  }
  if (slower) trends.push_back(*slower);
  if (hotter) trends.push_back(*hotter);
}

std::optional<Trend> rising_errors(std::span<const Visit> visits) {
  std::map<std::string, std::size_t> rises;
  Values totals;
  for (const Visit& visit : visits) {
    for (const auto& [counter, count] : visit.new_errors) {
      ++rises[counter];
      totals[counter] += count;
    }
  }
  // Only a counter that has risen again lately says that the part is still getting worse.
  const auto has_risen_lately = [&](const std::string& counter) {
    return std::ranges::any_of(visits.subspan(visits.size() / 2), [&](const Visit& visit) {
      return visit.new_errors.contains(counter);
    });
  };
  std::erase_if(totals, [&](const auto& total) {
    return rises[total.first] < 2 || !has_risen_lately(total.first);
  });
  if (totals.empty()) return std::nullopt;
  std::vector<std::string> parts;
  for (const auto& [counter, total] : totals)
    parts.push_back(fmt::format("{} rose by {:.0f} over {} runs", counter, total, rises[counter]));
  return Trend{.kind = Trend::Kind::errors_rising,
               .message = fmt::format("{}", fmt::join(parts, "; ")),
               .values = totals};
}

}  // namespace

std::vector<Trend> trends_in(const Fleet& fleet, std::span<const Visit> visits) {
  std::vector<Trend> trends;
  if (const auto failing = repeated_failure(visits)) trends.push_back(*failing);
  add_drifts(fleet, visits, trends);
  if (const auto errors = rising_errors(visits)) trends.push_back(*errors);
  return trends;
}

}  // namespace hotsoak::fleet
