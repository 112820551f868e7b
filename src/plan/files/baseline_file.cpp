#include "plan/files/baseline_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "plan/files/suite.hpp"
#include "plan/request.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

using Item = YamlFile::Item;
using Names = std::vector<std::string>;

std::string text_of(const YamlFile& file, const Item& item) {
  return std::string(trim(to_text(file.value_of(item, {.name = "", .kind = OptionKind::text}))));
}

const Item& required(const YamlFile& file, const YAML::Node& node, const std::vector<Item>& items,
                     const std::string& key) {
  const auto found = std::ranges::find(items, key, &Item::key);
  if (found == items.end())
    throw file.error_at(node, fmt::format("this entry has no '{}'; add one", key));
  return *found;
}

const YAML::Node& list_of(const YamlFile& file, const Item& item) {
  if (!item.value.IsSequence())
    throw file.error_at(item.key_node, item.key + " must be a list; start each entry with '- '");
  return item.value;
}

const Option& option_named(const YamlFile& file, const Item& item, const Workload& workload) {
  const Option* option = find_option(workload.options, item.key);
  if (option == nullptr) throw file.unknown_key(item, names_in(workload.options));
  return *option;
}

void read_params(const YamlFile& file, const Item& params, const Workload& workload,
                 CaseFilter& filter) {
  for (const Item& item : file.items_of(params.value, params.key)) {
    const Option& option = option_named(file, item, workload);
    for (const std::string& text : file.texts_of(item)) {
      const Value value =
          parse_given(option, text, fmt::format("{}: {}", file.place_of(item.key_node), item.key));
      if (option.kind == OptionKind::count && std::holds_alternative<std::string>(value))
        throw file.error_at(item.key_node,
                            item.key + ": give the number that the rate was measured with");
      filter.params[std::string(option.name)].push_back(to_text(value));
    }
  }
}

Fields read_bounds(const YamlFile& file, const Item& bounds, const Workload& workload) {
  Fields fields;
  for (const Item& item : file.items_of(bounds.value, bounds.key)) {
    const Option& option = option_named(file, item, workload);
    if (option.kind != OptionKind::count && option.kind != OptionKind::bytes)
      throw file.error_at(item.key_node,
                          fmt::format("{} is no size; put it under params", item.key));
    fields.set(option.name,
               file.value_of(item, {.name = option.name, .kind = option.kind, .most = unbounded}));
  }
  return fields;
}

void read_peak(const YamlFile& file, const YAML::Node& node, ModelBaseline& model) {
  const std::vector<Item> items = file.items_of(node, "a peak");
  const Names known{"of", "rate", "unit", "source"};
  for (const Item& item : items) {
    if (std::ranges::count(known, item.key) == 0) throw file.unknown_key(item, known);
  }
  const Option limits{
      .name = "of",
      .kind = OptionKind::choice,
      .choices = {"fp64", "fp32", "tf32", "fp16", "bf16", "fp8", "int8", "fp4", "memory"}};
  const std::string unit = text_of(file, required(file, node, items, "unit"));
  for (const std::string& text : file.texts_of(required(file, node, items, "of"))) {
    const std::string limit = to_text(parse_given(limits, text, file.place_of(node)));
    std::string_view wanted = limit == "int8" ? gigaops.name : gigaflops.name;
    if (limit == "memory") wanted = gigabytes.name;
    const auto rate = convert(file.amount_of(required(file, node, items, "rate")), unit, wanted);
    if (!rate)
      throw file.error_at(
          node, fmt::format("the peak of {} is in {}; give it in {}", limit, unit, wanted));
    const auto source = std::ranges::find(items, "source", &Item::key);
    model.peaks[limit] = {
        .source = fmt::format("the {} peak ({})", limit,
                              source == items.end() ? "from the baseline" : text_of(file, *source)),
        .rate = *rate};
  }
}

