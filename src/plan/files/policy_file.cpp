#include "plan/files/policy_file.hpp"

#include <fmt/format.h>

#include "judge/rule.hpp"
#include "plan/files/yaml_file.hpp"

namespace hotsoak {
namespace {

const Rule& rule_at(const YamlFile& file, const YamlFile::Item& entry) {
  try {
    return rule_named(entry.key);
  } catch (const InputError& error) {
    throw file.error_at(entry.key_node, error.what());
  }
}

Severity severity_at(const YamlFile& file, const YamlFile::Item& item, const Rule& rule) {
  const std::span<const std::string_view> names = names_of(Severity{});
  const Option choice{
      .name = "", .kind = OptionKind::choice, .choices = {names.begin(), names.end()}};
  const Severity severity =
      find_named<Severity>(to_text(file.value_of(item, choice))).value_or(rule.severity);
  if (rule.is_essential && severity < rule.severity)
    throw file.error_at(
        item.key_node,
        fmt::format("{} cannot be less than '{}', since the node was not shown to work; remove it",
                    rule.code, name_of(rule.severity)));
  return severity;
}

void read_rule(const YamlFile& file, const YamlFile::Item& entry, Policy& policy) {
  const Rule& rule = rule_at(file, entry);
  const std::optional<Threshold>& threshold = rule.threshold;
  for (const YamlFile::Item& item : file.items_of(entry.value, rule.code)) {
    if (item.key == "severity") {
      policy.rules[std::string(rule.code)].severity = severity_at(file, item, rule);
    } else if (threshold && item.key == threshold->name) {
      const Option range{
          .name = "", .kind = OptionKind::real, .least = threshold->least, .most = threshold->most};
      set_threshold(policy, rule, std::get<double>(file.value_of(item, range)));
    } else {
      std::vector<std::string> known{"severity"};
      if (threshold) known.emplace_back(threshold->name);
      throw file.unknown_key(item, known);
    }
  }
}

}  // namespace

Policy read_policy(const std::filesystem::path& path) {
  const YamlFile file(path);
  const std::vector<YamlFile::Item> sections = file.items_of(file.root(), "a policy");
  // First, since a newer file has keys that would be unknown.
  if (const auto version = std::ranges::find(sections, "version", &YamlFile::Item::key);
      version != sections.end())
    file.check_version(*version, "policies");
  Policy policy;
  for (const YamlFile::Item& section : sections) {
    if (section.key == "strict") {
      policy.strict =
          std::get<bool>(file.value_of(section, {.name = "", .kind = OptionKind::flag}));
    } else if (section.key == "rules") {
      if (section.value.IsNull()) continue;
      for (const YamlFile::Item& entry : file.items_of(section.value, "rules"))
        read_rule(file, entry, policy);
    } else if (section.key != "version" && section.key != "description") {
      throw file.unknown_key(section,
                             std::vector<std::string>{"version", "description", "strict", "rules"});
    }
  }
  return policy;
}

}  // namespace hotsoak
