#include "model/baseline.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace hotsoak {
namespace {

bool is_model_of(const ModelBaseline& model, const DeviceInfo& device) {
  const auto is_its_name = [&](const std::string& name) {
    return lower_case(name) == lower_case(device.model) ||
           fnmatch(name.c_str(), device.model.c_str(), FNM_CASEFOLD) == 0;
  };
  // The name of a MIG instance or a partition holds its whole GPU's.
  const Fields& facts = device.identity;
  const std::string own_word = facts.has("partitions") ? facts.text_or_empty("partition") : "MIG";
  const bool may_match_part =
      !model.name_part.empty() &&
      (!device.facts().is_slice() || model.name_part.find(own_word) != std::string::npos);
  const std::string names = device.model + '\n' + device.identity.text_or_empty("architecture");
  return std::ranges::any_of(model.names, is_its_name) ||
         std::ranges::count(model.pci_ids, device.identity.text_or_empty("pci_id")) > 0 ||
         (may_match_part && names.find(model.name_part) != std::string::npos);
}

/// `flop/s` and 10^9 from `GFLOP/s`.
std::pair<std::string, double> without_prefix(std::string_view unit) {
  constexpr std::string_view prefixes = "kMGTP";
  const std::size_t place = unit.empty() ? std::string_view::npos : prefixes.find(unit.front());
  const double scale =
      place == std::string_view::npos ? 1 : std::pow(1000, static_cast<double>(place + 1));
  std::string base(unit.substr(scale == 1 ? 0 : 1));
  if (base == "FLOPS") base = "FLOP/s";
  // A small b is bits.
  return {base.size() > 3 ? lower_case(base) : base, scale};
}

}  // namespace

bool CaseFilter::accepts(const Case& planned, const DeviceInfo& device) const {
  const std::string& used = planned.backend.empty() ? device.backend : planned.backend;
  const bool is_native = kind_driven_by(used).has_value();
  if (planned.workload != workload ||
      !(backend.empty() || backend == used || (backend == "native" && is_native)))
    return false;
  // A search ends at another shape each time, and no rate was made for that.
  if (planned.params.flag("find_peak")) return false;
  for (const char* key : attention_switches) {
    if (planned.params.flag(key) && !params.contains(key)) return false;
  }
  // One NUMA node has only its part of what the whole host can do.
  const auto names_a_node = [](const auto& wanted) {
    return wanted.first.find("numa") != std::string::npos;
  };
  if (planned.memory_node && !device.is_gpu() && std::ranges::none_of(params, names_a_node))
    return false;
  const Fields& given = planned.params;
  return std::ranges::all_of(params,
                             [&](const auto& wanted) {
                               // A link is as fast however many passes make a sample.
                               return (wanted.first == "passes" && given.has("direction")) ||
                                      std::ranges::count(wanted.second,
                                                         given.text_or_empty(wanted.first)) > 0;
                             }) &&
         std::ranges::all_of(at_least,
                             [&](const Fields::Entry& least) {
                               return given.has(least.first) &&
                                      given.real(least.first) >= at_least.real(least.first);
                             }) &&
         std::ranges::all_of(multiple_of, [&](const Fields::Entry& step) {
           return given.has(step.first) &&
                  std::fmod(given.real(step.first), multiple_of.real(step.first)) == 0;
         });
}

std::optional<ModelBaseline> Baseline::for_device(const DeviceInfo& device) const {
  std::optional<ModelBaseline> found;
  for (const ModelBaseline& model : models) {
    if (!is_model_of(model, device)) continue;
    // In torch-hammer's forms the first wins.
    if (!model.name_part.empty()) return model;
    if (!found) found = ModelBaseline{.names = {}};
    if (!found->watts) found->watts = model.watts;
    found->links.merge(model.links);
    found->peaks.insert(model.peaks.begin(), model.peaks.end());
    found->rates.insert(found->rates.end(), model.rates.begin(), model.rates.end());
  }
  return found;
}

void expect_links_of(const ModelBaseline& model, DeviceInfo& device) {
  for (const auto& [link, count] : model.links) device.identity.set("baseline_" + link, count);
}

std::optional<double> convert(double value, std::string_view from, std::string_view to) {
  const auto [from_base, from_scale] = without_prefix(from);
  const auto [to_base, to_scale] = without_prefix(to);
  return from_base == to_base ? std::optional(value * from_scale / to_scale) : std::nullopt;
}

std::optional<Reference> reference_for(const ModelBaseline& model, const Case& planned,
                                       const DeviceInfo& device,
                                       std::span<const std::string> units) {
  const ExpectedRate* best = nullptr;
  for (const ExpectedRate& rate : model.rates) {
    if (rate.filter.accepts(planned, device) &&
        (best == nullptr || rate.filter.params.size() > best->filter.params.size()))
      best = &rate;
  }
  if (best == nullptr) return std::nullopt;
  double share = 1;
  if (best->nvlinks) {
    if (!planned.data_path || planned.data_path->nvlinks == 0) return std::nullopt;
    // Through a switch every pair has all links, so fewer are a fault and no excuse.
    if (!device.facts().is_on_nvswitch())
      share = std::min(static_cast<double>(planned.data_path->nvlinks) / *best->nvlinks, 1.0);
  }
  for (const std::string& unit : units) {
    if (const auto rate = convert(best->rate * share, best->unit, unit)) {
      return Reference{.source = best->source,
                       .unit = unit,
                       .expected = *rate,
                       .floor = *rate * best->floor_share};
    }
  }
  throw InputError(fmt::format(
      "{}: the rate is in {}, and {} {} is measured in {}; correct the unit", best->origin,
      best->unit, planned.workload, planned.label, fmt::join(units, " and ")));
}

std::optional<double> share_of_whole(const ModelBaseline& model, const DeviceInfo& device) {
  const Fields& facts = device.identity;
  // Partitions share their GPU's power and memory, so each one's speed depends on the others' work.
  if (facts.flag("vgpu") || device.facts().partitions > 1 ||
      (facts.flag("mig") && !facts.has("mig_slices")) || !facts.has("power_limit_w"))
    return std::nullopt;
  const double own_default =
      facts.has("default_power_limit_w") ? facts.real("default_power_limit_w") : 0;
  // A Grace CPU takes its part of the module's power first, and about this much when idle.
  constexpr double idle_cpu_w = 100;
  const double limit =
      std::min(facts.real("power_limit_w"),
               device.facts().module_power_limit_w.value_or(HUGE_VAL) - idle_cpu_w);
  // Speed falls more slowly than power does, until little is left beyond what idling takes.
  const double power = std::min(limit / std::max(own_default, model.watts.value_or(1)), 1.0);
  if (power < 0.5) return std::nullopt;
  // A slice has an eighth of the memory's bandwidth and about an eighth of the multiprocessors.
  return power * (facts.flag("mig") ? facts.real("mig_slices") / 8 : 1);
}

}  // namespace hotsoak
