#include "cli/terminal/verdict.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "cli/terminal/coverage_text.hpp"
#include "judge/rules/injection.hpp"
#include "plan/devices.hpp"
#include "results/write/parts_at_fault.hpp"

namespace hotsoak {
namespace {

std::string references_text(std::span<const CaseResult> results) {
  std::map<ReferenceKind, std::size_t> judged;
  for (const CaseResult& record : results) {
    for (const Reference& reference : record.references) ++judged[reference.kind];
  }
  std::vector<std::string> uses;
  for (const auto& [kind, name] : {std::pair{ReferenceKind::baseline, "the baseline"},
                                   {ReferenceKind::siblings, "siblings"},
                                   {ReferenceKind::table, "built-in references"}}) {
    if (judged[kind] > 0)
      uses.push_back(fmt::format("{} in {}", name, counted(judged[kind], "case")));
  }
  return uses.empty()
             ? ""
             : wrap("note: ", fmt::format("speed was compared with {}", fmt::join(uses, ", ")));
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

std::string tally_of(const RunResult& result, std::span<const PartAtFault> parts) {
  const Judgement& judgement = result.judgement;
  std::map<Outcome, std::size_t> tally;
  for (const CaseResult& record : judgement.results) ++tally[record.outcome];
  std::vector<std::string> counts;
  for (const auto& [outcome, count] : tally)
    counts.push_back(fmt::format("{} {}", count, name_of(outcome)));
  std::vector<std::string> pieces{fmt::format("{}", fmt::join(counts, ", "))};
  const Plan& plan = result.evidence.plan;
  const auto gpus =
      static_cast<std::size_t>(std::ranges::count_if(plan.devices, [](const DeviceInfo& device) {
        return device.is_gpu() && !device.stands_for;
      }));
  if (plan.is_health_check())
    pieces = {fmt::format("{} checked without load",
                          gpus == 0 ? "the host" : counted(gpus, "GPU") + " and the host")};
  std::vector<std::string> failed;
  for (const PartAtFault& part : parts) failed.push_back(printable(part.name));
  if (!failed.empty()) pieces.push_back(fmt::format("at fault: {}", fmt::join(failed, ", ")));
  if (std::ranges::none_of(result.evidence.plan.devices, &DeviceInfo::is_gpu))
    pieces.emplace_back(no_gpu_note);
  if (const auto warnings =
          std::ranges::count(judgement.findings, Severity::warning, &Finding::severity);
      warnings > 0)
    pieces.push_back(counted(static_cast<std::size_t>(warnings), "warning"));
  if (judgement.verdict == Verdict::pass)
    std::ranges::copy(limits_of(judgement), std::back_inserter(pieces));

  return fmt::format("{}", fmt::join(pieces, " - "));
}

std::string code_text(const Finding& finding) {
  return wrap("    code: ", fmt::format("{}, action: {}", finding.code, name_of(finding.action)));
}

std::string action_text(const PartAtFault& part) {
  const Subject& subject = part.worst->subject;
  std::string who = part.name;
  for (const auto& [lead, text] :
       {std::pair{"", subject.model}, {"serial ", subject.serial}, {"at ", subject.pci_address}}) {
    if (!text.empty() && !part.name.ends_with(text)) who += fmt::format(", {}{}", lead, text);
  }
  const std::string others =
      part.failures > 1 ? fmt::format(" (and {} more)", part.failures - 1) : "";
  return wrap("  ", who) +
         wrap(fmt::format("    {}: ", name_of(part.worst->outcome)), part.problem + others) +
         code_text(*part.worst) +
         (part.worst->advice.empty() ? "" : wrap("    try: ", part.worst->advice));
}

std::string injection_text(std::span<const Finding> findings) {
  const auto caught = std::ranges::find(findings, inject_caught.code, &Finding::code);
  if (caught == findings.end()) return "";
  return "  no part is to blame\n" +
         wrap(fmt::format("    {}: ", name_of(caught->outcome)),
              fmt::format("{}: {}", caught->during, caught->message)) +
         code_text(*caught);
}

}  // namespace

std::string verdict_line(Verdict verdict, const std::string& rest, Style style) {
  const std::string word = heading_of(verdict);
  // A script reads it as one line, and a person on a terminal of any width.
  const std::string line =
      style.columns == 0 ? fmt::format("{}: {}\n", word, rest) : wrap(word + ": ", rest);
  return in_tone(word, tone_of(verdict), style) + line.substr(word.size());
}

std::string tally_text(const RunResult& result) {
  return tally_of(result, parts_at_fault(result.judgement, result.evidence.plan.host));
}

std::string verdict_and_actions(const RunResult& result, Style style) {
  const Judgement& judgement = result.judgement;
  const std::vector<PartAtFault> parts = parts_at_fault(judgement, result.evidence.plan.host);
  std::string text = verdict_line(judgement.verdict, tally_of(result, parts), style);
  for (const PartAtFault& part : parts) text += action_text(part);
  return text + injection_text(judgement.findings);
}

std::string verdict_text(const RunResult& result, Style style) {
  const Judgement& judgement = result.judgement;
  const std::string proof = references_text(judgement.results) + coverage_text(judgement.coverage) +
                            score_text(judgement.score);
  return (result.evidence.plan.is_health_check() ? "" : proof) +
         (result.journal.empty() ? "" : fmt::format("journal: {}\n", printable(result.journal))) +
         '\n' + verdict_and_actions(result, style);
}

}  // namespace hotsoak
