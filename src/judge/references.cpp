#include "judge/references.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "judge/boards.hpp"
#include "judge/network/line_rates.hpp"
#include "judge/network/search.hpp"
#include "judge/rules/speed.hpp"
#include "judge/standard.hpp"

namespace hotsoak {
namespace {

/// Whether the rate says how fast the device is.
bool is_its_own_doing(const Node& node, const NodeCase& one) {
  const auto is_shared = [&](const std::string& name) {
    const NodeDevice* device = node.find_device(name);
    return device != nullptr && device->facts.other_processes;
  };
  return one.is_verified() && one.record.measures_speed() && one.record.injected.empty() &&
         !is_shared(one.planned->device) &&
         std::ranges::none_of(one.planned->partners(), is_shared);
}

/// Whether it is known well enough to fail a device on a reference that its owner did not choose.
bool is_well_measured(const NodeCase& one) {
  return one.record.rate()->summary.interval && one.facts.timed_seconds && !one.is_paced_by_host();
}

bool applies(const Reference& planned, const NodeCase& one) {
  // A reference is for the precision that was asked.
  if (one.facts.fallback_reason) return false;
  if (planned.kind == ReferenceKind::baseline) return true;
  // The table's figures are of tuned kernels, which ATen's compositions are not. A guide is of
  // the copy engine, or of ATen itself.
  return (one.record.backend != "torch" || planned.kind == ReferenceKind::guide) &&
         is_well_measured(one) && !has_fixed_clocks(one.record);
}

/// A baseline's floor that came from the run's policy moves with the policy that judges it now.
Reference under(const Policy& policy, const Policy& of_run, Reference reference) {
  if (reference.kind == ReferenceKind::baseline &&
      std::abs(reference.floor / reference.expected - (1 - slow_margin(of_run))) < 1e-9)
    reference.floor = reference.expected * (1 - slow_margin(policy));
  return reference;
}

/// A figure from the table only warns where the surroundings can keep a healthy device from it.
void attach(Reference reference, const Node& node, NodeCase& one) {
  if (reference.kind == ReferenceKind::table) {
    if (one.port() != nullptr && !reaches_line_rate(one.facts.transport)) {
      reference.kind = ReferenceKind::guide;
    } else if (is_host_copy(*one.planned) && may_have_neighbours(node, *one.device)) {
      // With four busy GPUs behind one switch, each gets a fifth of its link's nominal rate.
      one.record.references.emplace_back(reference).floor = reference.expected / 6;
      reference.kind = ReferenceKind::guide;
    }
  }
  one.record.references.push_back(std::move(reference));
}

/// NUMA nodes should be equally fast if the case has the same cores and cache on each.
std::string key_of_numa_node(const NodeCase& one) {
  const CpuList& cpus = one.planned->cpus;
  if (cpus.empty()) return "";
  Fields params = one.record.params;
  params.erase("numa_node");
  return fmt::format("{}\n{}\n{} {} {}\n{}", one.record.workload, to_text(params), cpus.size(),
                     one.device->info->core_kinds(cpus),
                     part_used_by(*one.planned, *one.device->info).cache.count, one.record.repeat);
}

/// Equal for cases that should be equally fast. Empty if there is no telling.
std::string peer_key_of(const NodeCase& one) {
  const std::optional<DataPath>& path = one.planned->data_path;
  if (!is_well_measured(one) || (path && path->peer_group.empty())) return "";
  const Record& record = one.record;
  if (!path && !one.device->info->is_gpu() && one.planned->memory_node)
    return key_of_numa_node(one);
  const std::size_t slice = one.device->facts.is_slice() ? one.device->info->cores : 0;
  // Whether NVLink or a network joins two nodes is known only once they have met.
  return fmt::format("{} {}\n{}\n{}\n{}\n{}\n{}\n{}", record.model, slice, record.backend,
                     record.workload, path ? path->peer_group : to_text(record.params),
                     one.facts.computed_in,
                     one.planned->spans_ranks() ? one.facts.path.value_or("") : "", record.repeat);
}

std::string source_of(const Standard& standard, const Peers& peers, std::size_t count) {
  if (standard.is_faster_group && count > 2)
    return peers.are_links ? "the fastest similar links" : "the fastest of its siblings";
  if (peers.are_links) return std::string(source_for_links);
  return count == 2 ? "the faster of the two siblings" : "its siblings' median";
}

void compare_siblings(std::span<NodeCase* const> group, const Policy& policy) {
  const Peers peers{.are_links = group.front()->planned->data_path.has_value(),
                    .share_a_node = !group.front()->planned->spans_ranks(),
                    .least_margin = slow_margin(policy)};
  const auto is_elsewhere = [&](const NodeCase* one) {
    return one->device != group.front()->device ||
           one->planned->memory_node != group.front()->planned->memory_node;
  };
  if (peers.are_links ? group.size() < 2 : std::ranges::none_of(group, is_elsewhere)) return;
  std::vector<double> rates;
  for (const NodeCase* one : group) rates.push_back(one->record.rate()->summary.median);
  std::ranges::sort(rates);
  const Standard standard = standard_of(rates, peers);
  for (NodeCase* one : group) {
    // A virtual machine cannot see what else uses its NUMA nodes.
    Reference reference{.kind = one->device->facts.virtual_machine && !peers.are_links
                                    ? ReferenceKind::guide
                                    : ReferenceKind::siblings,
                        .source = source_of(standard, peers, group.size()),
                        .unit = one->record.rate()->unit,
                        .expected = standard.expected,
                        .floor = standard.floor};
    one->record.references.push_back(reference);
    if (peers.are_links || one->record.rate()->summary.median >= standard.usual_least) continue;
    reference.kind = ReferenceKind::guide;
    reference.floor = standard.usual_least;
    one->record.references.push_back(std::move(reference));
  }
}

}  // namespace

bool is_host_copy(const Case& planned) {
  return planned.workload == "transfer" && planned.params.text_or_empty("to") == "host";
}

bool has_fixed_clocks(const Record& record) {
  return record.telemetry.throttle && record.telemetry.throttle->contains("application_clocks");
}

void attach_references(const Node& node, const Policy& policy, std::span<NodeCase> cases) {
  std::map<std::string, std::vector<NodeCase*>> groups;
  for (NodeCase& one : cases) {
    if (one.record.groups && one.record.has_trials()) {
      const Search search(*one.record.groups, *one.planned, policy);
      if (const auto& reference = search.grades()[search.headline()].reference)
        one.record.references.push_back(*reference);
      continue;
    }
    if (!is_its_own_doing(node, one)) continue;
    for (const Reference& reference : one.planned->references) {
      if (applies(reference, one)) attach(under(policy, node.plan().policy, reference), node, one);
    }
    if (std::string key = peer_key_of(one); !key.empty()) groups[std::move(key)].push_back(&one);
  }
  for (const auto& [key, group] : groups) compare_siblings(group, policy);
}

std::optional<Reference> baseline_reference(const ModelBaseline& model, const Case& planned,
                                            const DeviceInfo& device,
                                            std::span<const std::string> units,
                                            const Policy& policy) {
  std::optional<Reference> reference = reference_for(model, planned, device, units);
  if (!reference) return std::nullopt;
  reference->source =
      reference->source.empty() ? "the baseline" : "the baseline (" + reference->source + ')';
  if (reference->floor == 0) reference->floor = reference->expected * (1 - slow_margin(policy));
  return reference;
}

std::vector<std::string> rate_units_of(const Record& record) {
  std::vector<std::string> units;
  if (record.rate() != nullptr) units.push_back(record.rate()->unit);
  for (const auto& [name, metric] : record.metrics) {
    if (name != "rate" && !metric.is_time()) units.push_back(metric.unit);
  }
  return units;
}

bool replace_baseline(const Baseline& baseline, const Policy& policy, Evidence& evidence) {
  Plan& plan = evidence.plan;
  std::erase_if(plan.notices, [](const Notice& notice) {
    return notice.kind == Notice::Kind::baseline_unmatched ||
           notice.kind == Notice::Kind::baseline_partial;
  });
  bool has_any = false;
  for (DeviceInfo& device : plan.devices) {
    const std::optional<ModelBaseline> model = baseline.for_device(device);
    if (!model) continue;
    expect_links_of(*model, device);
    has_any |= model->has_only_links();
    for (const Record& record : evidence.records) {
      if (record.device != device.name || record.rate() == nullptr) continue;
      Case& planned = plan.cases.at(record.case_id);
      if (auto found = baseline_reference(*model, planned, device, rate_units_of(record), policy)) {
        planned.references = {std::move(*found)};
        has_any = true;
      }
    }
  }
  return has_any;
}

}  // namespace hotsoak
