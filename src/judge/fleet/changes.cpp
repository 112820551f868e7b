#include "judge/fleet/changes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/statistics.hpp"
#include "judge/fleet/replacements.hpp"
#include "judge/fleet/samples.hpp"
#include "model/host_list.hpp"

namespace hotsoak::fleet {
namespace {

/// What a comparison needs of one fleet's tests.
struct Side {
  struct Extra {
    bool is_on_gpus = false;
    std::vector<double> prices;
  };

  const Fleet* fleet;
  std::vector<Extra> extras;
  std::vector<std::vector<Id>> comparable;

  explicit Side(const Fleet& judged)
      : fleet(&judged), extras(judged.tests.size()), comparable(comparable_by_test(judged)) {
    for (const Measurement& measured : judged.measurements) {
      extras[measured.test].is_on_gpus = judged.devices[measured.device].is_gpu();
      if (const auto price = judged.hosts[judged.host_of(measured)].price_per_hour)
        extras[measured.test].prices.push_back(*price);
    }
  }

  [[nodiscard]] std::optional<double> per_price(Id id) const {
    const Test& test = fleet->tests[id];
    if (extras[id].prices.empty() || test.reach != Reach::device) return std::nullopt;
    const double devices =
        std::round(static_cast<double>(test.found.devices) / static_cast<double>(test.found.hosts));
    return test.found.median * devices / median_of(extras[id].prices);
  }

