#include "results/write/junit_writer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "results/write/case_names.hpp"
#include "results/write/strict_text.hpp"

namespace hotsoak {
namespace {

std::string escaped(std::string_view text) {
  std::string xml;
  for (const char letter : strict_text(text)) {
    switch (letter) {
      case '&': xml += "&amp;"; break;
      case '<': xml += "&lt;"; break;
      case '>': xml += "&gt;"; break;
      case '"': xml += "&quot;"; break;
      default: xml += letter;
    }
  }
  return xml;
}

struct Suite {
  std::string name;
  std::string tests_text{};
  std::size_t tests = 0;
  std::size_t failures = 0;
  std::size_t errors = 0;
  Seconds time{};

  void count(const CaseResult& record) {
    ++tests;
    failures += verdict_of(record.outcome) == Verdict::fail ? 1U : 0U;
    errors += verdict_of(record.outcome) == Verdict::inconclusive ? 1U : 0U;
    time += record.seconds;
  }

  [[nodiscard]] std::string attributes() const {
    return fmt::format(R"(name="{}" tests="{}" failures="{}" errors="{}" time="{:.3f}")",
                       escaped(name), tests, failures, errors, time.count());
  }
};

std::string test_text(const CaseResult& record, const std::string& suite, const std::string& name) {
  std::string text =
      fmt::format(R"(    <testcase classname="{}" name="{} {}" time="{:.3f}">)", escaped(suite),
                  escaped(record.workload), escaped(name), record.seconds.count());
  if (record.outcome != Outcome::passed) {
    text +=
        fmt::format("\n      <{0} type=\"{1}\" message=\"{2}\">{2}{3}</{0}>",
                    verdict_of(record.outcome) == Verdict::fail ? "failure" : "error",
                    name_of(record.outcome), escaped(record.reason),
                    fmt::format("\ncodes: {}\naction: {}{}", fmt::join(record.codes, " "),
                                name_of(record.action),
                                record.advice.empty() ? "" : "\ntry: " + escaped(record.advice)));
  }
  std::string output;
  for (const auto& [metric, found] : record.metrics)
    output += fmt::format("{}: {} {}\n", escaped(metric), format_figure(found.summary.median),
                          escaped(found.unit));
  if (record.outcome == Outcome::passed && record.strictest_reference() == nullptr)
    output += "its speed was not judged\n";
  if (!record.injected.empty()) output += "injected: " + escaped(record.injected) + '\n';
  for (const std::string& warning : record.warnings)
    output += "warning: " + escaped(warning) + '\n';
  if (record.outcome == Outcome::passed && !record.codes.empty())
    output += fmt::format("codes: {}\n", fmt::join(record.codes, " "));
  if (!output.empty()) text += "\n      <system-out>" + output + "</system-out>";
  return text + "\n    </testcase>\n";
}

std::string properties_text(const RunResult& result) {
  std::string text;
  const auto add = [&](std::string_view name, std::string_view value) {
    if (!value.empty())
      text += fmt::format("      <property name=\"{}\" value=\"{}\"/>\n", name, escaped(value));
  };
  add("run_id", result.evidence.plan.run_id);
  add("job_id", result.evidence.system.facts.text_or_empty("job_id"));
  add("command", result.evidence.plan.command);
  add("verdict", name_of(result.judgement.verdict));
  for (const Finding& finding : result.judgement.findings) add("finding", describe(finding));
  for (const std::string& note : result.evidence.plan.notes) add("note", note);
  return "    <properties>\n" + text + "    </properties>\n";
}

}  // namespace

std::string junit_text(const RunResult& result) {
  const Plan& plan = result.evidence.plan;
  Suite whole{.name = "hotsoak"};
  std::vector<Suite> suites;
  CaseNames names;
  const auto add = [&](const CaseResult& record) {
    const std::string name = plan.host + '.' + record.device;
    auto suite = std::ranges::find(suites, name, &Suite::name);
    if (suite == suites.end()) suite = suites.insert(suite, {.name = name});
    suite->tests_text += test_text(record, name, names.next(record));
    suite->count(record);
    whole.count(record);
  };
  std::ranges::for_each(result.judgement.results, add);
  std::string text = fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {}>\n",
                                 whole.attributes());
  for (const Suite& suite : suites) {
    text += fmt::format(
        "  <testsuite {} skipped=\"0\" hostname=\"{}\" timestamp=\"{}\">\n{}{}  </testsuite>\n",
        suite.attributes(), escaped(plan.host),
        escaped(plan.started.substr(0, plan.started.find('Z'))), properties_text(result),
        suite.tests_text);
  }
  return text + "</testsuites>\n";
}

}  // namespace hotsoak
