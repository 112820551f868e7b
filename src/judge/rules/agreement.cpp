// Like devices that ran one algorithm on the same data, and gave other bits.

#include <fmt/format.h>

#include <map>

#include "judge/digests.hpp"
#include "judge/fleet/fleet.hpp"
#include "judge/node.hpp"

namespace hotsoak {
namespace {

constexpr Rule answer_outvoted{
    .code = "answer.outvoted",
    .outcome = Outcome::wrong,
    .meaning =
        "A library gave other bits on one device than on two or more like devices, with the same "
        "seed, algorithm, library and driver.",
    .certainty = "Likely hardware. The error is within all tolerances, and the same each time.",
    .remedy = {
        Action::replace,
        "take it out of service; 'hotsoak check --profile sdc' may name the unit that errs"}};

constexpr Rule answer_disputed{
    .code = "answer.disputed",
    .severity = Severity::unknown,
    .outcome = Outcome::not_run,
    .meaning = "A library gave other bits on this device than on a like one, and no two agree.",
    .certainty = "One of them is likely faulty, and nothing shows which.",
    .remedy = {Action::retest,
               "run the case with the same --seed on another like device, and "
               "'hotsoak report' on all the results"}};

const Rule& rule_against(std::size_t devices) {
  return devices > 1 ? answer_outvoted : answer_disputed;
}

std::string disagreement_with(std::size_t devices) {
  return devices > 1
             ? fmt::format("its answers differ from those on which {} like devices agree", devices)
             : "its answers differ from those of a like device";
}

void compare_answers(const Node& node, Findings& findings) {
  std::map<std::string, std::vector<std::pair<const NodeCase*, AnswerDigests>>> by_setup;
  for (const NodeCase& one : node.cases()) {
    if (!one.is_verified()) continue;
    if (AnswerDigests own = answer_digests_of(one.record, *one.device->info); !own.digests.empty())
      by_setup[own.setup].emplace_back(&one, own);
  }
  for (const auto& [setup, cases] : by_setup) {
    std::vector<DigestVote> votes;
    for (const auto& [one, own] : cases)
      votes.push_back({.device = static_cast<std::size_t>(one->device - node.devices().data()),
                       .digests = own.digests});
    const auto against = devices_against(votes);
    for (std::size_t i = 0; i < votes.size(); ++i) {
      if (const std::size_t devices = against[i].value_or(0); devices > 0)
        findings.add(rule_against(devices), cases[i].first->place, disagreement_with(devices),
                     {{"count", static_cast<double>(devices)}});
    }
  }
}

void compare_hosts_answers(fleet::Fleet& all, Findings& /*findings*/) {
  std::map<fleet::Id, std::vector<fleet::Measurement*>> by_setup;
  for (fleet::Measurement& measured : all.measurements) {
    if (measured.answers != fleet::none)
      by_setup[all.answers[measured.answers].setup].push_back(&measured);
  }
  for (const auto& [setup, results] : by_setup) {
    std::vector<DigestVote> votes;
    for (const fleet::Measurement* measured : results)
      votes.push_back(
          {.device = measured->device, .digests = all.answers[measured->answers].digests});
    const auto against = devices_against(votes);
    for (std::size_t i = 0; i < votes.size(); ++i) {
      if (const std::size_t devices = against[i].value_or(0); devices > 0)
        all.mark(*results[i], rule_against(devices), disagreement_with(devices));
    }
  }
}

}  // namespace

RuleFamily agreement_rules() {
  return {.rules = {&answer_outvoted, &answer_disputed},
          .test_node = compare_answers,
          .test_fleet = compare_hosts_answers};
}

}  // namespace hotsoak
