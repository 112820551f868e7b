#include "judge/fleet/changes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/statistics.hpp"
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

  explicit Side(const Fleet& judged) : fleet(&judged), extras(judged.tests.size()) {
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

Change change_of(const Side& before, Id old_id, const Side& now, Id id) {
  const Test& old_test = before.fleet->tests[old_id];
  const Test& test = now.fleet->tests[id];
  // From one day to the next, whole fleets move this much with the room's temperature.
  constexpr double least_noise = 0.02;
  const double error = std::hypot(standard_error(old_test.found), standard_error(test.found));
  const auto hardware = [](const Test& one) {
    return one.model + (one.setting.empty() || one.is_foreign() ? "" : ", " + one.setting);
  };
  return {.title = test.title(),
          .unit = test.unit,
          .old_model = hardware(old_test),
          .model = hardware(test),
          .before = old_test.found.median,
          .now = test.found.median,
          .noise = std::max(least_noise, 3 * error),
          .before_per_price = before.per_price(old_id),
          .now_per_price = now.per_price(id)};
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
  return changes;
}

}  // namespace hotsoak::fleet
