// Versions and sizes that differ on like hardware.

#include "judge/rules/inventory.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "judge/fleet/fleet.hpp"
#include "model/host_list.hpp"

namespace hotsoak::fleet {

constexpr Rule inventory_differs{
    .code = "inventory.differs",
    .severity = Severity::warning,
    .meaning =
        "A version, a setting or the size of a GPU's memory differs from that of most similar "
        "hosts.",
    .certainty = "Unsure. Hosts that differ can run one job at different speeds.",
    .remedy = {Action::fix_software, ""}};

namespace {

constexpr Rule inventory_mixed{
    .code = "inventory.mixed",
    .severity = Severity::info,
    .meaning = "It summarises the inventory.differs findings for one version, setting or size.",
    .certainty = "Sure.",
    .remedy = {Action::none, ""}};

/// Firmware and drivers reserve a little more or less.
void name_sizes(Fleet& fleet, std::vector<Fact*>& facts) {
  constexpr double same_within = 1.015;
  std::ranges::stable_sort(facts, {}, &Fact::size);
  Bytes start;
  for (Fact* fact : facts) {
    if (fact->size.real() > same_within * start.real()) start = fact->size;
    if (fact->value == none) fact->value = fleet.texts.add(format_bytes(start));
  }
}

/// Hosts, with their devices if the fact is a device's.
using Holders = std::set<std::pair<Id, Id>>;

/// One warning for each host, however many of its devices have the value. Returns the hosts.
std::vector<std::string> warn_holders(const Fleet& fleet, const Holders& holders,
                                      const std::string& text, Findings& findings) {
  std::map<Id, std::vector<std::string>> devices_of;
  for (const auto& [host, device] : holders)
    devices_of[host].push_back(device == none ? "" : fleet.devices[device].name);
  std::vector<std::string> names;
  for (auto& [host, devices] : devices_of) {
    names.push_back(fleet.hosts[host].name);
    const std::string list = host_list_of(std::move(devices));
    findings
        .add(inventory_differs, fleet.place_of_host(host),
             list.empty() ? text : fmt::format("{}: {}", list, text))
        .rank = 2;
  }
  return names;
}

void report_values(const Fleet& fleet, std::string_view subject,
                   const std::map<Id, Holders>& by_value, Findings& findings) {
  std::multimap<std::size_t, Id, std::greater<>> commonest;
  for (const auto& [value, holders] : by_value) commonest.emplace(holders.size(), value);
  const auto [most, usual] = *commonest.begin();
  const auto [next_most, next] = *std::next(commonest.begin());
  const bool has_usual = next_most < most;
  std::vector<std::string> parts;
  for (const auto& [count, value] : commonest) {
    std::string where = "most";
    if (value != usual || !has_usual)
      where = brief_host_list(warn_holders(
          fleet, by_value.at(value),
          fmt::format("{} is {}, and {} have {}", subject, fleet.texts[value],
                      has_usual ? "most" : "others", fleet.texts[value == usual ? next : usual]),
          findings));
    parts.push_back(fmt::format("{} on {}", fleet.texts[value], where));
  }
  if (constexpr std::size_t most_named = 5; parts.size() > most_named) {
    parts.resize(most_named);
    parts.push_back(counted(by_value.size() - most_named, "more value"));
  }
  findings.add(inventory_mixed, {}, fmt::format("{} differs: {}", subject, fmt::join(parts, "; ")));
}

void test_inventories(Fleet& fleet, Findings& findings) {
  std::map<Id, std::vector<Fact*>> by_subject;
  for (Fact& fact : fleet.facts) by_subject[fact.subject].push_back(&fact);
  for (auto& [subject, facts] : by_subject) {
    name_sizes(fleet, facts);
    std::map<Id, Holders> by_value;
    std::set<std::pair<Id, Id>> runs;
    for (const Fact* fact : facts) {
      by_value[fact->value].emplace(fact->host, fact->device);
      runs.emplace(fact->host, fact->run);
    }
    // What differs within one run is for that run's own rules.
    if (by_value.size() > 1 && runs.size() > 1)
      report_values(fleet, fleet.texts[subject], by_value, findings);
  }
}

}  // namespace
}  // namespace hotsoak::fleet

hotsoak::RuleFamily hotsoak::inventory_rules() {
  return {.rules = {&fleet::inventory_differs, &fleet::inventory_mixed},
          .test_fleet = fleet::test_inventories};
}
