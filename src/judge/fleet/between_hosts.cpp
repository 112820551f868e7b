#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "judge/fleet/host_list.hpp"
#include "judge/fleet/judge_fleet.hpp"

namespace hotsoak::fleet {
namespace {

/// Two devices, the lower id first, whichever way the data went.
using Link = std::pair<Id, Id>;

Link link_of(Id one, Id other) { return std::minmax(one, other); }

class Blame {
 public:
  explicit Blame(Fleet& fleet) : fleet_(&fleet) {}

  void add(const Measurement& measured) {
    const Verdict verdict = verdict_of(measured.outcome);
    if (verdict == Verdict::inconclusive) return;
    neighbours_[measured.device].insert(measured.far_device);
    neighbours_[measured.far_device].insert(measured.device);
    if (verdict == Verdict::pass) return;
    const Measurement*& worst = bad_[link_of(measured.device, measured.far_device)];
    if (worst == nullptr || rank_of(measured) < rank_of(*worst)) worst = &measured;
  }

  void assign() {
    for (const auto& [end, others] : neighbours_) {
      if (std::ranges::any_of(others,
                              [&](Id other) { return !bad_.contains(link_of(end, other)); }))
        has_good_link_.insert(end);
    }
    blame_common_ends();
    for (const auto& [link, worst] : bad_) blame_link(*worst);
  }

 private:
  [[nodiscard]] std::vector<Id> bad_neighbours(Id end) const {
    std::vector<Id> found;
    std::ranges::copy_if(neighbours_.at(end), std::back_inserter(found),
                         [&](Id other) { return bad_.contains(link_of(end, other)); });
    return found;
  }

  /// The ends that are bad with it and good with another, which is what speaks against it. 0 unless
  /// it is bad with two and with most, so that a bad switch is not laid on all that talk across it.
  [[nodiscard]] std::size_t witnesses_against(Id end) const {
    const std::vector<Id> bad = bad_neighbours(end);
    if (bad.size() < 2 || 4 * bad.size() < 3 * neighbours_.at(end).size()) return 0;
    return static_cast<std::size_t>(
        std::ranges::count_if(bad, [&](Id other) { return has_good_link_.contains(other); }));
  }

  /// The clearest first, whose links then no longer count against their other ends.
  void blame_common_ends() {
    std::multimap<std::size_t, Id, std::greater<>> suspects;
    for (const auto& [end, others] : neighbours_) suspects.emplace(witnesses_against(end), end);
    for (const auto& [witnesses, end] : suspects) {
      if (witnesses > 0 && witnesses_against(end) > 0) blame_end(end);
    }
  }

  void blame_end(Id end) {
    const Measurement* worst = nullptr;
    std::vector<std::string> hosts;
    for (const Id other : bad_neighbours(end)) {
      const Measurement* measured = bad_.extract(link_of(end, other)).mapped();
      if (worst == nullptr || rank_of(*measured) < rank_of(*worst)) worst = measured;
      hosts.push_back(host_of(other).name);
      neighbours_[other].erase(end);
    }
    if (worst == nullptr) return;
    host_of(end).remarks.push_back(
        remark_on(*worst, fmt::format("{} {} with {}", fleet_->devices[end].name,
                                      name_of(worst->outcome), brief_host_list(std::move(hosts)))));
  }

  void blame_link(const Measurement& worst) {
    const Remark remark =
        remark_on(worst, fmt::format("the link from {} to {} {}", fleet_->full_name(worst.device),
                                     fleet_->full_name(worst.far_device), name_of(worst.outcome)));
    fleet_->remarks.push_back(remark);
    for (const Id end : {worst.device, worst.far_device})
      host_of(end).remarks.push_back({.kind = "link", .text = remark.text, .rank = remark.rank});
  }

  [[nodiscard]] Remark remark_on(const Measurement& measured, const std::string& lead) const {
    return {.verdict = Verdict::fail,
            .kind = "link",
            .text = fmt::format("{}: {}: {}{}", lead, fleet_->tests[measured.test].title(),
                                fleet_->reason_for(measured),
                                measured.is_injected ? " (the fault was injected)" : ""),
            .rank = rank_of(measured)};
  }

  Host& host_of(Id device) { return fleet_->hosts[fleet_->devices[device].host]; }

  Fleet* fleet_;
  std::map<Id, std::set<Id>> neighbours_;
  std::set<Id> has_good_link_;
  /// The worst result of each bad link that is still unexplained.
  std::map<Link, const Measurement*> bad_;
};

}  // namespace

void blame_between_hosts(Fleet& fleet) {
  Blame blame(fleet);
  std::map<std::pair<Id, Outcome>, std::pair<const Measurement*, std::size_t>> unplaced;
  for (const Measurement& measured : fleet.measurements) {
    if (!fleet.tests[measured.test].spans_hosts()) continue;
    const bool has_ends = measured.far_device != none;
    if (has_ends) blame.add(measured);
    const Verdict verdict = verdict_of(measured.outcome);
    if (verdict == Verdict::inconclusive || (verdict == Verdict::fail && !has_ends))
      ++unplaced.try_emplace({measured.test, measured.outcome}, &measured, 0).first->second.second;
  }
  blame.assign();
  for (const auto& [key, found] : unplaced) {
    const auto [first, count] = found;
    fleet.remarks.push_back(
        {.verdict = verdict_of(first->outcome),
         .kind = std::string(name_of(first->outcome)),
         .text = fmt::format("across hosts, {}: {}: {}{}", name_of(first->outcome),
                             fleet.tests[first->test].title(), fleet.reason_for(*first),
                             count > 1 ? " (and " + counted(count - 1, "more case") + ')' : ""),
         .rank = rank_of(*first)});
  }
}

}  // namespace hotsoak::fleet
