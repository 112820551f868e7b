#include "plan/references.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "plan/files/baseline_file.hpp"
#include "platform/environment.hpp"
#include "platform/installation.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

Baseline built_in_table(const Plan& plan) {
  if (std::ranges::none_of(plan.devices, &DeviceInfo::is_gpu)) return {};
  return read_baseline(environment_variable("HOTSOAK_REFERENCES")
                           .value_or(installed_folder("share/hotsoak/references") / "gpus.yaml"));
}

/// Times are left out: for them lower is better.
std::vector<std::string> rate_units(const Case& planned) {
  std::vector<std::string> units;
  for (const Work& work : find_workload(planned.workload).work(planned.params)) {
    if (!work.unit.is_time) units.emplace_back(work.unit.name);
  }
  return units;
}

void add_peak(const ModelBaseline& model, const DeviceInfo& device, Case& planned) {
  const Workload& workload = find_workload(planned.workload);
  if (workload.limit == nullptr || device.identity.flag("mig") || device.identity.flag("vgpu"))
    return;
  const Limit limit = workload.limit(planned.params);
  if (const auto peak = model.peaks.find(limit.name); peak != model.peaks.end())
    planned.peak = {.source = peak->second.source, .rate = peak->second.rate / limit.per_rate};
}

void add_reference(const std::string& kind, const ModelBaseline& model, double share, Plan& plan,
                   Case& planned) {
  auto reference = reference_for(model, planned, plan.device(planned.device), rate_units(planned));
  if (!reference) return;
  reference->kind = kind;
  reference->source = fmt::format(
      "the {}{}{}", kind == "table" ? "built-in reference" : kind,
      reference->source.empty() ? "" : " (" + reference->source + ")",
      share < 1 ? fmt::format(" at {:.0f}% for its power limit or its part of the GPU", 100 * share)
                : "");
  if (reference->floor == 0)
    reference->floor = reference->expected * (1 - plan.settings.real("slow_percent") / 100);
  reference->expected *= share;
  reference->floor *= share;
  planned.references.push_back(std::move(*reference));
}

void warn(Plan& plan, std::string subject, std::string text) {
  plan.findings.push_back(
      {.check = "baseline", .subject = std::move(subject), .text = std::move(text)});
}

/// Returns how many of the device's cases the baseline has a rate for.
std::size_t refer(const std::optional<ModelBaseline>& own,
                  const std::optional<ModelBaseline>& listed, const DeviceInfo& device,
                  Plan& plan) {
  const std::optional<double> share = listed ? share_of_whole(*listed, device) : std::nullopt;
  if (listed && !share && !listed->rates.empty())
    warn(plan, device.name,
         "the built-in table does not judge it: it is a virtual GPU, or its power limit is unknown "
         "or under half the usual");
  std::size_t covered = 0;
  for (Case& planned : plan.cases) {
    if (planned.device != device.name) continue;
    // The table's fp64 peaks are the vector units', which matrix units far exceed.
    const bool on_matrix_units = find_workload(planned.workload).limit == matrix_limit &&
                                 matrix_limit(planned.params).name == "fp64";
    if (listed && !on_matrix_units) add_peak(*listed, device, planned);
    if (own) {
      add_peak(*own, device, planned);
      add_reference("baseline", *own, 1, plan, planned);
    }
    covered += planned.references.size();
    if (listed && share && planned.references.empty())
      add_reference("table", *listed, planned.data_path ? 1 : *share, plan, planned);
  }
  return covered;
}

}  // namespace

void add_references(Plan& plan) {
  const std::string path = plan.settings.text_or_empty("baseline");
  const Baseline baseline = path.empty() ? Baseline{} : read_baseline(path);
  const Baseline table = built_in_table(plan);
  for (const std::string& warning : baseline.warnings) warn(plan, "baseline", warning);
  std::vector<const DeviceInfo*> unmatched;
  for (DeviceInfo& device : plan.devices) {
    if (device.fault) continue;
    const std::optional<ModelBaseline> own = baseline.for_device(device);
    const std::size_t covered = refer(own, table.for_device(device), device, plan);
    if (!own) {
      unmatched.push_back(&device);
      continue;
    }
    for (const auto& [link, count] : own->links) device.identity.set("baseline_" + link, count);
    if (covered == 0)
      warn(
          plan, device.name,
          fmt::format("{} has no rate for any of its cases; compare their workloads and parameters",
                      path));
  }
  // A baseline of the GPUs alone is complete.
  const bool only_the_host =
      unmatched.size() == 1 && !unmatched.front()->is_gpu() && plan.devices.size() > 1;
  if (path.empty() || only_the_host) return;
  for (const DeviceInfo* device : unmatched)
    warn(plan, device->name,
         fmt::format("no model in {} matches its name, '{}'", path, device->model));
}

void add_score_terms(Plan& plan) {
  const YamlFile file(installed_folder("share/hotsoak/references") / "scores.yaml");
  const bool has_gpus = std::ranges::any_of(plan.devices, &DeviceInfo::is_gpu);
  for (const auto& node : file.root()["terms"]) {
    const ExpectedRate rate = read_rate(file, node, [](const YamlFile::Item& item) {
      return item.key == "group" || item.key == "name";
    });
    ScoreTerm term{.group = node["group"].Scalar(),
                   .name = node["name"].Scalar(),
                   .unit = rate.unit,
                   .reference = rate.rate};
    for (const auto& group : file.root()["overall"])
      term.in_overall |= group.Scalar() == term.group;
    const bool on_gpus = has_gpus && find_workload(rate.filter.workload).runs_on != RunsOn::host;
    for (const DeviceInfo& device : plan.devices) {
      if (device.is_gpu() != on_gpus) continue;
      std::vector<std::size_t>& cases = term.cases.emplace_back();
      for (const Case& planned : plan.cases) {
        if (planned.device == device.name && rate.filter.accepts(planned, device))
          cases.push_back(planned.id);
      }
    }
    plan.score_terms.push_back(std::move(term));
  }
}

}  // namespace hotsoak
