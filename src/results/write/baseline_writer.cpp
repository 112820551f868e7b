#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "judge/fleet/samples.hpp"
#include "judge/norm.hpp"
#include "model/foreign_benchmarks.hpp"
#include "model/host_list.hpp"
#include "model/stored/json_fields.hpp"
#include "results/write/fleet_writers.hpp"
#include "results/write/time_series.hpp"

namespace hotsoak::fleet {
namespace {

/// What the good devices reach in one test.
struct GoodRate {
  const Test* test = nullptr;
  double rate = 0;
  /// Only where they spread beyond the usual floor.
  std::optional<double> floor_percent{};
  std::size_t devices = 0;
};

/// A baseline cannot name a link's start or a count of threads. Of tests that differ only so, the
/// slowest stands for all, so that no good node fails.
std::vector<GoodRate> good_rates(const Fleet& fleet, double threshold, bool foreign,
                                 std::set<Id>& hosts) {
  std::vector<GoodRate> rates;
  Texts keys;
  const double deviations = deviations_for(fleet.measurements.size());
  for (std::vector<Id>& list : comparable_by_test(fleet)) {
    std::erase_if(list, [&](Id place) {
      const Measurement& measured = fleet.measurements[place];
      return measured.outcome != Outcome::passed ||
             fleet.tests[measured.test].is_foreign() != foreign ||
             fleet.hosts[fleet.host_of(measured)].verdict == Verdict::fail;
    });
    if (list.empty()) continue;
    const Test& test = fleet.tests[fleet.measurements[list.front()].test];
    if (test.model.empty()) continue;
    for (const Id place : list) hosts.insert(fleet.host_of(fleet.measurements[place]));
    const std::vector<double> sorted = sorted_rates(fleet, by_device(fleet, list));
    const Norm norm = norm_of(sorted);
    GoodRate good{.test = &test, .rate = shortened(norm.median), .devices = norm.count};
    const double floor =
        std::min(norm.median - margin_of(norm, threshold, deviations), sorted.front());
    if (floor < 0.999 * (1 - threshold) * norm.median)
      good.floor_percent = std::max(1.0, std::floor(100 * floor / norm.median));
    const Id id =
        keys.add(fmt::format("{}\n{}\n{}\n{}", test.model, test.backend, test.workload,
                             foreign ? test.params.text_or_empty("dtype") : to_text(test.params)));
    if (id == rates.size()) rates.push_back(good);
    if (good.rate < rates[id].rate) rates[id] = good;
  }
  return rates;
}

Json json_of(const GoodRate& good) {
  const Test& test = *good.test;
  Json rate{{"workload", test.workload}};
  if (!test.backend.empty()) rate["backend"] = test.backend;
  Fields params = test.params;
  if (test.has_rounded_size) params.erase("size");
  rate["params"] = params;
  if (test.has_rounded_size) rate["at_least"] = {{"size", test.params.count("size") / 2}};
  rate.update({{"rate", good.rate}, {"unit", test.unit}});
  if (good.floor_percent) rate["floor_percent"] = *good.floor_percent;
  rate["source"] = "median of " + counted(good.devices, test.spans_hosts() ? "link" : "device");
  return rate;
}

/// The fewest that any good device of the model had.
void put_links(const Fleet& fleet, const std::set<Id>& hosts, Json& model) {
  for (const auto& [key, count] :
       {std::pair{"pcie_width", &Device::pcie_width}, {"nvlinks", &Device::nvlinks}}) {
    float fewest = unknown;
    for (const Device& device : fleet.devices) {
      if (hosts.contains(device.host) && model["model"] == fleet.texts[device.model])
        fewest = std::fmin(fewest, device.*count);
    }
    if (fewest > 0) model[key] = std::lround(fewest);
  }
}

Json own_form(const Fleet& fleet, std::span<const GoodRate> rates, const std::set<Id>& hosts) {
  std::map<std::string, Json> by_model;
  for (const GoodRate& good : rates) by_model[good.test->model].push_back(json_of(good));
  Json models = Json::array();
  for (auto& [name, own] : by_model) {
    Json& model = models.emplace_back(Json{{"model", name}});
    put_links(fleet, hosts, model);
    model["rates"] = std::move(own);
  }
  return {{"version", schema_version},
          {"description", "Medians of " + counted(hosts.size(), "good host")},
          {"models", models}};
}

/// torch-hammer's targets, which are the one form that fits its figures.
Json foreign_form(std::vector<GoodRate> rates, double threshold, BaselineText& made) {
  // The first name that is a part of a device's wins.
  std::ranges::stable_sort(rates, std::greater(),
                           [](const GoodRate& good) { return good.test->model.size(); });
  Json models = Json::object();
  for (const GoodRate& good : rates) {
    const Test& test = *good.test;
    const std::string type = test.params.text_or_empty("dtype");
    const ForeignBenchmark* benchmark = find_foreign_benchmark(test.foreign_name);
    if (benchmark == nullptr || benchmark->target.empty() || benchmark->unit != test.unit ||
        type.empty()) {
      made.notes.push_back(test.family() + " can have no target in torch-hammer's form");
      --made.rates;
      continue;
    }
    const std::map<std::string, std::string> long_names{
        {"fp64", "float64"},  {"fp32", "float32"},  {"fp16", "float16"},
        {"bf16", "bfloat16"}, {"c64", "complex64"}, {"c128", "complex128"}};
    const std::string name(benchmark->keys.front());
    models[test.model]["benchmarks"][name][long_names.contains(type) ? long_names.at(type) : type] =
        {{std::string(benchmark->target), good.rate},
         {"min_efficiency", good.floor_percent.value_or(shortened(100 * (1 - threshold)))}};
  }
  return models;
}

/// Scalars, and a list's innermost entries, are written as JSON, which YAML reads.
void append_yaml(const Json& mapping, const std::string& indent, std::string_view first_lead,
                 std::string& text) {
  for (const auto& [key, value] : mapping.items()) {
    const bool is_plain =
        key.find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789") == std::string::npos;
    text += fmt::format("{}{}:", first_lead.empty() ? indent : std::exchange(first_lead, {}),
                        is_plain ? key : dump(key));
    text += value.is_structured() ? "\n" : ' ' + dump(value) + '\n';
    if (value.is_object()) append_yaml(value, indent + "  ", "", text);
    if (!value.is_array()) continue;
    for (const Json& entry : value) {
      if (entry.contains("rates")) {
        append_yaml(entry, indent + "    ", indent + "  - ", text);
        continue;
      }
      std::string line;
      for (const std::string& piece : split(dump(entry, 0), '\n'))
        line += line.empty() || line.ends_with('{') || piece.starts_with('}') ? piece : ' ' + piece;
      text += fmt::format("{}  - {}\n", indent, line);
    }
  }
}

}  // namespace

BaselineText baseline_of(const Fleet& fleet, double threshold, bool as_json) {
  const auto has = [&](bool foreign) {
    return std::ranges::any_of(fleet.tests,
                               [&](const Test& test) { return test.is_foreign() == foreign; });
  };
  const bool foreign = !has(false);
  std::set<Id> hosts;
  const std::vector<GoodRate> rates = good_rates(fleet, threshold, foreign, hosts);
  BaselineText made{.text = "", .rates = rates.size(), .hosts = hosts.size()};
  const Json json = foreign ? foreign_form(rates, threshold, made) : own_form(fleet, rates, hosts);
  if (made.rates == 0)
    throw InputError(
        "no baseline can be made: it needs a passed result that has a model name and no injected "
        "fault, from a host that did not fail; see 'hotsoak report'");
  if (!foreign && has(true))
    made.notes.emplace_back("torch-hammer's results are left out, since they count differently");
  if (const std::string failed = fleet.hosts_with(Verdict::fail); !failed.empty())
    made.notes.push_back("left out, since they failed: " + failed);
  if (as_json) {
    made.text = dump(json, 1) + '\n';
  } else {
    append_yaml(json, "", "", made.text);
  }
  return made;
}

}  // namespace hotsoak::fleet
