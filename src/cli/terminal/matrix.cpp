#include "cli/terminal/matrix.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "model/device_id.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

/// The two ranks if it is of a pair, the device that measured it, and its parameters.
Fields coordinates_of(const CaseResult& record) {
  const Fields& details = record.details;
  Fields place;
  for (const std::string end : {"near", "far"}) {
    if (details.has(end + "_host"))
      place.set(end, fmt::format("{:2} {}", details.count(end + "_rank"),
                                 printable(details.text(end + "_host"))));
  }
  place.set("device", details.has("measured_from") ? details.text("measured_from") : record.device);
  place.merge(record.params);
  if (record.repeat > 1) place.set("repeat", static_cast<std::int64_t>(record.repeat));
  return place;
}

using Axes = std::map<std::string, std::set<Value>>;

std::string shown(const CaseResult& record, const std::string& key, const Value& value) {
  const Option* option = find_option(find_workload(record.workload).options, key);
  if (key == "dst_gpu") return device_name_of(kind_named(record.device), to_text(value));
  return option == nullptr ? to_text(value) : format_value(*option, value);
}

std::string matrix_text(std::span<const CaseResult* const> records, const std::string& title,
                        const std::string& down, const std::string& across, const Axes& axes,
                        Style style) {
  std::vector<Value> rows(axes.at(down).begin(), axes.at(down).end());
  // So that cuda:10 follows cuda:9.
  if (down == "device")
    std::ranges::stable_sort(rows, {}, [](const Value& name) { return to_text(name).size(); });
  const std::vector<Value> columns(axes.at(across).begin(), axes.at(across).end());
  std::vector<std::vector<Cell>> table(
      rows.size() + 1, std::vector<Cell>(columns.size() + 2, {.text = "-", .align_right = true}));
  for (std::size_t row = 0; row <= rows.size(); ++row) {
    table[row][0] = {};
    table[row][1] = {.text = row == 0 ? fmt::format("{} \\ {}", down, across)
                                      : shown(*records.front(), down, rows[row - 1]),
                     .tone = Tone::heading};
  }
  for (std::size_t column = 0; column < columns.size(); ++column)
    table[0][column + 2] = {.text = shown(*records.front(), across, columns[column]),
                            .tone = Tone::heading,
                            .align_right = true};
  for (const CaseResult* record : records) {
    const Fields place = coordinates_of(*record);
    Cell& cell =
        table[1 +
              static_cast<std::size_t>(std::ranges::find(rows, *place.find(down)) - rows.begin())]
             [2 + static_cast<std::size_t>(std::ranges::find(columns, *place.find(across)) -
                                           columns.begin())];
    cell.text = record->rate() == nullptr ? "" : format_figure(record->rate()->summary.median);
    if (record->outcome == Outcome::passed) continue;
    cell.text += fmt::format("{}{}", cell.text.empty() ? "" : " ", name_of(record->outcome));
    cell.tone = tone_of(verdict_of(record->outcome));
  }
  return printable(title) + '\n' + render_table(table, style) + '\n';
}

/// The records have the same workload and the same keys.
std::string family_text(std::span<const CaseResult* const> family, Style style) {
  Axes axes;
  std::vector<std::string> varying;
  for (const CaseResult* record : family) {
    for (const auto& [key, value] : coordinates_of(*record)) axes[key].insert(value);
  }
  // A key that the device decides, such as its near node or the next GPU, is no axis of its own.
  const auto follows_device = [&](const std::string& key) {
    std::set<std::pair<Value, Value>> pairs;
    for (const CaseResult* record : family)
      pairs.emplace(*coordinates_of(*record).find("device"), *coordinates_of(*record).find(key));
    return key != "device" && pairs.size() == axes["device"].size();
  };
  for (const auto& [key, value] : coordinates_of(*family.front())) {
    if (axes[key].size() > 1 && !follows_device(key)) varying.push_back(key);
  }
  // A terminal has no room for more, and the report has.
  constexpr std::size_t most_far_ranks = 15;
  if (varying.size() < 2 || axes["far"].size() > most_far_ranks) return "";
  // A link's two ends come first among the options, and otherwise the direction matters least.
  if (varying.size() > 2)
    std::ranges::stable_partition(
        varying, [](const std::string& key) { return key != "direction" && key != "mode"; });

  std::map<std::string, std::vector<const CaseResult*>> matrices;
  for (const CaseResult* record : family) {
    std::string title = record->workload;
    for (const std::string& key : std::span(varying).subspan(2))
      title += fmt::format(" {}={}", key, shown(*record, key, *coordinates_of(*record).find(key)));
    matrices[title + ", " + std::string(gigabytes.name)].push_back(record);
  }
  std::string text;
  for (const auto& [title, records] : matrices)
    text += matrix_text(records, title, varying[0], varying[1], axes, style);
  return text;
}

}  // namespace

std::string matrices_text(std::span<const CaseResult> results, Style style) {
  std::map<std::string, std::vector<const CaseResult*>> families;
  for (const CaseResult& record : results) {
    const auto workload = std::ranges::find(catalogue(), record.workload, &Workload::name);
    if (workload == catalogue().end() || workload->group != "links") continue;
    // A pair that was never reached.
    if (record.params.has("near_rank")) continue;
    std::string family = record.workload;
    for (const auto& [key, value] : coordinates_of(record)) family += ' ' + key;
    families[family].push_back(&record);
  }
  std::string text;
  for (const auto& [name, family] : families) text += family_text(family, style);
  return text;
}

}  // namespace hotsoak
