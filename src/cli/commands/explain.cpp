#include "cli/commands/explain.hpp"

#include <fmt/format.h>

#include "judge/rule.hpp"

namespace hotsoak {
namespace {

using Paragraphs = std::vector<std::pair<std::string, std::string>>;

std::string severity_text(const Rule& rule) {
  const Verdict verdict = verdict_of(rule.severity);
  return fmt::format("{}; {}{}", name_of(rule.severity),
                     verdict == Verdict::pass ? "the run can still pass"
                                              : fmt::format("the verdict is {}", name_of(verdict)),
                     rule.is_essential ? ", and no policy can lower it" : "");
}

void add_remedy(std::string_view where, const std::optional<Remedy>& remedy, Paragraphs& all) {
  if (!remedy) return;
  const std::string usual = advice_of(*remedy, usual_gpu);
  all.emplace_back(fmt::format("Action{}", where), fmt::format("{}{}{}", name_of(remedy->action),
                                                               usual.empty() ? "" : ": ", usual));
  for (const VendorTraits& vendor : gpu_vendors()) {
    if (const std::string own = advice_of(*remedy, vendor.kind); own != usual && where.empty())
      all.emplace_back(fmt::format("On an {} GPU", vendor.maker), own);
  }
}

Paragraphs paragraphs_of(const Rule& rule) {
  Paragraphs all{{"Meaning", std::string(rule.meaning)},
                 {"How sure", std::string(rule.certainty)},
                 {"Severity", severity_text(rule)}};
  add_remedy("", rule.remedy, all);
  add_remedy(" for a CPU or host memory", rule.on_host, all);
  add_remedy(" for a disk", rule.on_disk, all);
  add_remedy(" for a link", rule.on_link, all);
  if (const std::optional<Threshold>& threshold = rule.threshold)
    all.emplace_back("Threshold", fmt::format("{}, by default {}. {}.", threshold->name,
                                              threshold->usual, threshold->help));
  return all;
}

std::string list_of_codes(Style style) {
  std::vector<std::vector<Cell>> rows(1);
  for (const char* heading : {"code", "severity", "action"})
    rows[0].push_back({.text = heading, .tone = Tone::heading});
  for (const Rule* rule : all_rules())
    rows.push_back({{.text = std::string(rule->code)},
                    {.text = std::string(name_of(rule->severity))},
                    {.text = std::string(name_of(rule->remedy.action))}});
  return render_table(rows, style) + "\nFor one of them, run 'hotsoak explain CODE'.\n";
}

}  // namespace

std::string explanation_of(std::span<const std::string> codes, Style style) {
  if (codes.empty()) return list_of_codes(style);
  std::string text;
  for (const std::string& code : codes) {
    const Rule& rule = rule_named(code);
    text +=
        (text.empty() ? "" : "\n") + in_tone(std::string(rule.code), Tone::heading, style) + '\n';
    for (const auto& [heading, body] : paragraphs_of(rule))
      text += wrap("  ", heading + ':') + wrap("    ", body);
  }
  return text;
}

std::string codes_page() {
  std::string page =
      "# Codes\n\n"
      "`hotsoak explain --markdown` writes this page from the rule table. "
      "[Findings](reference/findings.md) "
      "says how to use\n"
      "the codes, and how a policy changes them.\n\n"
      "| Code | Severity | Action |\n|---|---|---|\n";
  for (const Rule* rule : all_rules()) {
    std::string anchor(rule->code);
    std::erase(anchor, '.');
    page += fmt::format("| [`{}`](#{}) | {} | {} |\n", rule->code, anchor, name_of(rule->severity),
                        name_of(rule->remedy.action));
  }
  for (const Rule* rule : all_rules()) {
    page += fmt::format("\n## {}\n\n", rule->code);
    for (const auto& [heading, body] : paragraphs_of(*rule))
      page += fmt::format("- **{}:** {}\n", heading, body);
  }
  return page;
}

}  // namespace hotsoak
