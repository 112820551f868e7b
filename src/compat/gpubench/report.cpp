#include "compat/gpubench/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "cli/terminal/summary.hpp"
#include "model/stored/json_fields.hpp"

namespace hotsoak::compat::gpubench {
namespace {

using State = Row::State;

std::string category_of(const Row& row) { return row.test->needs_gpu() ? "GPU" : "System"; }

std::string metrics_of(const Row& row) {
  switch (row.state) {
    case State::scored: return row.figures.text;
    case State::not_applicable: return "Not Applicable";
    case State::not_run: return "Not run";
    case State::failed: break;
  }
  return "FAILED";
}

bool has_score(const Row& row) {
  return row.state == State::scored || row.state == State::not_applicable;
}

double total_score(std::span<const Row> rows) {
  double total = 0;
  for (const Row& row : rows) total += row.score;
  return total;
}

/// Of the rows that show a time.
Seconds total_time(std::span<const Row> rows) {
  Seconds total{};
  for (const Row& row : rows) total += has_score(row) ? row.time : Seconds{};
  return total;
}

Json result_of(const Row& row) {
  Json result{{"task", row.test->task},
              {"category", category_of(row)},
              {"input_params", row.input},
              {"metrics", metrics_of(row)},
              {"execution_time", row.time.count()},
              {"score", row.score}};
  result.update(row.figures.fields);
  if (row.state == State::not_applicable)
    result.update({{"bandwidth_gb_per_second", nullptr}, {"error", row.reason}});
  if (constexpr const char* list = "per_gpu_batch_sizes"; result.contains(list))
    result[list] = Json::parse('[' + row.figures.fields.text(list) + ']');
  return result;
}

std::string table_text(const Report& report) {
  const auto right = [](std::string text) {
    return Cell{.text = std::move(text), .align_right = true};
  };
  std::vector<std::vector<Cell>> lines{
      {{"Category"}, {"Task"}, {"Input"}, {"Metrics"}, right("Exec Time (s)"), right("Score")}};
  std::vector<Row> rows = report.schedule->rows;
  std::ranges::stable_sort(rows, {}, category_of);
  for (const Row& row : rows) {
    lines.push_back({{category_of(row) + " Benchmarks"},
                     {std::string(row.test->task)},
                     {row.input},
                     {metrics_of(row)},
                     right(has_score(row) ? fmt::format("{:.2f}", row.time.count()) : "N/A"),
                     right(has_score(row) ? fmt::format("{:.1f}", row.score) : "N/A")});
  }
  lines.push_back({{""},
                   {"Total Score / Exec. Time"},
                   {""},
                   {""},
                   right(fmt::format("{:.2f}", total_time(rows).count())),
                   right(fmt::format("{:.1f}", total_score(rows)))});
  return "Benchmark Results:\n" + render_table(lines, {});
}

std::string value_text(const Json& value) {
  if (value.is_null()) return "N/A";
  return printable(value.is_string() ? value.get<std::string>() : dump(value));
}

/// A line for each field, and a block for each item of a list of things.
std::string fields_text(const Json& fields, std::size_t indent, bool is_detailed) {
  constexpr std::array details{"context_switches", "interrupts",      "soft_interrupts",
                               "syscalls",         "disk_partitions", "network_interfaces",
                               "devices"};
  struct Line {
    std::size_t indent;
    std::string key;
    const Json* value;
  };
  std::vector<Line> pending;
  const auto open = [&](const Json& group, std::size_t depth) {
    const auto first = static_cast<std::ptrdiff_t>(pending.size());
    for (const auto& item : group.items())
      pending.insert(pending.begin() + first, {depth, item.key(), &item.value()});
  };
  std::string text;
  for (open(fields, indent); !pending.empty();) {
    const Line line = pending.back();
    pending.pop_back();
    if (!is_detailed && std::ranges::count(details, line.key) > 0) continue;
    const Json& value = *line.value;
    const bool is_group =
        value.is_object() || (value.is_array() && !value.empty() && value[0].is_object());
    text += fmt::format("{:{}}{}:{}\n", "", line.indent, line.key,
                        is_group ? "" : ' ' + value_text(value));
    if (is_group) open(value, line.indent + 2);
  }
  return text;
}

std::string remarks_text(const Report& report) {
  std::vector<std::string> remarks;
  const auto add = [&](const std::string& remark) {
    if (std::ranges::count(remarks, remark) == 0) remarks.push_back(remark);
  };
  for (const Row& row : report.schedule->rows) {
    if (row.state != State::scored)
      add(printable(fmt::format("{}: {}: {}", metrics_of(row), row.test->task, row.reason)) + '\n');
  }
  for (const CaseResult& record : report.judgement.results) {
    for (const std::string& warning : record.warnings)
      add(printable(fmt::format("Warning: {}: {}", title_of(record), warning)) + '\n');
    if (!record.injected.empty()) add("Warning: a fault was injected: " + record.injected + '\n');
    if (!record.advice.empty())
      add(wrap(fmt::format("Try, for {}: ", record.device), record.advice));
  }
  if (!report.journal.empty()) add(printable("Journal: " + report.journal) + '\n');
  return fmt::format("{}Verdict: {}\n", fmt::join(remarks, ""),
                     heading_of(report.judgement.verdict));
}

Json document_of(const Report& report, const Json& system) {
  Json results = Json::array();
  Json skipped = Json::object();
  Json failed = Json::object();
  for (const Row& row : report.schedule->rows) {
    if (row.state == State::not_run) {
      skipped[row.test->task] = row.reason;
      continue;
    }
    if (row.state == State::failed) failed[row.test->task] = row.reason;
    results.push_back(has_score(row) ? result_of(row) : Json());
  }
  return {{"results", results},
          {"system_info", system},
          {"total_execution_time_seconds", total_time(report.schedule->rows).count()},
          {"total_score", total_score(report.schedule->rows)},
          {"skipped_workloads", skipped},
          {"failed_workloads", failed},
          {"verdict", name_of(report.judgement.verdict)},
          {"findings", report.judgement.findings}};
}

}  // namespace

std::string report_text(const Report& report) {
  const Fields& values = report.schedule->node.settings.values;
  const bool is_detailed = values.flag("detailed_output");
  const Json system =
      system_info(*report.system, report.schedule->node.gpus, report.readings_before);
  std::string text = table_text(report);
  if (is_detailed) text += "\nDetailed Results:\n";
  for (const Row& row : report.schedule->rows) {
    if (is_detailed && has_score(row)) text += fields_text(result_of(row), 2, true) + '\n';
  }
  text +=
      "\nSystem Overview:\n" + fields_text(system, 2, is_detailed) + '\n' + remarks_text(report);
  return values.flag("json") ? text + '\n' + dump(document_of(report, system), 4) + '\n' : text;
}

}  // namespace hotsoak::compat::gpubench
