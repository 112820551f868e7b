#include "plan/files/inventory_file.hpp"

#include <fmt/format.h>

#include <cmath>

#include <algorithm>
#include <array>
#include "plan/files/yaml_file.hpp"

namespace hotsoak {
namespace {

/// A count that is misread as text would silently expect nothing.
bool must_be_a_number(std::string_view key) {
  constexpr std::array endings{"cores", "threads", "_bytes",      "_gbps",         "_mbps",
                               "_w",    "_width",  "_generation", "nvlinks_active"};
  return std::ranges::any_of(endings, [&](const char* ending) { return key.ends_with(ending); });
}

Fields scalars_in(const YamlFile& file, const YAML::Node& mapping) {
  Fields values;
  for (const YamlFile::Item& item : file.items_of(mapping, "an inventory")) {
    if (!item.value.IsScalar()) continue;
    const std::string& text = item.value.Scalar();
    if (must_be_a_number(item.key)) {
      const auto number = item.value.as<double>(NAN);
      if (!std::isfinite(number) || number < 0)
        throw file.error_at(item.value, fmt::format("{} is '{}'; give a number", item.key, text));
      values.set(item.key, number);
    } else {
      values.set(item.key, text == "true" || text == "false" ? Value(text == "true") : Value(text));
    }
  }
  return values;
}

}  // namespace

Inventory read_inventory(const std::filesystem::path& path) {
  const YamlFile file(path);
  const YAML::Node& root = file.root();
  const YAML::Node system = root.IsMap() && root["system"] ? root["system"] : root;
  if (!system.IsMap() || !system["hotsoak_version"])
    throw file.error_at(root, "this is not an inventory; make one with 'hotsoak info --json FILE'");
  for (const YamlFile::Item& item : file.items_of(root, "an inventory")) {
    if (item.key == "schema_version") file.check_version(item, "inventory");
  }
  Inventory inventory{.facts = scalars_in(file, system)};
  for (const YamlFile::Item& item : file.items_of(system, "an inventory")) {
    if (!item.value.IsSequence()) continue;
    std::vector<Fields>& rows = inventory.tables[item.key];
    for (const auto& row : item.value) rows.push_back(scalars_in(file, row));
  }
  return inventory;
}

}  // namespace hotsoak
