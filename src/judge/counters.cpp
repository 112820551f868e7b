#include "judge/counters.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace hotsoak {
namespace {

void test_count(const Rule& rule, double count, std::string_view what, const Place& place,
                Findings& findings) {
  const double limit = findings.threshold(rule);
  if (count <= limit) return;
  findings
      .add(rule, place, fmt::format("new {}: {:.0f}", what, count),
           {{"count", count}, {"limit", limit}})
      .rank = 1 / (1 + count);
}

}  // namespace

void test_counter(const Rule& rule, const std::string& counter, std::string_view what,
                  const NodeReadings& readings, Findings& findings) {
  test_count(rule, readings.seen->increase(counter), what, readings.place, findings);
}

double most_within(std::span<const Rise> rises, Seconds period) {
  double most = 0;
  for (std::size_t last = 0; last < rises.size(); ++last) {
    const Seconds start = rises[last].until - period;
    double count = 0;
    for (std::size_t i = last + 1; i-- > 0 && rises[i].until > start;) {
      const Seconds inside = rises[i].until - start;
      count += rises[i].count * (rises[i].length > inside ? inside / rises[i].length : 1);
    }
    most = std::max(most, count);
  }
  return most;
}

void test_rises(const RateLimit& limit, std::span<const Rise> rises, Findings& findings) {
  const double allowed = findings.threshold(*limit.too_many);
  const double most = most_within(rises, limit.period);
  const bool is_over = most > allowed;
  if (is_over) {
    const Rise& worst = *std::ranges::max_element(rises, {}, &Rise::count);
    double total = 0;
    for (const Rise& rise : rises) total += rise.count;
    const std::string rate = fmt::format(", up to {:.0f} in {}; the limit is {:g}", most,
                                         format_duration(limit.period), allowed);
    Finding& finding =
        findings.add(*limit.too_many, worst.place,
                     fmt::format("new {}: {:.0f}{}", limit.what, total, allowed > 0 ? rate : ""),
                     {{"count", allowed > 0 ? most : total},
                      {"limit", allowed},
                      {"period_seconds", limit.period.count()}});
    finding.rank = 1 / (1 + total);
    if (!worst.place.check.empty())
      finding.advice +=
          "; this finding stays for an hour, or until 'hotsoak health --forget' with the same "
          "--state";
  }
  // A policy that plays down the higher limit must not thereby hide the lower one.
  const Policy& policy = findings.policy();
  if (limit.some == nullptr ||
      (is_over && severity_of(policy, *limit.too_many) >= severity_of(policy, *limit.some)))
    return;
  double before_run = 0;
  for (const Rise& rise : rises) {
    if (rise.place.check.empty()) {
      test_count(*limit.some, rise.count, limit.what, rise.place, findings);
    } else {
      before_run += rise.count;
    }
  }
  if (before_run > 0)
    test_count(*limit.some, before_run, limit.what, rises.front().place, findings);
}

std::vector<std::vector<Rise>> rises_of_devices(const Node& node, const std::string& counter) {
  std::map<const NodeDevice*, std::vector<Rise>> by_device;
  for (const NodeReadings& readings : node.readings()) {
    if (const double count = readings.seen->increase(counter); count > 0)
      by_device[readings.device].push_back(
          {readings.place, readings.until, readings.length, count});
  }
  for (const NodeDevice& device : node.devices()) {
    for (Rise& rise : past_rises(node, device.place.subject.uuid, counter, device.place))
      by_device[&device].push_back(std::move(rise));
  }
  std::vector<std::vector<Rise>> all;
  for (auto& [device, rises] : by_device) {
    std::ranges::stable_sort(rises, {}, &Rise::until);
    all.push_back(std::move(rises));
  }
  return all;
}

std::vector<Rise> past_rises(const Node& node, const std::string& name, const std::string& counter,
                             const Place& place) {
  std::vector<Rise> rises;
  const std::optional<LookBack>& past = node.plan().look_back;
  if (!past) return rises;
  for (const PastErrors& errors : past->errors) {
    if (const auto rise = errors.counts.find(counter);
        errors.part == name && rise != errors.counts.end())
      rises.push_back({place.before_load("counters"), -errors.ago, errors.length, rise->second});
  }
  return rises;
}

std::vector<Rise> rises_of_part(const Node& node, const std::string& name,
                                const std::string& counter, const Place& place) {
  std::vector<Rise> rises = past_rises(node, name, counter, place);
  for (const HostWindow& window : node.evidence().host_windows) {
    for (const HostPart& part : window.parts) {
      if (const auto rise = part.errors.find(counter);
          part.name == name && rise != part.errors.end())
        rises.push_back({place, window.until, window.length, rise->second});
    }
  }
  return rises;
}

}  // namespace hotsoak
