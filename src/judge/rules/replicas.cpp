// The ranks of data-parallel training, each of which holds up all the others.

#include "judge/rules/replicas.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "judge/rules/speed.hpp"
#include "judge/standard.hpp"

namespace hotsoak {
namespace {

constexpr Rule rank_straggler{
    .code = "rank.straggler",
    .outcome = Outcome::slow,
    .meaning =
        "In data-parallel training, one rank took much longer to compute a step than its peers, "
        "and they all waited for it. The threshold is the same as for speed.slow.",
    .certainty =
        "Sure that it is slow: its whole confidence interval was beyond the limit. The cause is "
        "often a setting or the cooling.",
    .remedy = {Action::retest,
               "look for fixed clocks and throttling ({show_clocks}), check its cooling, and run "
               "'hotsoak check' on its node"},
    .on_host = Remedy{Action::retest,
                      "look at its node's clock governor, power profile and cooling, and run "
                      "'hotsoak check' there"}};

constexpr Rule rank_held_back{
    .code = "rank.held-back",
    .severity = Severity::warning,
    .outcome = Outcome::slow,
    .meaning =
        "In data-parallel training, the other ranks waited for this one, and something other than "
        "its hardware can explain that. The message says what.",
    .certainty = "Unsure. It is enough to slow the whole job.",
    .remedy = {Action::retest, "run it again on idle nodes, with a larger --batch"}};

/// The steps a second that it could compute. Preemption is taken out in the mean over its threads,
/// though at worst each thread's waiting holds up all.
Speed speed_on_core(const Summary& on_core, const Summary& computing, std::size_t cores) {
  const double lost = computing.median - on_core.median;
  return {.median = 1000 / on_core.median,
          .at_most = 1000 / (on_core.interval ? on_core.interval->low : on_core.min),
          .unhindered = unhindered_share(static_cast<double>(cores - 1) * lost / on_core.median)};
}

/// Ranks with the same hardware, which should take equally long.
class LikeRanks {
 public:
  LikeRanks(const Node& node, const NodeCase& one, std::vector<std::size_t> ranks,
            Findings& findings)
      : node_(&node), case_(&one), ranks_(std::move(ranks)), findings_(&findings) {}

  void test() const {
    const Standard on_core = standard_for(&Replica::on_core_ms);
    const Standard by_clock = standard_for(&Replica::computing_ms);
    for (const std::size_t rank : ranks_) {
      const Replica& replica = case_->record.replicas[rank];
      const Summary computing = replica.computing_ms.value_or(Summary{});
      const Summary own = replica.on_core_ms.value_or(Summary{});
      const Speed speed = speed_on_core(own, computing, replica.cores);
      const Rule* shortfall = shortfall_of(speed, on_core.floor);
      if (shortfall == &speed_slow) {
        report(rank, own, on_core, excuse_for(replica, speed.median / on_core.expected));
      } else if (shortfall_of(speed_on_core(computing, computing, 1),
                              std::min(by_clock.floor,
                                       on_core.floor / static_cast<double>(replica.sharers))) ==
                 &speed_slow) {
        report(rank, computing, by_clock, "other processes were using its cores");
      }
    }
  }

 private:
  [[nodiscard]] Standard standard_for(std::optional<Summary> Replica::* time) const {
    std::vector<double> rates;
    for (const std::size_t rank : ranks_)
      rates.push_back(1000 / (case_->record.replicas[rank].*time).value_or(Summary{}).median);
    std::ranges::sort(rates);
    // Among many, one rank can be far ahead by chance, and the median is the better guide.
    constexpr std::size_t few = 16;
    return standard_of(rates, {.share_a_node = rates.size() <= few,
                               .least_margin = slow_margin(findings_->policy())});
  }

