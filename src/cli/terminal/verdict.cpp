#include "cli/terminal/verdict.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "base/upper_case.hpp"
#include "plan/devices.hpp"

namespace hotsoak {
namespace {

std::string speed_notes(std::span<const Record> results) {
  std::map<std::string, std::size_t> judged;
  std::size_t unjudged = 0;
  for (const Record& record : results) {
    for (const Reference& reference : record.references) ++judged[reference.kind];
    if (record.outcome == Outcome::passed && record.references.empty()) ++unjudged;
  }
  std::vector<std::string> uses;
  for (const auto& [kind, name] : {std::pair{"baseline", "the baseline"},
                                   {"siblings", "siblings"},
                                   {"table", "the built-in table"}}) {
    if (judged[kind] > 0)
      uses.push_back(fmt::format("{} in {}", name, counted(judged[kind], "case")));
  }
  std::string text =
      uses.empty()
          ? ""
          : wrap("note: ", fmt::format("speed was judged against {}", fmt::join(uses, ", ")));
  if (unjudged > 0)
    text += wrap("note: ", fmt::format("speed was not judged in {}, for lack of a reference",
                                       counted(unjudged, "case")));
  return text;
}

std::string score_text(const Score& score) {
  const bool any = std::ranges::any_of(
      score.groups, [](const GroupScore& group) { return group.score.has_value(); });
  if (!any && !score.price_per_hour) return "";
  std::vector<std::string> groups;
  for (const GroupScore& group : score.groups)
    groups.push_back(
        fmt::format("{} {}", group.group, group.score ? format_figure(*group.score) : "missing"));
  std::string text =
      fmt::format("{} ({})", score.overall ? format_figure(*score.overall) : "missing",
                  fmt::join(groups, ", "));
  if (const auto value = score.per_price())
    text += fmt::format("; {} for each unit of cost, at {:g} an hour", format_figure(*value),
                        score.price_per_hour.value_or(0));
  return wrap("score: ", text);
}

std::string verdict_line(const RunResult& result, Style style) {
  const Judgement& judgement = result.judgement;
  std::map<Outcome, std::size_t> tally;
  for (const Record& record : judgement.results) ++tally[record.outcome];
  std::vector<std::string> counts;
  for (const auto& [outcome, count] : tally)
    counts.push_back(fmt::format("{} {}", count, name_of(outcome)));
  const std::string verdict = upper_case(std::string(name_of(judgement.verdict)));
  std::string line = in_tone(verdict, tone_of(judgement.verdict), style) +
                     fmt::format(": {}", fmt::join(counts, ", "));
  std::vector<std::string> failed;
  for (const Action& action : judgement.actions) failed.push_back(printable(action.device));
  if (!failed.empty()) line += fmt::format(" - at fault: {}", fmt::join(failed, ", "));
  if (std::ranges::none_of(result.plan.devices, &DeviceInfo::is_gpu))
    line += " - " + in_tone(no_gpu_note, Tone::doubtful, style);
  return line + '\n';
}

std::string action_text(const Action& action) {
  std::string who = action.device;
  for (const auto& [key, lead] :
       {std::pair{"model", ""}, {"serial", "serial "}, {"pci_address", "at "}}) {
    if (action.identity.has(key))
      who += fmt::format(", {}{}", lead, action.identity.text_or_empty(key));
  }
  const std::string others =
      action.failures > 1 ? fmt::format(" (and {} more)", action.failures - 1) : "";
  return wrap("  ", who) +
         wrap(fmt::format("    {}: ", name_of(action.outcome)), action.problem + others) +
         wrap("    try: ", action.advice);
}

}  // namespace

std::string verdict_text(const RunResult& result, Style style) {
  std::string text = speed_notes(result.judgement.results) + score_text(result.judgement.score) +
                     fmt::format("journal: {}\n\n", printable(result.journal)) +
                     verdict_line(result, style);
  for (const Action& action : result.judgement.actions) text += action_text(action);
  return text;
}

}  // namespace hotsoak
