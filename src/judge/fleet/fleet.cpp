#include "judge/fleet/fleet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/text.hpp"
#include "judge/rules/speed.hpp"
#include "judge/standard.hpp"
#include "model/host_list.hpp"
#include "model/labels.hpp"

namespace hotsoak::fleet {
namespace {

/// A share of free memory comes to another size on every host. So far beyond any cache, a few
/// percent of size change no rate.
void round_size(Test& test) {
  const Value* size = test.params.find("size");
  if (size == nullptr || !std::holds_alternative<std::int64_t>(*size)) return;
  const std::int64_t bytes = std::get<std::int64_t>(*size);
  if (std::cmp_less(bytes, mebibytes(256).count)) return;
  constexpr int bits_kept = 4;
  const int dropped = 64 - std::countl_zero(static_cast<std::uint64_t>(bytes)) - bits_kept;
  const std::int64_t rounded = bytes >> dropped << dropped;
  if (rounded == bytes) return;
  test.params.set("size", rounded);
  test.has_rounded_size = true;
  test.label = "about " + format_bytes({static_cast<std::uint64_t>(rounded)});
}

/// Where a link's ends are is no part of what is measured.
void drop_ends(Test& test) {
  Fields kept;
  for (const auto& [key, value] : test.params) {
    const auto leads = [&](std::string_view end) { return key.starts_with(end); };
    if (std::ranges::none_of(std::array{"src_gpu", "dst_gpu", "near_", "far_", "pair", "round"},
                             leads))
      kept.set(key, value);
  }
  test.params = std::move(kept);
  // The rest of the label stays, since it shows the values that were swept.
  test.label = without_remark(test.label);
}

/// Each host's search ends at a shape of its own, and they have all still run the same test.
void drop_found_shape(Test& test) {
  test.params = {{"dtype", test.params.text_or_empty("dtype")}, {"find_peak", true}};
  test.label = "peak";
}

}  // namespace

Id Texts::add(std::string_view text) {
  if (const auto found = ids_.find(text); found != ids_.end()) return found->second;
  const auto id = static_cast<Id>(texts_.size());
  ids_.emplace(texts_.emplace_back(text), id);
  return id;
}

void Device::add_link_counts(float lanes, float active_nvlinks) {
  pcie_width = std::fmax(pcie_width, lanes);
  nvlinks = std::fmax(nvlinks, active_nvlinks);
}

std::string Test::family() const {
  const std::string type = params.text_or_empty("dtype");
  return (is_foreign() ? foreign_name : workload) + (type.empty() ? "" : ' ' + type);
}

std::string Test::title() const {
  return family() + (label.empty() ? "" : ' ' + label) + (start.empty() ? "" : " from " + start);
}

std::string Test::case_key() const {
  std::vector<std::string> pairs;
  for (const auto& [key, value] : params) pairs.push_back(key + '=' + to_text(value));
  std::ranges::sort(pairs);
  std::string key = fmt::format("{}\n{}\n{}\n{}\n{}", workload, foreign_name, unit,
                                static_cast<int>(reach), start);
  for (const std::string& pair : pairs) key += '\n' + pair;
  return key;
}

void Measurement::set_waiting(double waited) {
  unhindered_percent = static_cast<std::uint8_t>(100 * unhindered_share(waited));
}

bool Measurement::is_comparable() const {
  return rate > 0 && !is_injected && !is_shared &&
         (outcome == Outcome::passed || outcome == Outcome::slow || rule == &speed_unconfirmed);
}

Id Fleet::host_id(std::string_view name) {
  const Id id = host_names_.add(host_key(name));
  if (id == hosts.size()) hosts.push_back({.name = std::string(name)});
  return id;
}

Id Fleet::device_id(Id host, std::string_view name, std::string_view model,
                    std::string_view serial) {
  const auto agree = [](std::string_view one, std::string_view other) {
    return one.empty() || other.empty() || one == other || lower_case(one) == lower_case(other);
  };
  for (const Id id : hosts[host].devices) {
    Device& device = devices[id];
    if (device.name != name || !agree(device.serial, serial) || !agree(texts[device.model], model))
      continue;
    if (device.serial.empty()) device.serial = serial;
    if (device.model == none) device.model = texts.add_if_any(model);
    return id;
  }
  devices.push_back({.host = host,
                     .name = std::string(name),
                     .model = texts.add_if_any(model),
                     .serial = std::string(serial),
                     .id = parse_device_name(name)});
  if (std::optional<DeviceId>& id = devices.back().id) id->serial = serial;
  return hosts[host].devices.emplace_back(static_cast<Id>(devices.size() - 1));
}

KeyedTest::KeyedTest(Test given) : test(std::move(given)) {
  // A pair that was never reached has its ranks among its parameters, and no hosts.
  if (test.reach == Reach::link_between_hosts || test.params.has("pairs")) drop_ends(test);
  if (test.params.text_or_empty("find_peak") == "true") drop_found_shape(test);
  if (test.reach == Reach::device && !test.is_foreign()) round_size(test);
  key = lower_case(fmt::format("{}\n{}\n{}\n{}\n{}", test.model, test.backend, test.computed_in,
                               test.setting, test.case_key()));
}

Id Fleet::test_id(const KeyedTest& keyed) {
  const Id id = test_keys_.add(keyed.key);
  if (id == tests.size()) tests.push_back(keyed.test);
  return id;
}

void Fleet::mark(Measurement& measured, const Rule& rule, std::string_view message) {
  const Severity severity = severity_of(policy, rule);
  const Outcome outcome = outcome_of(rule, severity);
  const auto gravity = [](Outcome any) { return std::pair(verdict_of(any), -gravity_of(any)); };
  if (gravity(outcome) > gravity(measured.outcome)) {
    measured.outcome = outcome;
    measured.rule = &rule;
    measured.reason = texts.add_if_any(message);
    measured.is_in_findings = false;
  } else if (outcome == Outcome::passed) {
    measured.warning_rule = &rule;
    measured.warning = texts.add_if_any(message);
  }
}

Place Fleet::place_of(Id device) const {
  const Device& own = devices[device];
  const DeviceId id = own.id.value_or(DeviceId{.kind = DeviceKind::other_gpu});
  SubjectKind kind = own.is_gpu() ? SubjectKind::gpu : SubjectKind::cpu;
  if (!own.id) kind = SubjectKind::node;
  return {.subject = {.kind = kind,
                      .host = hosts[own.host].name,
                      .device = own.name,
                      .model = std::string(texts[own.model]),
                      .serial = id.serial,
                      .uuid = id.uuid,
                      .pci_address = id.pci_address},
          .kind = id.kind};
}

Place Fleet::place_of_host(Id host) const { return {.subject = {.host = hosts[host].name}}; }

std::string Fleet::full_name(Id device) const {
  return hosts[devices[device].host].name + ' ' + devices[device].name;
}

std::string Fleet::reason_for(const Measurement& measured) const {
  if (!measured.trails_peers) return std::string(texts[measured.reason]);
  const Test& test = tests[measured.test];
  const Distribution& peers = test.found;
  Reference reference{.source = fmt::format("the median of {} identical devices", peers.devices),
                      .unit = test.unit,
                      .expected = peers.expected,
                      .floor = peers.floor};
  if (peers.is_split) reference.source = "the faster group of identical devices";
  if (test.spans_hosts()) reference.source = source_for_links;
  return shortfall_text(*measured.rule,
                        {.median = measured.rate, .unhindered = measured.unhindered()}, reference);
}

void Fleet::state_outcome(const Measurement& measured, Finding& finding) const {
  // The run may have had a stricter policy than this report has.
  finding.outcome = measured.outcome;
  finding.severity =
      verdict_of(measured.outcome) == Verdict::fail ? Severity::fault : Severity::unknown;
  finding.status = measured.status;
  if (measured.dated_run == none) return;
  finding.run_id = texts[measured.run];
  finding.time = utc_text(runs[measured.dated_run].started);
}

Finding Fleet::finding_of(const Measurement& measured) const {
  std::vector<Finding> made;
  Place place = place_of(measured.device);
  place.during = tests[measured.test].title();
  Finding& finding = Findings(policy, made).add(*measured.rule, place, reason_for(measured));
  state_outcome(measured, finding);
  return finding;
}

std::optional<std::pair<UtcTime, UtcTime>> Fleet::period() const {
  if (runs.empty()) return std::nullopt;
  const auto [first, last] = std::ranges::minmax_element(runs, {}, &Run::started);
  return std::pair(first->started, last->started);
}

std::vector<Id> Fleet::worst_first() const {
  std::vector<Id> order(hosts.size());
  std::iota(order.begin(), order.end(), Id{0});
  std::ranges::sort(order, [&](Id first, Id second) {
    const std::vector<Finding>& one = hosts[first].findings;
    const std::vector<Finding>& other = hosts[second].findings;
    if (one.empty() != other.empty()) return other.empty();
    if (!one.empty() && is_worse(one.front(), other.front())) return true;
    if (!one.empty() && is_worse(other.front(), one.front())) return false;
    return in_host_order(hosts[first].name, hosts[second].name);
  });
  return order;
}

std::string Fleet::hosts_with(Verdict wanted) const {
  std::vector<std::string> names;
  for (const Host& host : hosts) {
    if (host.verdict == wanted) names.push_back(host.name);
  }
  return host_list_of(std::move(names));
}

std::size_t Fleet::count_with(Verdict wanted) const {
  return static_cast<std::size_t>(std::ranges::count(hosts, wanted, &Host::verdict));
}

std::size_t Fleet::count_unjudged() const {
  return static_cast<std::size_t>(std::ranges::count_if(measurements, [&](const Measurement& one) {
    return one.outcome == Outcome::passed && std::isnan(one.share_of_expected) &&
           tests[one.test].measures_speed();
  }));
}

}  // namespace hotsoak::fleet
