#include "judge/fleet/attribution.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "judge/rules/cases.hpp"
#include "judge/rules/injection.hpp"
#include "judge/rules/surroundings.hpp"
#include "model/labels.hpp"

namespace hotsoak::fleet {

Test test_of(const Record& record, std::size_t threads, bool spans_ranks) {
  const CaseFacts facts = record.facts();
  Test test{.workload = record.workload,
            .model = record.model,
            .backend = record.backend,
            .params = record.params,
            .computed_in = facts.computed_in,
            .unit = record.rate() == nullptr ? "" : record.rate()->unit,
            .setting = threads == 0 ? "" : fmt::format("{} threads", threads),
            .label = record.label};
  // A host must not be blamed for having run an older and slower kernel.
  if (facts.revision)
    test.setting += fmt::format("{}revision {}", test.setting.empty() ? "" : ", ", *facts.revision);
  // The share of free memory in a label is one host's.
  if (test.label.ends_with("%)")) test.label = without_remark(test.label);
  if (facts.has_two_ranks()) {
    test.reach = Reach::link_between_hosts;
    test.start = facts.near_device;
    test.setting = facts.near_host == facts.far_host ? "within a host" : "";
  } else if (spans_ranks || facts.same_host || record.workload.starts_with("remote-") ||
             record.params.text_or_empty("over") == "ranks") {
    // A row has no plan to say so.
    test.reach = Reach::cluster;
  } else if (record.params.has("direction")) {
    test.reach = Reach::link_in_host;
    test.start = facts.measured_from.empty() ? record.device : facts.measured_from;
  }
  return test;
}

void keep_sensor_fault_on_host(const Measurement& measured, Test& test) {
  if (test.spans_hosts() && measured.outcome == Outcome::unhealthy &&
      (measured.rule != &rule_for(Outcome::unhealthy) || test.reach == Reach::cluster))
    test.reach = Reach::link_in_host;
}

void place_ends(const LinkEnd& near, const LinkEnd& far, Fleet& fleet, Measurement& measured) {
  const std::string holder = fleet.devices[measured.device].name;
  const auto id_of = [&](const LinkEnd& end) {
    return fleet.device_id(fleet.host_id(end.host), end.device.empty() ? holder : end.device, "",
                           "");
  };
  measured.device = id_of(near);
  measured.far_device = id_of(far);
  measured.power_w = measured.temperature_c = unknown;
}

void take_codes(std::span<const std::string> codes, Measurement& row) {
  // A later release may have codes that this one lacks.
  const Rule* first = codes.empty() ? nullptr : find_rule(codes.front());
  if (row.outcome != Outcome::passed)
    row.rule = first == nullptr || first == &inject_caught ? &rule_for(row.outcome) : first;
  if (row.warning != none)
    row.warning_rule = row.outcome == Outcome::passed && first != nullptr ? first : &case_warning;
  for (const std::string& code : std::views::reverse(codes)) {
    const Rule* rule = find_rule(code);
    row.is_shared |= rule == &device_shared;
    if (rule == nullptr || row.outcome == Outcome::passed) continue;
    if (row.warning != none && rule->severity == Severity::warning) row.warning_rule = rule;
    // A real fault beside an injected one.
    if (row.is_injected && rule != &inject_caught && rule->severity == Severity::fault &&
        !can_be_injected(*rule)) {
      row.rule = rule;
      row.outcome = rule->outcome;
    }
  }
}

}  // namespace hotsoak::fleet
