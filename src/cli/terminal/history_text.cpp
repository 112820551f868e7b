#include "cli/terminal/history_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "results/write/history_json.hpp"
#include "results/write/sign_off_json.hpp"

namespace hotsoak {
namespace {

using fleet::PartHistory;
using fleet::Visit;

std::string heading_of(const PartHistory& part) {
  const Subject& subject = part.subject;
  if (subject.kind != SubjectKind::gpu) return subject.host + ": the CPU and the other parts";
  return fmt::format("{}{}{}, last in {} as {}{}{}", part.name(), subject.model.empty() ? "" : ", ",
                     subject.model, subject.host, subject.device,
                     part.replaced.empty() ? "" : "; it replaced " + part.replaced,
                     part.replaced_by.empty() ? "" : "; replaced by " + part.replaced_by);
}

/// A table has room for two: those with a trend or a fault, and then those that ran most often.
std::vector<fleet::Id> tests_to_show(const fleet::Fleet& all, const PartHistory& part) {
  std::map<fleet::Id, std::size_t> weights;
  for (const Visit& visit : part.visits) {
    for (const auto& [test, rate] : visit.rates) {
      const bool failed =
          std::ranges::count(visit.findings, all.tests[test].title(), &Finding::during) > 0;
      weights[test] += failed ? 2 : 1;
    }
  }
  for (const fleet::Trend& trend : part.trends) {
    if (trend.test != fleet::none) weights[trend.test] += 2 * part.visits.size();
  }
  std::vector<fleet::Id> tests;
  tests.reserve(weights.size());
  for (const auto& [test, weight] : weights) tests.push_back(test);
  std::ranges::stable_sort(tests, std::greater(), [&](fleet::Id test) { return weights[test]; });
  tests.resize(std::min<std::size_t>(tests.size(), 2));
  return tests;
}

Cell reading_cell(double value, bool is_whole) {
  if (std::isnan(value)) return {};
  return {.text = is_whole ? fmt::format("{:.0f}", value) : format_figure(value),
          .align_right = true};
}

std::vector<Cell> row_of(const fleet::Fleet& all, const Visit& visit,
                         std::span<const fleet::Id> tests) {
  const fleet::Run& run = all.runs[visit.run];
  std::vector<Cell> row{{.text = minute_text(run.started)},
                        {.text = std::string(trim(all.hosts[run.host].name + ' ' + visit.device))},
                        {.text = run.is_health_check ? "health" : "load"}};
  for (const fleet::Id test : tests)
    row.push_back(
        reading_cell(visit.rates.contains(test) ? visit.rates.at(test).rate : NAN, false));
  std::vector<std::string> errors;
  for (const auto& [counter, count] : visit.new_errors)
    errors.push_back(fmt::format("{} +{:.0f}", counter, count));
  row.insert(row.end(),
             {reading_cell(visit.power_w, true),
              reading_cell(visit.temperature_c, true),
              {.text = std::string(name_of(visit.verdict)), .tone = tone_of(visit.verdict)},
              {.text = fmt::format("{}", fmt::join(errors, ", "))}});
  return row;
}

std::string runs_table(const fleet::Fleet& all, const PartHistory& part,
                       std::span<const Visit> visits, Style style) {
  const std::vector<fleet::Id> tests = tests_to_show(all, part);
  std::vector<std::vector<Cell>> rows(1);
  const auto head = [&](std::string text, bool is_number = false) {
    rows[0].push_back({.text = std::move(text), .tone = Tone::heading, .align_right = is_number});
  };
  for (const char* text : {"time (UTC)", "where", "run"}) head(text);
  std::string key;
  for (std::size_t i = 0; i < tests.size(); ++i) {
    const fleet::Test& test = all.tests[tests[i]];
    head(fmt::format("{}[{}]", test.workload, i + 1), true);
    key += wrap(fmt::format("[{}] ", i + 1), fmt::format("{}, in {}", test.title(), test.unit));
  }
  head("W", true);
  head("C", true);
  head("result");
  head("new errors");
  for (const Visit& visit : visits) rows.push_back(row_of(all, visit, tests));
  return render_table(rows, style) + key;
}

/// Findings and repairs in the order of time. A warning that comes again is told once.
std::string events_text(const fleet::Fleet& all, const PartHistory& part,
                        std::span<const Visit> visits) {
  std::multimap<UtcTime, std::string> events;
  std::set<std::string> warned_of;
  for (const Visit& visit : visits) {
    for (const Finding& finding : visit.findings) {
      if (finding.severity > Severity::warning || warned_of.insert(finding.code).second)
        events.emplace(all.runs[visit.run].started,
                       fmt::format("{}: {}", name_of(finding.severity), describe(finding)));
    }
  }
  for (const Repair& repair : repairs_of(all, part))
    events.emplace(repair.time, fmt::format("repair of {}: {}", repair.host, repair.note));
  std::string text;
  for (const auto& [time, event] : events) text += wrap(minute_text(time) + "  ", event);
  return text;
}

std::string trend_lines(const PartHistory& part, std::string_view indent) {
  std::string text;
  for (const fleet::Trend& trend : part.trends)
    text += wrap(fmt::format("{}{}: ", indent, name_of(trend.kind)), trend.message);
  return text;
}

}  // namespace

std::string history_text(const fleet::Fleet& all, const PartHistory& part, Style style) {
  constexpr std::size_t most_runs = 60;
  const auto shown = std::span(part.visits).last(std::min(part.visits.size(), most_runs));
  const std::size_t earlier = part.visits.size() - shown.size();
  const std::string remarks = events_text(all, part, shown) + trend_lines(part, "");
  return wrap("", heading_of(part)) +
         (earlier == 0 ? "" : fmt::format("--json has {}\n", counted(earlier, "earlier run"))) +
         '\n' + runs_table(all, part, shown, style) + (remarks.empty() ? "" : '\n' + remarks);
}

std::string trends_text(const fleet::Fleet& all, std::span<const PartHistory> parts,
                        std::size_t of) {
  constexpr std::size_t most_parts = 30;
  std::string text;
  for (const PartHistory& part : parts.first(std::min(parts.size(), most_parts)))
    text += wrap("", heading_of(part)) + trend_lines(part, "  ");
  if (parts.size() > most_parts)
    text += fmt::format("... and {}\n", counted(parts.size() - most_parts, "more part"));
  return text + (text.empty() ? "" : "\n") +
         wrap("",
              fmt::format("Looked at {} in {}{}. Getting worse or failing again: {}.",
                          counted(of, "part"), counted(all.runs.size(), "run"), period_text(all),
                          parts.empty() ? "none" : std::to_string(parts.size())));
}

}  // namespace hotsoak
