#include "cli/commands/info.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "cli/terminal/terminal.hpp"
#include "plan/gpus.hpp"
#include "plan/settings.hpp"
#include "results/write/result_file.hpp"
#include "sensors/inventory.hpp"

namespace hotsoak {
namespace {

using Row = std::vector<Cell>;

/// Without a unit that the value will show.
std::string heading_of(std::string key) {
  for (const std::string_view unit : {"_bytes", "_seconds"}) {
    if (key.ends_with(unit)) key.resize(key.size() - unit.size());
  }
  std::ranges::replace(key, '_', ' ');
  return key;
}

std::string shown(const Fields& fields, const std::string& key) {
  if (!fields.has(key)) return "";
  if (key.ends_with("_bytes")) return format_bytes({fields.count(key)});
  return key.ends_with("_seconds") ? format_duration(fields.duration(key))
                                   : fields.text_or_empty(key);
}

std::string section(const std::string& title, std::span<const Row> rows, Style style) {
  return in_tone(title, Tone::heading, style) + '\n' + render_table(rows, style) + '\n';
}

std::string pairs_section(const std::string& title, const Fields& fields, bool keys_are_names,
                          Style style) {
  std::vector<Row> rows;
  for (const auto& [key, value] : fields)
    rows.push_back(
        {{}, {.text = keys_are_names ? key : heading_of(key)}, {.text = shown(fields, key)}});
  return rows.empty() ? "" : section(title, rows, style);
}

std::string table_section(const std::string& name, std::span<const Fields> table, Style style) {
  std::vector<std::string> keys;
  for (const Fields& fields : table) {
    for (const auto& [key, value] : fields) {
      if (std::ranges::count(keys, key) == 0) keys.push_back(key);
    }
  }
  std::vector<Row> rows(table.size() + 1, Row(1));
  for (const std::string& key : keys) {
    rows[0].push_back({.text = heading_of(key), .tone = Tone::heading});
    for (std::size_t i = 0; i < table.size(); ++i)
      rows[i + 1].push_back({.text = shown(table[i], key)});
  }
  return table.empty() ? "" : section(heading_of(name), rows, style);
}

std::string inventory_text(const Inventory& system, Style style) {
  std::string text = pairs_section("system", system.facts, false, style);
  // A GPU has too many facts for a row.
  for (const Fields& gpu : system.table("gpus"))
    text += pairs_section("GPU " + gpu.text("name"), gpu, false, style);
  for (const auto& [name, table] : system.tables) {
    if (name != "gpus") text += table_section(name, table, style);
  }
  text += pairs_section("libraries", system.libraries, true, style) +
          pairs_section("environment", system.environment, true, style);
  text.pop_back();
  return text;
}

}  // namespace

int show_info(const GivenOptions& flags) {
  const GpuInventory gpus =
      take_gpu_inventory(resolve_settings(run_settings(), std::array{&flags}));
  Inventory system = take_inventory(SystemFiles(), Topology(), gpus.granted);
  if (gpus.problem && gpus.hardware.has_any())
    system.facts.set("gpu_problem",
                     split(gpus.problem->text, '\n').front() + " (see 'hotsoak doctor')");
  if (const auto json = flags.find("json"); json != flags.end()) {
    const std::string& place = json->second.values.front();
    const auto format = [](const RunResult& result) {
      return inventory_json_text(result.evidence.system);
    };
    ResultFile(place.empty() ? "-" : place, format)
        .update({.evidence = {.plan = {}, .system = system, .finished = true}});
  } else {
    write_standard_output(inventory_text(system, Style::of(stdout)));
  }
  return exit_code::pass;
}

}  // namespace hotsoak
