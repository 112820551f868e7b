#include "judge/fleet/samples.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/statistics.hpp"

namespace hotsoak::fleet {
namespace {

std::vector<Places> stretches(const Fleet& fleet, Places places, const auto& key_of) {
  std::vector<Places> found;
  for (std::size_t first = 0, end = 0; first < places.size(); first = end) {
    const auto key = key_of(fleet.measurements[places[first]]);
    while (end < places.size() && key_of(fleet.measurements[places[end]]) == key) ++end;
    found.push_back(places.subspan(first, end - first));
  }
  return found;
}

}  // namespace

std::vector<std::vector<Id>> comparable_by_test(const Fleet& fleet) {
  std::vector<std::vector<Id>> lists(fleet.tests.size());
  Id place = 0;
  for (const Measurement& measured : fleet.measurements) {
    if (measured.is_comparable()) lists[measured.test].push_back(place);
    ++place;
  }
  // The rates that searches found are of different shapes.
  for (std::size_t test = 0; test < lists.size(); ++test) {
    if (fleet.tests[test].params.has("find_peak") || !fleet.tests[test].measures_speed())
      lists[test].clear();
  }
  const auto key_of = [&](Id at) {
    const Measurement& measured = fleet.measurements[at];
    return std::tuple(measured.device, measured.far_device, measured.run, at);
  };
  for (std::vector<Id>& list : lists) {
    if (!std::ranges::is_sorted(list, {}, key_of)) std::ranges::sort(list, {}, key_of);
  }
  return lists;
}

std::vector<Places> by_device(const Fleet& fleet, Places places) {
  return stretches(fleet, places, [](const Measurement& measured) {
    return std::pair(measured.device, measured.far_device);
  });
}

std::vector<Places> by_run(const Fleet& fleet, Places places) {
  return stretches(fleet, places, [](const Measurement& measured) { return measured.run; });
}

template <class Figure>
double median_at(const Fleet& fleet, Places places, Figure Measurement::* figure) {
  if (places.size() == 1) return fleet.measurements[places.front()].*figure;
  std::vector<double> values;
  for (const Id place : places) {
    const double value = fleet.measurements[place].*figure;
    if (!std::isnan(value)) values.push_back(value);
  }
  return values.empty() ? unknown : median_of(std::move(values));
}

template double median_at(const Fleet&, Places, double Measurement::*);
template double median_at(const Fleet&, Places, float Measurement::*);

std::vector<double> sorted_rates(const Fleet& fleet, std::span<const Places> devices) {
  std::vector<double> rates;
  for (const Places own : devices) rates.push_back(median_at(fleet, own, &Measurement::rate));
  std::ranges::sort(rates);
  return rates;
}

}  // namespace hotsoak::fleet