  [[nodiscard]] std::map<std::string, std::vector<Id>> by_case() const {
    std::map<std::string, std::vector<Id>> cases;
    for (Id id = 0; id < fleet->tests.size(); ++id) {
      if (fleet->tests[id].found.devices > 0)
        cases[fleet->tests[id].case_key() + (extras[id].is_on_gpus ? "\nGPU" : "")].push_back(id);
    }
    return cases;
  }
};

/// Of its median, as a share. A host's devices vary together, so it is hosts that count.
double standard_error(const Distribution& found) {
  // For a lone figure with no range, which is as much as we can assume of it.
  constexpr double assumed_noise = 0.05;
  constexpr double median_over_mean = 1.2533;
  const double own = (std::isnan(found.noise) ? assumed_noise : found.noise) / 1.96;
  return std::max(own, median_over_mean * found.spread) /
         std::sqrt(static_cast<double>(found.hosts));
}

double noise_between(const Distribution& before, const Distribution& now) {
  // From one day to the next, whole fleets move this much with the room's temperature.
  constexpr double least_noise = 0.02;
  return std::max(least_noise, 3 * std::hypot(standard_error(before), standard_error(now)));
}

Change change_of(const Side& before, Id old_id, const Side& now, Id id) {
  const Test& old_test = before.fleet->tests[old_id];
  const Test& test = now.fleet->tests[id];
  const auto hardware = [](const Test& one) {
    return one.model + (one.setting.empty() || one.is_foreign() ? "" : ", " + one.setting);
  };
  return {.title = test.title(),
          .unit = test.unit,
          .old_model = hardware(old_test),
          .model = hardware(test),
          .before = old_test.found.median,
          .now = test.found.median,
          .noise = noise_between(old_test.found, test.found),
          .before_per_price = before.per_price(old_id),
          .now_per_price = now.per_price(id)};
}

/// For each device of `now`, the same one in `before`, or else the one with its host and name.
std::vector<Id> counterparts(const Fleet& before, const Fleet& now) {
  std::multimap<std::string, Id> by_serial;
  std::map<std::string, Id> by_name;
  for (Id id = 0; id < before.devices.size(); ++id) {
    by_serial.emplace(before.devices[id].serial, id);
    if (before.devices[id].replaced_by == none) by_name[before.full_name(id)] = id;
  }
  std::vector<Id> found;
  for (Id id = 0; id < now.devices.size(); ++id) {
    const Device& device = now.devices[id];
    const auto named = by_name.find(now.full_name(id));
    Id& same = found.emplace_back(named == by_name.end() ? none : named->second);
    if (device.serial.empty() || (same != none && before.devices[same].serial == device.serial))
      continue;
    const auto [first, last] = by_serial.equal_range(device.serial);
    const auto moved = std::find_if(first, last, [&](const auto& old) {
      return is_same_gpu(before.devices[old.second].id.value_or(DeviceId{}),
                         device.id.value_or(DeviceId{}));
    });
    if (moved != last) same = moved->second;
  }
  return found;
}

void compare_devices(const Side& before, Id old_id, const Side& now, Id id,
                     std::span<const Id> counterpart, Changes& changes) {
  if (now.fleet->tests[id].spans_hosts()) return;
  const auto alone = [](const Fleet& fleet, Places own) {
    return Distribution{.hosts = 1,
                        .median = median_at(fleet, own, &Measurement::rate),
                        .noise = median_at(fleet, own, &Measurement::noise)};
  };
  std::map<Id, Distribution> old_rates;
  for (const Places own : by_device(*before.fleet, before.comparable[old_id]))
    old_rates[before.fleet->measurements[own.front()].device] = alone(*before.fleet, own);
  const Change of_test = change_of(before, old_id, now, id);
  for (const Places own : by_device(*now.fleet, now.comparable[id])) {
    const Id device = now.fleet->measurements[own.front()].device;
    const auto old = old_rates.find(counterpart[device]);
    if (old == old_rates.end()) continue;
    ++changes.device_rates;
    const Distribution found = alone(*now.fleet, own);
    const Change change{.title = of_test.title,
                        .unit = of_test.unit,
                        .before = old->second.median,
                        .now = found.median,
                        // One device wanders further than a fleet's median does.
                        .noise = std::max(noise_between(old->second, found), 0.04)};
    if (!change.is_beyond_noise()) continue;
    const Subject was = before.fleet->place_of(old->first).subject;
    const Subject is = now.fleet->place_of(device).subject;
    changes.devices.push_back({.device = is,
                               .old_serial = was.serial == is.serial ? "" : was.serial,
                               .old_host = was.host == is.host ? "" : was.host,
                               .change = change});
  }
}

bool are_alike(const Test& one, const Test& other) {
  return one.model == other.model && one.backend == other.backend &&
         one.computed_in == other.computed_in && one.setting == other.setting;
}

std::map<std::string_view, std::string_view> usual_facts(const Fleet& fleet) {
  std::map<Id, std::map<Id, std::size_t>> counts;
  for (const Fact& fact : fleet.facts) ++counts[fact.subject][fact.value];
  std::map<std::string_view, std::string_view> usual;
  for (const auto& [subject, values] : counts) {
    const auto most =
        std::ranges::max_element(values, {}, [](const auto& one) { return one.second; });
    usual[fleet.texts[subject]] = fleet.texts[most->first];
  }
  return usual;
}

std::vector<std::string> other_changes(const Fleet& before, const Fleet& now) {
  std::vector<std::string> found;
  const auto old_facts = usual_facts(before);
  for (const auto& [subject, value] : usual_facts(now)) {
    if (const auto old = old_facts.find(subject); old != old_facts.end() && old->second != value)
      found.push_back(fmt::format("{} was {}, and is {}", subject, old->second, value));
  }
  std::map<std::string_view, Verdict> old_verdicts;
  for (const Host& host : before.hosts) old_verdicts[host.name] = host.verdict;
  std::map<std::pair<Verdict, Verdict>, std::vector<std::string>> moved;
  for (const Host& host : now.hosts) {
    const auto old = old_verdicts.find(host.name);
    if (old != old_verdicts.end() && old->second != host.verdict)
      moved[{old->second, host.verdict}].push_back(host.name);
  }
  for (const auto& [verdicts, names] : moved)
    found.push_back(fmt::format("from {} to {}: {}", name_of(verdicts.first),
                                name_of(verdicts.second), brief_host_list(names)));
  return found;
}

}  // namespace

bool Change::is_beyond_noise() const { return std::abs(share()) > noise; }

Changes changes_between(const Fleet& before, const Fleet& now) {
  const Side old_side(before);
  const Side new_side(now);
  Changes changes{.rates = {}, .others = other_changes(before, now)};
  const std::vector<Id> counterpart = counterparts(before, now);
  auto old_cases = old_side.by_case();
  for (const auto& [key, ids] : new_side.by_case()) {
    std::vector<Id>& old_ids = old_cases[key];
    std::vector<Id> unmatched;
    for (const Id id : ids) {
      const auto like = std::ranges::find_if(
          old_ids, [&](Id old) { return are_alike(before.tests[old], now.tests[id]); });
      if (like == old_ids.end()) {
        unmatched.push_back(id);
        continue;
      }
      changes.rates.push_back(change_of(old_side, *like, new_side, id));
      compare_devices(old_side, *like, new_side, id, counterpart, changes);
      old_ids.erase(like);
    }
    if (old_ids.empty()) changes.only_now += unmatched.size();
    for (const Id id : unmatched) {
      for (const Id old : old_ids) changes.rates.push_back(change_of(old_side, old, new_side, id));
    }
    if (!unmatched.empty()) old_ids.clear();
  }
  for (const auto& [key, ids] : old_cases) changes.only_before += ids.size();
  std::ranges::stable_sort(changes.rates, {}, &Change::share);
  std::ranges::stable_sort(changes.devices, {},
                           [](const DeviceChange& one) { return one.change.share(); });
  return changes;
}

}  // namespace hotsoak::fleet
