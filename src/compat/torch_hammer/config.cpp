#include "compat/torch_hammer/config.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/spelling.hpp"
#include "base/text.hpp"
#include "plan/files/baseline_file.hpp"

namespace hotsoak::compat::hammer {
namespace {

using Item = YamlFile::Item;

/// Templates list a key with no value to show that it exists.
bool is_blank(const Item& item) {
  return item.value.IsNull() || (item.value.IsScalar() && trim(item.value.Scalar()).empty()) ||
         (item.value.IsSequence() && item.value.size() == 0);
}

Given value_for(const YamlFile& file, const Item& item, const Option& option) {
  if (!item.value.IsScalar() && option.kind != OptionKind::text)
    throw file.error_at(item.key_node, item.key + " needs one value");
  return given_under(option, item.key, fmt::format("{}", fmt::join(file.texts_of(item), ",")),
                     fmt::format("{}: {}", file.place_of(item.key_node), item.key));
}

void add_flag(const YamlFile& file, const Item& item, std::span<const Option> flags,
              std::vector<std::string> other_keys, GivenOptions& given) {
  const Option* option = find_option(flags, item.key);
  if (option == nullptr) {
    std::ranges::copy(names_in(flags), std::back_inserter(other_keys));
    const std::string hint =
        suggest_close(item.key, other_keys).value_or("see 'hotsoak torch-hammer --help'");
    throw file.error_at(item.key_node,
                        fmt::format("unknown key '{}'; {}", item.key_node.Scalar(), hint));
  }
  if (item.key == "config" || item.key == "list_profiles")
    throw file.error_at(item.key_node, item.key + " belongs on the command line");
  if (!is_blank(item) && !given.emplace(option->name, value_for(file, item, *option)).second)
    throw file.error_at(item.key_node, fmt::format("'{}' is given twice; keep one", option->name));
}

const Benchmark* benchmark_at(const YamlFile& file, const YAML::Node& name) {
  const std::string key = canonical_key(name.Scalar());
  std::vector<std::string> known;
  for (const Benchmark& benchmark : benchmarks()) {
    if (benchmark.selector.name == key || benchmark.workload == workload_for_benchmark(key))
      return &benchmark;
    known.emplace_back(benchmark.selector.name);
  }
  throw file.error_at(
      name, fmt::format("unknown benchmark '{}'; {}", name.Scalar(), suggest(key, known)));
}

ConfigEntry read_entry(const YamlFile& file, const YAML::Node& node) {
  const std::string origin = file.place_of(node) + ": ";
  if (node.IsScalar()) return {.benchmark = benchmark_at(file, node), .origin = origin};
  const std::vector<Item> items = file.items_of(node, "a benchmark");
  const auto name = std::ranges::find(items, "name", &Item::key);
  if (name == items.end() || is_blank(*name))
    throw file.error_at(node, "this benchmark has no name; add a line like 'name: batched_gemm'");
  ConfigEntry entry{.benchmark = benchmark_at(file, name->value), .origin = origin};

  // Each answers to a short key too, which wins.
  std::vector<Option> table = entry.benchmark->flags();
  std::vector<std::string> known{"name", "enabled", "description", "precision"};
  table.front().alias = "precision";
  for (std::size_t i = 1; i < table.size(); ++i) {
    table[i].alias = entry.benchmark->parameters[i - 1].key;
    known.emplace_back(table[i].alias);
  }
  for (const Item& item : items) {
    const Option* option = find_option(table, item.key);
    if (option == nullptr && std::ranges::count(known, item.key) == 0)
      throw file.unknown_key(item, known);
    if (is_blank(item)) continue;
    if (item.key == "enabled")
      entry.enabled = std::get<bool>(file.value_of(item, switch_flag("enabled", "")));
    if (option == nullptr) continue;
    const Given value = value_for(file, item, *option);
    if (item.key == option->alias || !entry.flags.contains(option->name))
      entry.flags[std::string(option->name)] = value;
  }
  return entry;
}

std::string one_line(const YAML::Node& node) {
  if (node.IsScalar()) return std::string(trim(node.Scalar()));
  YAML::Emitter text;
  text.SetMapFormat(YAML::Flow);
  text.SetSeqFormat(YAML::Flow);
  text << node;
  return fmt::format("{}", fmt::join(split(text.c_str(), '\n'), ", "));
}

}  // namespace

Config read_config(const std::filesystem::path& path, std::span<const Option> flags) {
  const YamlFile file(path);
  Config config;
  std::map<std::string, GivenOptions> sections;
  for (const Item& item : file.items_of(file.root(), "a config")) {
    if (item.key == "profile" || item.key == "platform" || item.key == "description") {
      if (!is_blank(item)) config.about.set(item.key, one_line(item.value));
    } else if (item.key == "global" || item.key == "runtime") {
      if (is_blank(item)) continue;
      for (const Item& inner : file.items_of(item.value, item.key))
        add_flag(file, inner, flags, {}, sections[item.key]);
    } else if (item.key != "benchmarks") {
      add_flag(file, item, flags,
               {"profile", "platform", "description", "global", "runtime", "benchmarks"},
               sections["top"]);
    } else if (item.value.IsSequence()) {
      for (const auto& node : item.value) config.entries.push_back(read_entry(file, node));
    } else if (!is_blank(item)) {
      throw file.error_at(item.key_node, "benchmarks must be a list; start each with '- name: '");
    }
  }
  for (const char* section : {"runtime", "global", "top"}) config.flags.merge(sections[section]);
  return config;
}

bool is_config(const std::filesystem::path& path) {
  // A pipe cannot be read a second time.
  std::error_code ignored;
  if (!is_regular_file(path, ignored)) return false;
  const YamlFile file(path);
  const std::vector<Item> items = file.items_of(file.root(), "a suite");
  const auto has = [&](std::string_view key) {
    return std::ranges::count(items, key, &Item::key) > 0;
  };
  const auto is_selected = [&](const Benchmark& one) { return has(one.selector.name); };
  return !has("cases") && (has("benchmarks") || has("global") || has("runtime") ||
                           std::ranges::any_of(benchmarks(), is_selected));
}

std::string profile_text(const std::string& path, const Config& config) {
  std::string text = fmt::format("Config file: {}\n", printable(path));
  for (const auto& [key, heading] : {std::pair{"profile", "Profile"},
                                     {"platform", "Platform"},
                                     {"description", "Description"}}) {
    if (config.about.has(key))
      text += fmt::format("{}: {}\n", heading, printable(config.about.text(key)));
  }
  text += fmt::format("Benchmarks: {}\n", config.entries.size());
  for (const ConfigEntry& entry : config.entries) {
    text += fmt::format("  - {}", entry.benchmark->selector.name);
    for (const Option& flag : entry.benchmark->flags()) {
      if (const auto given = entry.flags.find(flag.name); given != entry.flags.end())
        text += fmt::format(" {}={}", flag.name,
                            to_text(parse_value(flag, given->second.values.front())));
    }
    text += entry.enabled ? "\n" : " (disabled)\n";
  }
  return text;
}

}  // namespace hotsoak::compat::hammer
