// The parts of the schemas that follow from the option tables. HOTSOAK_UPDATE_GOLDEN=1 rewrites
// them.

#include <gtest/gtest.h>

#include <cmath>
#include <fstream>
#include <sstream>

#include "judge/rule.hpp"
#include "model/stored/json_fields.hpp"
#include "plan/settings.hpp"
#include "platform/environment.hpp"
#include "workloads/workload.hpp"

namespace hotsoak::test {
namespace {

Json reference_to(const std::string& name) { return {{"$ref", "#/$defs/" + name}}; }
Json either(const Json& one, const Json& other) { return {{"anyOf", Json::array({one, other})}}; }
Json words(const std::vector<std::string_view>& all) { return {{"enum", all}}; }

Json bounded(const std::string& form, const Option& option) {
  Json schema = reference_to(form);
  for (const auto& [key, bound] : {std::pair{"minimum", option.least}, {"maximum", option.most}})
    schema[key] = bound == std::trunc(bound) && std::abs(bound) < 0x1p53 ? Json(std::llround(bound))
                                                                         : Json(bound);
  return schema;
}

std::vector<std::string_view> type_names(const Option& option) {
  std::vector<std::string_view> names = option.choices;
  for (const std::string_view other : {"float64", "double", "float32", "float", "float16", "half",
                                       "bfloat16", "float8", "complex64", "complex128"}) {
    if (std::ranges::count(option.choices, name_of(parse_dtype(other))) > 0) names.push_back(other);
  }
  return names;
}

Json one_value(const Option& option) {
  switch (option.kind) {
    case OptionKind::flag: return reference_to("flag");
    case OptionKind::count:
      return option.choices.empty() ? bounded("count", option)
                                    : either(bounded("count", option), words(option.choices));
    case OptionKind::real: return bounded("real", option);
    case OptionKind::bytes: return bounded("size", option);
    case OptionKind::duration: return bounded("duration", option);
    case OptionKind::choice: return words(option.choices);
    case OptionKind::dtype: return words(type_names(option));
    case OptionKind::text: break;
  }
  return reference_to("text");
}

void add_key(const Option& option, const Json& values, Json& keys) {
  Json schema{{"description", option.help}};
  schema.update(values);
  for (const std::string_view key : {option.name, option.alias}) {
    if (!key.empty()) keys[key] = schema;
  }
}

Json settings_in(std::initializer_list<std::span<const Option>> tables) {
  Json keys;
  for (const auto table : tables) {
    for (const Option& option : table) add_key(option, one_value(option), keys);
  }
  return keys;
}

Json options_of(const Workload& workload) {
  Json keys = Json::object();
  for (const Option& option : workload.options) {
    Json one = one_value(option);
    if (option.name == workload.fills_memory_by) one = either(one, reference_to("share"));
    add_key(option, either(one, {{"type", "array"}, {"minItems", 1}, {"items", one}}), keys);
  }
  return keys;
}

Json workload_names() {
  std::vector<std::string_view> names;
  for (const Workload& workload : catalogue()) names.push_back(workload.name);
  return words(names);
}

Json suite_definitions() {
  Json by_workload;
  for (const Workload& workload : catalogue()) {
    by_workload.push_back({{"if", {{"properties", {{"workload", {{"const", workload.name}}}}}}},
                           {"then", {{"properties", options_of(workload)}}}});
  }
  Json keys{{"workload", reference_to("workload")}};
  keys.update(settings_in({entry_settings(), case_settings()}));
  return {{"settings",
           {{"type", Json::array({"object", "null"})},
            {"properties", settings_in({run_settings(), case_settings()})}}},
          {"workload", workload_names()},
          {"case",
           {{"type", "object"},
            {"required", Json::array({"workload"})},
            {"properties", keys},
            {"allOf", by_workload}}}};
}

Json policy_definitions() {
  Json rules;
  for (const Rule* rule : all_rules()) {
    std::vector<std::string_view> severities;
    for (const std::string_view name : names_of(Severity{})) {
      if (!rule->is_essential || find_named<Severity>(name) >= rule->severity)
        severities.push_back(name);
    }
    Json keys{{"severity", words(severities)}};
    if (const auto& threshold = rule->threshold)
      keys[threshold->name] = {{"description", threshold->help},
                               {"type", "number"},
                               {"minimum", threshold->least},
                               {"maximum", threshold->most}};
    rules[rule->code] = {{"type", "object"}, {"properties", keys}};
  }
  return {{"rules", {{"type", Json::array({"object", "null"})}, {"properties", rules}}}};
}

/// A line for each key of a suite, so that a change to an option is a change to one line.
std::string laid_out(const Json& json, const std::string& indent, bool is_table) {
  std::string flat = dump(json);
  const bool holds_a_table = flat.find("\"properties\"") != std::string::npos && flat.size() > 60;
  if (!json.is_structured() || (!is_table && !holds_a_table)) return flat;
  const std::string deeper = indent + "  ";
  std::string text(1, flat.front());
  for (const auto& [key, value] : json.items()) {
    text.append(text.size() > 1 ? ",\n" : "\n").append(deeper);
    if (json.is_object()) text.append(dump(key)).append(": ");
    text += laid_out(value, deeper, key == "properties");
  }
  return text + '\n' + indent + flat.back();
}

void expect_current(const std::string& name, const Json& definitions) {
  const std::string path = HOTSOAK_SOURCE_DIR "/schemas/" + name;
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  Json schema = Json::parse(text.str());
  schema.at("$defs").update(definitions);
  const std::string current = laid_out(schema, "", true) + '\n';
  if (environment_variable("HOTSOAK_UPDATE_GOLDEN")) {
    std::ofstream(path) << current;
  } else {
    EXPECT_TRUE(text.str() == current)
        << name << " is out of date; run: HOTSOAK_UPDATE_GOLDEN=1 ./dev test -R OptionSchemas";
  }
}

TEST(OptionSchemas, TheSuitesFollowsTheOptionTables) {
  expect_current("suite.schema.json", suite_definitions());
}

TEST(OptionSchemas, ThePolicysFollowsTheRuleTable) {
  expect_current("policy.schema.json", policy_definitions());
}

TEST(OptionSchemas, TheBaselinesFollowsTheCatalogue) {
  expect_current("baseline.schema.json", {{"workload", workload_names()}});
}

}  // namespace
}  // namespace hotsoak::test
