#include "judge/coverage.hpp"
#include "base/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <map>
#include <set>

namespace hotsoak {
namespace {

std::vector<std::string> sensors_not_seen(const Node& node, const NodeDevice& device) {
  Telemetry whole;
  for (const NodeReadings& readings : node.readings()) {
    if (readings.device == &device) whole.append(*readings.seen);
  }
  const bool is_gpu = device.info->is_gpu();
  const bool has_xids = traits_of(device.place.kind).has_xids;
  const bool has_log = node.evidence().system.tables.contains("logged_gpu_errors");
  std::vector<std::string> names;
  for (const auto& [name, is_missing] : {std::pair{"temperature", !whole.gauge("temperature_c")},
                                         {"power", !whole.gauge("power_w")},
                                         {"ecc", !whole.increases.contains("ecc_uncorrected")},
                                         {"throttle", is_gpu && !whole.throttle},
                                         {"xids", has_xids && !whole.xids},
                                         {"kernel_log", !has_log}}) {
    if (is_missing) names.emplace_back(name);
  }
  return names;
}

void count_speed(const Record& record, SpeedCoverage& speed) {
  // A screen that failed has no rate to tell it by.
  if (!record.measures_speed() || !record.facts().replay.empty()) return;
  ++speed.of;
  const auto judges = [&](const Reference& reference) {
    return reference.kind != ReferenceKind::control && reference.kind != ReferenceKind::guide &&
           record.metric_in(reference.unit) != nullptr;
  };
  const auto is_outside = [&](const Reference& reference) {
    return judges(reference) && reference.kind != ReferenceKind::siblings;
  };
  // The pairs of a collective's hosts are compared with each other.
  const bool has_pairs =
      record.groups &&
      std::ranges::count(record.groups->trials, SearchStage::survey, &Trial::stage) > 1;
  if (std::ranges::none_of(record.references, judges) && !has_pairs) return;
  ++speed.cases;
  if (std::ranges::none_of(record.references, is_outside)) ++speed.siblings_only;
}

void count_screen(const CaseFacts& facts, ScreenCoverage& screened) {
  if (facts.results_compared == 0) return;
  screened.units = std::max(screened.units, static_cast<std::size_t>(facts.units_screened));
  screened.results_compared += static_cast<std::uint64_t>(facts.results_compared);
  for (const auto& [listed, known] :
       {std::pair{&facts.operators, &screened.operators}, {&facts.types, &screened.types}}) {
    for (std::string& name : split(*listed, ',')) {
      if (std::ranges::count(*known, name) == 0) known->push_back(std::move(name));
    }
  }
}

std::optional<PortCoverage> ports_tested(const Node& node, const NodeDevice& device) {
  const DeviceInfo& info = *device.info;
  if (info.ports.empty()) return std::nullopt;
  std::map<std::string, const NodeCase*> tests;
  for (const NodeCase& one : node.cases()) {
    const DataPath path = one.planned->data_path.value_or(DataPath{});
    if (one.device == &device && (!path.grouping || path.grouping->tests_ports) &&
        info.find_port(path.port) != nullptr)
      tests[path.port] = &one;
  }
  PortCoverage coverage;
  std::map<std::string, std::vector<std::string>> left_out;
  for (const Port& port : info.ports) {
    if (port.is_down) continue;
    ++coverage.of;
    const auto test = tests.find(port.name);
    if (test == tests.end() || !test->second->is_verified()) {
      const std::string& obstacle = port.obstacle_for(info.is_gpu());
      left_out[obstacle.empty() ? "no case verified it" : obstacle].push_back(port.name);
      continue;
    }
    ++coverage.ports;
    if (test->second->facts.far_port == port.name)
      left_out["it cannot reach any comparable port, so its cable was not tested"].push_back(
          port.name);
  }
  for (const auto& [reason, names] : left_out)
    coverage.left_out.push_back(fmt::format("{}: {}", fmt::join(names, ", "), reason));
  // A GPU says nothing of ports that only the CPU was to test.
  const bool was_meant_to = !tests.empty() || (!info.is_gpu() && node.plan().tests_ports);
  return coverage.of > 0 && was_meant_to ? std::optional(coverage) : std::nullopt;
}

Coverage coverage_of_device(const Node& node, const NodeDevice& device) {
  const DeviceInfo& info = *device.info;
  Coverage coverage{.device = info.name,
                    .ports_tested = ports_tested(node, device),
                    .not_seen = sensors_not_seen(node, device)};
  CheckTally launches;
  std::set<int> cpus;
  for (const NodeCase& one : node.cases()) {
    if (one.device != &device) continue;
    count_speed(one.record, coverage.speed_judged);
    if (!one.is_verified()) continue;
    count_screen(one.facts, coverage.screened);
    launches.launches_run += one.record.check.launches_run;
    launches.launches_checked += one.record.check.launches_checked;
    if (info.memory > Bytes{})
      coverage.memory_tested =
          std::max(coverage.memory_tested, one.facts.bytes_tested / info.memory.real());
    // A disk's case computes nothing.
    if (one.place.subject.kind != SubjectKind::cpu) continue;
    const CpuList& used = one.planned->cpus.empty() ? info.cpus : one.planned->cpus;
    const std::size_t threads =
        one.facts.threads ? static_cast<std::size_t>(*one.facts.threads) : used.size();
    cpus.insert(used.begin(),
                used.begin() + static_cast<std::ptrdiff_t>(std::min(threads, used.size())));
  }
  if (launches.launches_run > 0)
    coverage.launches_checked =
        static_cast<double>(launches.launches_checked) / static_cast<double>(launches.launches_run);
  coverage.units_tested.of = info.cores;
  if (coverage.screened.units > 0) coverage.units_tested.units = coverage.screened.units;
  if (info.is_gpu()) return coverage;
  if (info.identity.flag("unbound_threads")) {
    // Nothing shows which cores the system gave them.
    coverage.units_tested.units.reset();
    return coverage;
  }
  coverage.units_tested = {
      .units = cpus.size(),
      .of = std::max(info.cores, static_cast<std::size_t>(node.host().threads))};
  return coverage;
}

}  // namespace

std::vector<Coverage> coverage_of(const Node& node) {
  std::vector<Coverage> all;
  for (const NodeDevice& device : node.devices()) all.push_back(coverage_of_device(node, device));
  return all;
}

}  // namespace hotsoak
