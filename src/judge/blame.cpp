#include "judge/blame.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace hotsoak {
namespace {

bool fails_alike(const Rule& fault, Outcome failure) {
  // The outcome `unhealthy` stands for many things, and a transfer's for an error from the driver.
  return fault.outcome == failure && (failure != Outcome::unhealthy || fault.is_essential);
}

/// Heat, a lack of power and slowness can cause only slowness.
bool can_cause(const Rule& fault, Outcome failure) {
  const Action action = fault.remedy.action;
  return failure == Outcome::slow ||
         (fault.outcome != Outcome::slow && action != Action::check_cooling &&
          action != Action::check_power);
}

class OwnFaults {
 public:
  explicit OwnFaults(std::span<const OwnFault> faults) {
    for (std::size_t place = 0; place < faults.size(); ++place)
      by_end_[faults[place].end].emplace(faults[place].rule->code,
                                         std::pair{faults[place].rule, place});
  }

  /// An end of a failed test that has a fault of which `explains` holds.
  [[nodiscard]] std::optional<Blame> blame(const LinkTest& test,
                                           bool (*explains)(const Rule&, Outcome)) const {
    if (test.outcome == Outcome::passed) return std::nullopt;
    for (const EndId end : test.ends) {
      const auto found = by_end_.find(end);
      if (found == by_end_.end()) continue;
      for (const auto& [code, fault] : found->second) {
        if (explains(*fault.first, test.outcome))
          return Blame{.end = end, .own_fault = fault.second};
      }
    }
    return std::nullopt;
  }

 private:
  /// The first fault of each code, with its place.
  std::map<EndId, std::map<std::string_view, std::pair<const Rule*, std::size_t>>> by_end_;
};

/// Which ends were tested with which, and which of those links failed.
class LinkGraph {
 public:
  void add(EndId one, EndId other, bool failed) {
    for (const auto& [from, to] : {std::pair{one, other}, {other, one}})
      has_failed_[from][to] |= failed;
  }

  /// The ends that are at fault, each with the ends that it failed with.
  std::map<EndId, std::vector<EndId>> take_common_ends() {
    for (const auto& [end, links] : has_failed_) {
      if (bad_partners(end).size() < links.size()) has_good_link_.insert(end);
    }
    std::multimap<std::size_t, EndId, std::greater<>> suspects;
    for (const auto& [end, links] : has_failed_) suspects.emplace(witnesses_against(end), end);
    // Blame the end with the most witnesses first. Its links do not count against their other ends.
    std::map<EndId, std::vector<EndId>> blamed;
    for (const auto& [witnesses, end] : suspects) {
      if (witnesses == 0 || witnesses_against(end) == 0) continue;
      for (const EndId partner : blamed[end] = bad_partners(end)) has_failed_[partner].erase(end);
    }
    return blamed;
  }

 private:
  [[nodiscard]] std::vector<EndId> bad_partners(EndId end) const {
    std::vector<EndId> partners;
    for (const auto& [partner, failed] : has_failed_.at(end)) {
      if (failed) partners.push_back(partner);
    }
    return partners;
  }

  /// A witness fails with this end and works with another. An end has none unless it fails with two
  /// partners and with 75% of them all, so that a bad switch is not laid on all that use it.
  [[nodiscard]] std::size_t witnesses_against(EndId end) const {
    const std::vector<EndId> bad = bad_partners(end);
    if (bad.size() < 2 || 4 * bad.size() < 3 * has_failed_.at(end).size()) return 0;
    return static_cast<std::size_t>(
        std::ranges::count_if(bad, [&](EndId other) { return has_good_link_.contains(other); }));
  }

  std::map<EndId, std::map<EndId, bool>> has_failed_;
  std::set<EndId> has_good_link_;
};

}  // namespace

std::vector<std::optional<Blame>> blame_ends(std::span<const LinkTest> tests,
                                             std::span<const OwnFault> own_faults) {
  const OwnFaults own(own_faults);
  std::vector<std::optional<Blame>> blames(tests.size());
  LinkGraph graph;
  for (std::size_t i = 0; i < tests.size(); ++i) {
    const LinkTest& test = tests[i];
    blames[i] = own.blame(test, fails_alike);
    if (!blames[i] && test.ends.size() == 2)
      graph.add(test.ends[0], test.ends[1], test.outcome != Outcome::passed);
  }
  const std::map<EndId, std::vector<EndId>> common_ends = graph.take_common_ends();
  for (std::size_t i = 0; i < tests.size(); ++i) {
    const std::vector<EndId>& ends = tests[i].ends;
    if (blames[i] || tests[i].outcome == Outcome::passed || ends.size() != 2) continue;
    for (const auto& [end, other] : {std::pair{ends[0], ends[1]}, {ends[1], ends[0]}}) {
      const auto found = common_ends.find(end);
      if (found != common_ends.end() && std::ranges::binary_search(found->second, other))
        blames[i] = {.end = end, .partners = found->second};
    }
  }
  for (std::size_t i = 0; i < tests.size(); ++i) {
    if (!blames[i]) blames[i] = own.blame(tests[i], can_cause);
  }
  return blames;
}

}  // namespace hotsoak
