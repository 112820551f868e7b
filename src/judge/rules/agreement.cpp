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
        "A library's result on one device differs from its result on two or more identical "
        "devices. The seed, algorithm, library and driver were the same.",
    .certainty = "Likely hardware. The error is within all tolerances, and is the same each time.",
    .remedy = {Action::replace,
               "take it out of service; 'hotsoak check --profile sdc' may name the faulty unit"}};

constexpr Rule answer_disputed{
    .code = "answer.disputed",
    .severity = Severity::unknown,
    .outcome = Outcome::not_run,
    .meaning =
        "A library's result on this device differs from its result on an identical device, and no "
        "two devices agree.",
    .certainty = "One of them is likely faulty, but nothing shows which.",
    .remedy = {Action::retest,
               "run the case with the same --seed on another identical device, then run 'hotsoak "
               "report' on all the results"}};

constexpr Rule answer_split{
    .code = "answer.split",
    .severity = Severity::warning,
    .meaning =
        "Several identical devices agree on a library's result, and at least as many agree on a "
        "different result.",
    .certainty =
        "Likely a difference in software or firmware. Faulty devices rarely give the same wrong "
        "result.",
    .remedy = {Action::watch, "compare the two groups' firmware, libraries and settings"}};

const Rule& rule_of(const Disagreement& found) {
  if (found.backers > 1) return answer_split;
  return found.opponents > 1 ? answer_outvoted : answer_disputed;
}

std::string text_of(const Disagreement& found) {
  if (found.opponents == 1) return "its answers differ from those of an identical device";
  return fmt::format(
      "{} answers differ from those on which {} identical devices agree",
      found.backers > 1 ? fmt::format("it is one of {} whose", found.backers) : "its",
      found.opponents);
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
    const auto disagreements = disagreements_in(votes);
    for (std::size_t i = 0; i < votes.size(); ++i) {
      if (const auto& found = disagreements[i])
        findings.add(rule_of(*found), cases[i].first->place, text_of(*found),
                     {{"count", static_cast<double>(found->opponents)}});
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
    const auto disagreements = disagreements_in(votes);
    for (std::size_t i = 0; i < votes.size(); ++i) {
      if (const auto& found = disagreements[i])
        all.mark(*results[i], rule_of(*found), text_of(*found));
    }
  }
}

}  // namespace

RuleFamily agreement_rules() {
  return {.rules = {&answer_outvoted, &answer_disputed, &answer_split},
          .test_node = compare_answers,
          .test_fleet = compare_hosts_answers};
}

}  // namespace hotsoak
