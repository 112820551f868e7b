#include "plan/files/suite.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/spelling.hpp"
#include "base/text.hpp"
#include "plan/files/yaml_file.hpp"
#include "plan/settings.hpp"
#include "platform/installation.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

using Item = YamlFile::Item;

std::vector<Option> joined(std::initializer_list<std::span<const Option>> tables) {
  std::vector<Option> options;
  for (const auto table : tables) options.insert(options.end(), table.begin(), table.end());
  return options;
}

std::vector<std::string> values_of(const YamlFile& file, const Item& item, const Option& option) {
  std::vector<std::string> values = file.texts_of(item);
  if (item.value.IsSequence()) {
    if (option.kind == OptionKind::text) return {fmt::format("{}", fmt::join(values, ","))};
    return values;
  }
  if (option.kind == OptionKind::text || values.front().find(',') == std::string::npos)
    return values;
  if (option.kind == OptionKind::choice || option.kind == OptionKind::dtype)
    return split(values.front(), ',');
  throw file.error_at(
      item.key_node,
      fmt::format("{}: '{}' could be one number or several; write a number as 1024 or 0.5, "
                  "and a sweep as [1, 2]",
                  item.key, values.front()));
}

void add_option(const YamlFile& file, const Item& item, std::span<const Option> table,
                GivenOptions& given) {
  const Option* option = find_option(table, item.key);
  if (option == nullptr) throw file.unknown_key(item, names_in(table));
  const Given value{.values = values_of(file, item, *option),
                    .origin = fmt::format("{}: {}", file.place_of(item.key_node), item.key)};
  if (!given.emplace(option->name, value).second) {
    throw file.error_at(item.key_node, fmt::format("'{}' is given twice; keep one", option->name));
  }
}

Entry read_entry(const YamlFile& file, const YAML::Node& node) {
  const std::string origin = file.place_of(node) + ": ";
  if (node.IsScalar()) return {.workload = workload_at(file, node), .origin = origin};
  const std::vector<Item> items = file.items_of(node, "a case");
  const auto name = std::ranges::find(items, "workload", &Item::key);
  if (name == items.end())
    throw file.error_at(node, "this case names no workload; add a line like 'workload: gemm'");
  Entry entry{.workload = workload_at(file, name->value), .origin = origin};
  const std::vector<Option> table =
      joined({entry.workload->options, case_settings(), entry_settings()});
  for (const Item& item : items) {
    if (item.key != "workload") add_option(file, item, table, entry.options);
  }
  return entry;
}

}  // namespace

const Workload* workload_at(const YamlFile& file, const YAML::Node& name) {
  try {
    return &find_workload(name.Scalar());
  } catch (const InputError& error) {
    throw file.error_at(name, error.what());
  }
}

Suite read_suite(const std::filesystem::path& path) {
  const YamlFile file(path);
  Suite suite;
  for (const Item& section : file.items_of(file.root(), "a suite")) {
    if (section.key == "version") {
      file.check_version(section, "suites");
    } else if (section.key == "settings") {
      if (section.value.IsNull()) continue;
      const std::vector<Option> table = joined({case_settings(), run_settings()});
      for (const Item& item : file.items_of(section.value, "settings"))
        add_option(file, item, table, suite.settings);
    } else if (section.key == "cases") {
      if (!section.value.IsSequence()) {
        throw file.error_at(section.key_node,
                            "cases must be a list; start each with '- workload: NAME'");
      }
      for (const auto& node : section.value) suite.entries.push_back(read_entry(file, node));
    } else if (section.key != "description") {
      throw file.unknown_key(
          section, std::vector<std::string>{"version", "description", "settings", "cases"});
    }
  }
  if (suite.entries.empty())
    throw InputError(path.string() + " has no cases; list some under 'cases:'");
  return suite;
}

Suite read_profile(const std::string& name_or_path) {
  std::vector<std::string> known;
  std::error_code ignored;
  for (const auto& file :
       std::filesystem::directory_iterator(installed_folder("share/hotsoak/profiles"), ignored)) {
    known.push_back(file.path().stem());
    if (canonical_key(known.back()) == canonical_key(name_or_path)) return read_suite(file.path());
  }
  const bool is_a_name = name_or_path.find_first_of("./") == std::string::npos;
  if (is_a_name && !std::filesystem::exists(name_or_path, ignored)) {
    std::ranges::sort(known);
    throw InputError(fmt::format("'{}' is neither a profile nor a file; {}", name_or_path,
                                 suggest(name_or_path, known)));
  }
  return read_suite(name_or_path);
}

}  // namespace hotsoak
