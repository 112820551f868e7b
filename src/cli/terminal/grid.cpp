#include "cli/terminal/grid.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/text.hpp"

namespace hotsoak {
namespace {

/// The results of one test, by the GPU that ran them. One with several partners has several.
struct GridTest {
  std::vector<const CaseResult*> all;
  std::map<std::string, std::vector<const CaseResult*>> by_gpu;
};

struct GridRow {
  /// The title and the unit.
  std::vector<Cell> lead;
  std::vector<Cell> cells{};
  Cell tail{};
};

Cell figure_cell(std::string text, Tone tone = Tone::plain) {
  return {.text = std::move(text), .tone = tone, .align_right = true};
}

std::vector<GridTest> tests_in(const RunResult& result) {
  const Plan& plan = result.evidence.plan;
  std::vector<GridTest> tests;
  std::map<std::string, std::size_t> places;
  for (const CaseResult& one : result.judgement.results) {
    if (!is_in_grid(plan, one)) continue;
    const std::string& gpu = plan.cases[one.case_id].device;
    // An unusable GPU's cases have other sizes, and no figures.
    if (plan.device(gpu).fault) continue;
    Fields params = one.params;
    for (const char* end : {"dst_gpu", "numa_node"}) params.erase(end);
    const auto [place, is_new] = places.try_emplace(
        fmt::format("{} {} {}", one.workload, one.repeat, to_text(params)), tests.size());
    if (is_new) tests.emplace_back();
    tests[place->second].all.push_back(&one);
    tests[place->second].by_gpu[gpu].push_back(&one);
  }
  return tests;
}

/// With the parts of the label that all its results share, which leaves out the far ends.
std::string title_of(const GridTest& test) {
  const CaseResult& first = *test.all.front();
  std::vector<std::string> words = split(first.label, ' ');
  for (const CaseResult* one : test.all) {
    const std::vector<std::string> own = split(one->label, ' ');
    std::erase_if(words,
                  [&](const std::string& word) { return std::ranges::count(own, word) == 0; });
  }
  const bool has_several = test.all.size() > test.by_gpu.size();
  const std::string type = first.params.text_or_empty("dtype") +
                           (is_widened(first) ? " in " + first.details.text("computed_in") : "");
  words.insert(words.begin(), {first.workload, type});
  std::erase(words, "");
  return fmt::format("{}{}{}", fmt::join(words, " "),
                     first.repeat > 1 ? fmt::format(" #{}", first.repeat) : "",
                     has_several ? " (worst)" : "");
}

class Grid {
 public:
  explicit Grid(const RunResult& result) : result_(&result) {
    for (const DeviceInfo& device : result.evidence.plan.devices) {
      if (device.is_gpu()) gpus_.push_back(device.name);
    }
    for (const Finding& finding : result.judgement.findings) {
      if (finding.severity > Severity::warning && !finding.is_of_sensor)
        failed_cases_.insert(finding.cases.begin(), finding.cases.end());
    }
    const std::vector<GridTest> tests = tests_in(result);
    constexpr std::size_t few = 8;
    for (const GridTest& test : tests) add_test(test, tests.size() <= few);
    const bool is_idle = result.evidence.plan.is_health_check();
    add_gauge(is_idle ? "power" : "power, highest mean", "W", "power_w", &Gauge::mean);
    add_gauge(is_idle ? "temperature" : "temperature, highest", "C", "temperature_c", &Gauge::max);
    add_verdicts();
  }

  /// In as many blocks as the terminal's width needs.
  [[nodiscard]] std::string text(Style style) const {
    std::size_t width = 8;
    while (width > 1 && !fits(block(0, width), style)) width /= 2;
    std::string text;
    for (std::size_t first = 0; first < gpus_.size(); first += width)
      text += render_table(block(first, width), style) + '\n';
    return text;
  }

 private:
  [[nodiscard]] Cell cell_of(std::span<const CaseResult* const> own,
                             const std::string& metric) const {
    std::optional<double> worst;
    const CaseResult* failed = nullptr;
    for (const CaseResult* one : own) {
      if (failed_cases_.contains(one->case_id) &&
          (failed == nullptr || verdict_of(one->outcome) > verdict_of(failed->outcome)))
        failed = one;
      const auto found = one->metrics.find(metric);
      if (found == one->metrics.end()) continue;
      const double value = found->second.summary.median;
      const bool is_a_time = found->second.is_time();
      if (!worst || (is_a_time ? value > *worst : value < *worst)) worst = value;
    }
    const std::string figure = worst ? format_figure(*worst) : "-";
    if (failed == nullptr || metric != "rate") return figure_cell(figure);
    return figure_cell(fmt::format("{}{}", worst ? figure + ' ' : "", name_of(failed->outcome)),
                       tone_of(verdict_of(failed->outcome)));
  }