ModelBaseline read_model(const YamlFile& file, const YAML::Node& node) {
  ModelBaseline model;
  for (const Item& item : file.items_of(node, "a model")) {
    if (item.key == "model") {
      for (const std::string& name : file.texts_of(item)) model.names.emplace_back(trim(name));
    } else if (item.key == "pci_id") {
      for (const std::string& id : file.texts_of(item)) model.pci_ids.push_back(lower_case(id));
    } else if (item.key == "watts") {
      model.watts = file.amount_of(item);
    } else if (item.key == "pcie_width" || item.key == "nvlinks") {
      model.links.set(item.key, file.value_of(item, {.name = "", .least = 0}));
    } else if (item.key == "peaks") {
      for (const auto& peak : list_of(file, item)) read_peak(file, peak, model);
    } else if (item.key == "rates") {
      for (const auto& rate : list_of(file, item)) model.rates.push_back(read_rate(file, rate));
    } else if (item.key != "description") {
      throw file.unknown_key(item, Names{"model", "pci_id", "description", "watts", "pcie_width",
                                         "nvlinks", "peaks", "rates"});
    }
  }
  std::erase(model.pci_ids, "");
  if (model.names.empty() && model.pci_ids.empty())
    throw file.error_at(node,
                        "this entry names no model; add 'model:' with a name from 'hotsoak info'");
  return model;
}

}  // namespace

ExpectedRate read_rate(const YamlFile& file, const YAML::Node& node,
                       const std::function<bool(const Item&)>& more) {
  const std::vector<Item> items = file.items_of(node, "a rate");
  const Workload& workload = *workload_at(file, required(file, node, items, "workload").value);
  ExpectedRate rate{.filter = {.workload = std::string(workload.name)},
                    .unit = text_of(file, required(file, node, items, "unit")),
                    .rate = file.amount_of(required(file, node, items, "rate")),
                    .origin = file.place_of(node)};
  const Names known{"workload", "unit",        "rate",          "backend", "params",
                    "at_least", "multiple_of", "floor_percent", "nvlinks", "source"};
  for (const Item& item : items) {
    if (std::ranges::count(known, item.key) == 0 && !(more && more(item)))
      throw file.unknown_key(item, known);
    if (item.key == "backend")
      rate.filter.backend =
          to_text(file.value_of(item, {.name = "",
                                       .kind = OptionKind::choice,
                                       .choices = {"native", "cpu", "cuda", "hip", "torch"}}));
    if (item.key == "params") read_params(file, item, workload, rate.filter);
    if (item.key == "at_least") rate.filter.at_least = read_bounds(file, item, workload);
    if (item.key == "multiple_of") rate.filter.multiple_of = read_bounds(file, item, workload);
    if (item.key == "floor_percent")
      rate.floor_share = std::get<double>(file.value_of(
                             item, {.name = "", .kind = OptionKind::real, .most = 100})) /
                         100;
    if (item.key == "nvlinks") rate.nvlinks = file.amount_of(item);
    if (item.key == "source") rate.source = text_of(file, item);
  }
  return rate;
}

Baseline read_baseline(const std::filesystem::path& path, BaselineUse use) {
  const YamlFile file(path);
  const std::vector<Item> sections = file.items_of(file.root(), "a baseline");
  const bool is_ours = std::ranges::any_of(
      sections, [](const Item& item) { return item.key == "models" || item.value.IsSequence(); });
  if (!is_ours) return read_torch_hammer_baseline(file, use);
  // The version is checked first, since a newer file may have keys that we do not know.
  if (const auto version = std::ranges::find(sections, "version", &Item::key);
      version != sections.end())
    file.check_version(*version, "baselines");
  Baseline baseline;
  for (const Item& section : sections) {
    if (section.key == "models") {
      for (const auto& node : list_of(file, section))
        baseline.models.push_back(read_model(file, node));
    } else if (section.key != "version" && section.key != "description") {
      throw file.unknown_key(section, Names{"version", "description", "models"});
    }
  }
  if (baseline.models.empty())
    throw InputError(path.string() + " has no models; list some under 'models:'");
  return baseline;
}

}  // namespace hotsoak
