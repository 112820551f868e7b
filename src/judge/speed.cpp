#include "judge/speed.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "judge/crowding.hpp"

namespace hotsoak {
namespace {

/// Whether the rate is the device's own doing.
bool is_its_own(const Plan& plan, const Record& record) {
  const Metric* rate = record.rate();
  const auto is_shared = [&](const std::string& device) {
    return plan.device(device).identity.has("other_processes");
  };
  return record.outcome == Outcome::passed && rate != nullptr &&
         std::isfinite(rate->summary.median) && record.injected.empty() &&
         !is_shared(record.device) &&
         std::ranges::none_of(plan.cases.at(record.case_id).partners(), is_shared);
}

/// Whether it is known well enough to fail a device on a reference that its owner did not choose.
bool is_well_measured(const Record& record) {
  return record.rate()->summary.interval && record.details.has("timed_seconds") &&
         !is_paced_by_host(record);
}

/// An administrator can fix a GPU's clocks below those that the table's figures were taken at.
bool has_clocks_set(const Record& record) {
  return record.telemetry.throttle && record.telemetry.throttle->contains("application_clocks");
}

bool applies(const Reference& planned, const Record& record) {
  // It is for the precision that was asked.
  if (record.details.has("fallback_reason")) return false;
  if (planned.kind == "baseline") return true;
  // The table's figures are of tuned kernels, which ATen's compositions are not.
  return record.backend != "torch" && is_well_measured(record) && !has_clocks_set(record);
}

void refer_to(const Plan& plan, std::string source, double expected, Record& record) {
  record.references.push_back({.kind = "siblings",
                               .source = std::move(source),
                               .unit = record.rate()->unit,
                               .expected = expected,
                               .floor = expected * (1 - plan.settings.real("slow_percent") / 100)});
}

void refer_to_siblings(const Plan& plan, std::span<Record* const> group) {
  for (Record* record : group) {
    std::vector<double> others;
    for (const Record* other : group) {
      if (other->device != record->device) others.push_back(other->rate()->summary.median);
    }
    if (!others.empty())
      refer_to(plan, others.size() == 1 ? "its sibling" : "its siblings' median", median_of(others),
               *record);
  }
}

/// One bad GPU of four spoils half of the links, so their median will not do. A cluster has
/// thousands, which are sorted only once.
void refer_to_like_links(const Plan& plan, std::vector<Record*> group) {
  const auto rate_of = [](const Record* record) { return record->rate()->summary.median; };
  std::ranges::sort(group, {}, rate_of);
  const std::size_t among_others = (group.size() - 1) * 3 / 4;
  for (std::size_t own = 0; own < group.size(); ++own)
    refer_to(plan, "the upper quartile of like links",
             rate_of(group[among_others + (among_others < own ? 0 : 1)]), *group[own]);
}

/// The median of a value over the moments from `first` to `last`, as shares of the case's time.
std::optional<double> median_between(const Record& record, const std::string& name, double first,
                                     double last) {
  std::vector<double> values;
  for (const TimelinePoint& point : record.timeline) {
    const double when = std::min(point.time / record.seconds, 0.999);
    if (first <= when && when < last && point.values.contains(name))
      values.push_back(point.values.at(name));
  }
  return values.empty() ? std::nullopt : std::optional(median_of(values));
}

}  // namespace

bool is_paced_by_host(const Record& record) {
  constexpr double shortest_launch = 100e-6;  // seconds
  if (record.details.flag("paced_by_host")) return true;
  return record.details.has("timed_seconds") &&
         record.details.real("timed_seconds") <
             shortest_launch * static_cast<double>(record.check.launches_run);
}

void attach_references(const Plan& plan, std::span<Record> records) {
  std::map<std::string, std::vector<Record*>> like_cases;
  for (Record& record : records) {
    if (!is_its_own(plan, record)) continue;
    for (const Reference& reference : plan.cases.at(record.case_id).references) {
      if (applies(reference, record)) record.references.push_back(reference);
    }
    if (has_clocks_set(record))
      record.warnings.emplace_back(
          "application clocks held it back, so the built-in table does not judge it; 'nvidia-smi "
          "-rac' frees them");
    const std::optional<DataPath>& data_path = plan.cases.at(record.case_id).data_path;
    if (!is_well_measured(record) || (data_path && data_path->peer_group.empty())) continue;
    std::string like = data_path ? data_path->peer_group : to_text(record.params);
    like += record.details.text_or_empty("computed_in");
    // Whether NVLink or a network joins two nodes is known only once they have met.
    if (data_path && data_path->spans_ranks) like += record.details.text_or_empty("path");
    like_cases[fmt::format("{}\n{}\n{}\n{}\n{}", record.model, record.backend, record.workload,
                           like, record.repeat)]
        .push_back(&record);
  }
  for (const auto& [key, group] : like_cases) {
    if (group.size() < 2) continue;
    if (plan.cases.at(group.front()->case_id).data_path) {
      refer_to_like_links(plan, group);
    } else {
      refer_to_siblings(plan, group);
    }
  }
}

void judge_speed(Record& record) {
  for (const Reference& reference : record.references) {
    const Metric* metric = record.metric_in(reference.unit);
    if (reference.kind == "baseline" && metric != nullptr &&
        metric->summary.median > 3 * reference.expected) {
      record.warnings.push_back(
          fmt::format("it is {:.3g} times its baseline, which is too low to catch a slow device",
                      metric->summary.median / reference.expected));
    }
  }
  const Reference* reference = record.strictest_reference();
  if (reference == nullptr) return;
  // Too few samples have no interval, and then the best of them gets the benefit of the doubt.
  const Summary& found = record.metric_in(reference->unit)->summary;
  if ((found.interval ? found.interval->high : found.max) >= reference->floor) return;
  record.outcome = Outcome::slow;
  record.reason = shortfall_text(found.median, *reference);
}

std::string shortfall_text(double rate, const Reference& reference) {
  return fmt::format("{} {} is {:.0f}% of the {} of {}; the floor is {}", format_figure(rate),
                     reference.unit, 100 * rate / reference.expected,
                     format_figure(reference.expected), reference.source,
                     format_figure(reference.floor));
}

bool was_slow_twice(const Record& record) {
  const Reference* reference = record.strictest_reference();
  if (reference == nullptr || record.seconds < long_case) return false;
  // The timeline is of the rate, and the reference may be for a metric that is a multiple of it.
  const double floor = reference->floor * record.rate()->summary.median /
                       record.metric_in(reference->unit)->summary.median;
  int slow_quarters = 0;
  for (const double start : {0.0, 0.25, 0.5, 0.75})
    slow_quarters +=
        median_between(record, "rate", start, start + 0.25).value_or(floor) < floor ? 1 : 0;
  return slow_quarters >= 2;
}

void excuse_if_crowded(const DeviceInfo& device, Record& record) {
  const Reference* reference = record.strictest_reference();
  // A control was just as crowded.
  if (reference == nullptr || reference->kind == "control") return;
  const double waited = record.details.has("cpu_waited") ? record.details.real("cpu_waited") : 0;
  const double unhindered = unhindered_share(waited);
  // A baseline does not say how many cores it had.
  const double granted = device.identity.has("host_cores") ? static_cast<double>(device.cores) /
                                                                 device.identity.real("host_cores")
                                                           : 1;
  if (record.metric_in(reference->unit)->summary.median < reference->floor * unhindered * granted)
    return;
  record.outcome = Outcome::not_run;
  record.advice.clear();
  record.reason +=
      unhindered < 1
          ? std::string(cores_were_shared)
          : fmt::format(
                "; but it had only {} of the host's {} cores, so run it again on all of them",
                device.cores, device.identity.text_or_empty("host_cores"));
}

void warn_of_sag(Record& record) {
  // Healthy GPUs lose a few percent between cold and warm.
  constexpr double least_kept = 0.92;
  constexpr std::size_t fewest_moments = 16;
  const auto early = median_between(record, "rate", 0, 0.125);
  const auto late = median_between(record, "rate", 0.75, 1);
  if (record.timeline.size() < fewest_moments || !early || !late || *late >= least_kept * *early)
    return;
  std::string warning =
      fmt::format("its speed sagged by {:.0f}%, from {} to {} {}", 100 * (1 - *late / *early),
                  format_figure(*early), format_figure(*late), record.rate()->unit);
  const auto cold = median_between(record, "temperature_c", 0, 0.125);
  const auto hot = median_between(record, "temperature_c", 0.75, 1);
  if (cold && hot) warning += fmt::format(", as it went from {:.0f} to {:.0f} C", *cold, *hot);
  record.warnings.push_back(warning);
}

}  // namespace hotsoak