  void add_test(const GridTest& test, bool with_all_metrics) {
    std::map<std::string, std::string> units;
    double lowest = NAN;
    for (const CaseResult* one : test.all) {
      for (const auto& [name, metric] : one->metrics) units[name] = metric.unit;
      if (const Reference* reference = one->strictest_reference())
        lowest = std::fmin(lowest,
                           one->metric_in(reference->unit)->summary.median / reference->expected);
    }
    add_metric(test, title_of(test), "rate", units["rate"]);
    if (!std::isnan(lowest)) rows_.back().tail = figure_cell(fmt::format("{:.0f}%", 100 * lowest));
    for (const auto& [name, unit] : units) {
      if (with_all_metrics && name != "rate") add_metric(test, "  " + name, name, unit);
    }
  }

  void add_metric(const GridTest& test, const std::string& title, const std::string& metric,
                  const std::string& unit) {
    GridRow& row = rows_.emplace_back(GridRow{.lead = {{.text = title}, {.text = unit}}});
    for (const std::string& gpu : gpus_)
      row.cells.push_back(test.by_gpu.contains(gpu) ? cell_of(test.by_gpu.at(gpu), metric)
                                                    : Cell{});
  }

  void add_gauge(const char* title, const char* unit, const std::string& gauge,
                 double Gauge::* which) {
    std::map<std::string, double> highest;
    const auto take = [&](const auto& stretch) {
      if (const auto seen = stretch.telemetry.gauge(gauge))
        highest[stretch.device] = std::max(highest[stretch.device], *seen.*which);
    };
    std::ranges::for_each(result_->evidence.records, take);
    std::ranges::for_each(result_->evidence.windows, take);
    GridRow& row = rows_.emplace_back(GridRow{.lead = {{.text = title}, {.text = unit}}});
    for (const std::string& gpu : gpus_)
      row.cells.push_back(
          figure_cell(highest.contains(gpu) ? fmt::format("{:.0f}", highest[gpu]) : "-"));
  }

  void add_verdicts() {
    GridRow& row = rows_.emplace_back(GridRow{.lead = {{.text = "result"}, {}}});
    for (const std::string& gpu : gpus_) {
      Severity worst = Severity::info;
      for (const Finding& finding : result_->judgement.findings) {
        const bool is_its_own = finding.subject.device == gpu ||
                                std::ranges::count(finding.subject.ends, gpu, &LinkEnd::device) > 0;
        if (is_its_own) worst = std::max(worst, finding.severity);
      }
      constexpr std::array words{"ok", "warning", "unknown", "FAULT"};
      row.cells.push_back(
          figure_cell(words.at(static_cast<std::size_t>(worst)),
                      worst == Severity::warning ? Tone::doubtful : tone_of(verdict_of(worst))));
    }
  }

  [[nodiscard]] std::vector<std::vector<Cell>> block(std::size_t first, std::size_t width) const {
    const std::size_t end = std::min(first + width, gpus_.size());
    const bool has_tails =
        std::ranges::any_of(rows_, [](const GridRow& row) { return !row.tail.text.empty(); });
    std::vector<std::vector<Cell>> table{{{}, {}}};
    for (std::size_t gpu = first; gpu < end; ++gpu)
      table[0].push_back(figure_cell(gpus_[gpu], Tone::heading));
    if (has_tails && end == gpus_.size()) table[0].push_back(figure_cell("of ref.", Tone::heading));
    for (const GridRow& row : rows_) {
      std::vector<Cell>& cells = table.emplace_back(row.lead);
      for (std::size_t gpu = first; gpu < end; ++gpu) cells.push_back(row.cells[gpu]);
      if (has_tails && end == gpus_.size()) cells.push_back(row.tail);
    }
    return table;
  }

  const RunResult* result_;
  std::vector<std::string> gpus_;
  /// Those that failed by themselves, and not for what a sensor showed meanwhile.
  std::set<std::size_t> failed_cases_;
  std::vector<GridRow> rows_;
};

}  // namespace

bool is_widened(const CaseResult& result) {
  return result.details.has("computed_in") && result.params.has("dtype") &&
         result.details.text("computed_in") != result.params.text("dtype");
}

bool is_in_grid(const Plan& plan, const CaseResult& result) {
  if (result.case_id >= plan.cases.size()) return false;
  const Case& planned = plan.cases[result.case_id];
  return plan.device(planned.device).is_gpu() && !planned.spans_ranks();
}

std::vector<CaseResult> results_beyond_grid(const RunResult& result) {
  std::set<std::size_t> shown;
  for (const GridTest& test : tests_in(result)) {
    if (test.all.size() > test.by_gpu.size()) continue;
    for (const CaseResult* one : test.all) shown.insert(one->case_id);
  }
  std::vector<CaseResult> rest = result.judgement.results;
  std::erase_if(rest, [&](const CaseResult& one) { return shown.contains(one.case_id); });
  return rest;
}

std::string grid_text(const RunResult& result, Style style) { return Grid(result).text(style); }

}  // namespace hotsoak