  /// Why a rank at that share of its peers' speed may be healthy. Empty if nothing explains it.
  [[nodiscard]] std::string_view excuse_for(const Replica& replica, double share) const {
    if (!case_->record.injected.empty()) return "";
    if (replica.has_other_processes) return "another process was using its GPU";
    if (case_->facts.paced_by_host)
      return "the steps were so short that the hosts limited the speed";
    if (!replica.on_core_ms.value_or(Summary{}).interval) return "it was timed in too few steps";
    // Not every kernel counts preemption, and ranks on one core also evict each other's data.
    if (replica.sharers > 1 && share * static_cast<double>(replica.sharers) > 0.8)
      return "it shares its cores with other ranks";
    if (replica.is_virtual_cpu && share > 2.0 / 3)
      return "a virtual machine cannot see what else uses its cores";
    return "";
  }

  void report(std::size_t rank, const Summary& time, const Standard& standard,
              std::string_view excuse) const {
    const double usual = 1000 / standard.expected;
    findings_
        ->add(excuse.empty() ? rank_straggler : rank_held_back, place_of_rank(*node_, *case_, rank),
              fmt::format("rank {} computes for {} ms in a step and its peers for {} ms, so they "
                          "wait for it{}{}",
                          rank, format_figure(time.median), format_figure(usual),
                          excuse.empty() ? "" : "; but ", excuse),
              {{"rank", static_cast<double>(rank)},
               {"computing_ms", time.median},
               {"expected_ms", usual},
               {"limit_ms", 1000 / standard.floor}})
        .rank = usual / time.median;
  }

  const Node* node_;
  const NodeCase* case_;
  std::vector<std::size_t> ranks_;
  Findings* findings_;
};

void test_replicas(const Node& node, Findings& findings) {
  for (const NodeCase& one : node.cases()) {
    if (!one.is_verified()) continue;
    std::map<std::tuple<std::string, std::size_t, std::string>, std::vector<std::size_t>> alike;
    for (std::size_t rank = 0; rank < one.record.replicas.size(); ++rank) {
      const Replica& replica = one.record.replicas[rank];
      if (replica.on_core_ms.value_or(Summary{}).min > 0 &&
          replica.computing_ms.value_or(Summary{}).min > 0)
        alike[{replica.model, replica.cores, replica.core_kinds}].push_back(rank);
    }
    for (auto& [hardware, ranks] : alike) {
      if (ranks.size() > 1) LikeRanks(node, one, std::move(ranks), findings).test();
    }
  }
}

}  // namespace

std::vector<std::size_t> ranks_at_fault(const NodeCase& one) {
  // The leader also reports silences and wrong sums, which any member may have caused.
  const bool names_member = one.facts.failed_member > 0 || one.record.outcome == Outcome::crashed ||
                            one.record.outcome == Outcome::unhealthy;
  std::vector<std::size_t> ranks;
  for (std::size_t rank = 0; rank < one.record.replicas.size(); ++rank) {
    if (one.facts.wrong_rank.has(std::to_string(rank)) ||
        (names_member && static_cast<double>(rank) == one.facts.failed_member))
      ranks.push_back(rank);
  }
  return ranks;
}

Place place_of_rank(const Node& node, const NodeCase& one, std::size_t rank) {
  const Replica& replica = one.record.replicas.at(rank);
  Place place = one.place;
  place.is_on_link = false;
  const NodeDevice* own = node.find_device(replica.device);
  // Ranks that are each given one GPU all call it by the same name.
  if (replica.host == node.plan().host && own != nullptr &&
      own->place.subject.uuid == replica.uuid) {
    place.subject = own->place.subject;
    return place;
  }
  place.subject = {
      .kind = kind_named(replica.device) == DeviceKind::cpu ? SubjectKind::cpu : SubjectKind::gpu,
      .host = replica.host,
      .device = replica.device,
      .model = replica.model,
      .serial = replica.serial,
      .uuid = replica.uuid,
      .pci_address = replica.pci_address};
  return place;
}

RuleFamily replicas_rules() {
  return {.rules = {&rank_straggler, &rank_held_back}, .test_node = test_replicas};
}

}  // namespace hotsoak
