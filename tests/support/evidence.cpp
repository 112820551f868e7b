#include "support/evidence.hpp"

#include <fmt/format.h>

#include "judge/judge.hpp"

namespace hotsoak::test {
namespace {

DeviceInfo made_up_gpu(std::size_t index) {
  return {.name = fmt::format("cuda:{}", index),
          .backend = "cuda",
          .model = "Made Up",
          .cores = 100,
          .memory = gibibytes(80),
          .identity = {{"serial", fmt::format("S{}", index)},
                       {"pci_address", fmt::format("0000:1{}:00.0", index)},
                       {"pcie_width", std::int64_t{16}},
                       {"pcie_max_width", std::int64_t{16}},
                       {"nvlinks_active", std::int64_t{4}}}};
}

Telemetry healthy_readings() {
  Telemetry seen{.readings = 100, .increases = {{"ecc_uncorrected", 0}, {"energy_j", 3000}}};
  for (const auto& [name, value] : {std::pair{"temperature_c", 60.0},
                                    {"power_w", 300},
                                    {"pcie_width", 16},
                                    {"nvlinks_active", 4}})
    seen.gauges[name] = {.min = value, .mean = value, .max = value};
  seen.throttle = {{"power_cap", 100}};
  seen.xids.emplace();
  return seen;
}

}  // namespace

Evidence healthy_node(std::size_t gpus) {
  Evidence node{
      .plan = {.run_id = "1", .host = "node01", .policy = {.checks_before_load = true}},
      .system = {.facts = {{"threads", std::int64_t{8}}, {"online_threads", std::int64_t{8}}},
                 .tables = {{"logged_gpu_errors", {}}}},
      .finished = true};
  Plan& plan = node.plan;
  for (std::size_t index = 0; index < gpus; ++index) plan.devices.push_back(made_up_gpu(index));
  if (gpus == 0)
    plan.devices.push_back({.name = "cpu",
                            .backend = "cpu",
                            .model = "Made Up",
                            .cores = 4,
                            .memory = gibibytes(64),
                            .cpus = {0, 2, 4, 6}});
  for (const DeviceInfo& device : plan.devices) {
    const Case& planned = plan.cases.emplace_back(
        Case{.id = plan.cases.size(), .workload = "fill", .device = device.name, .label = "1GiB"});
    Record& record = node.records.emplace_back(blank_record(planned, device, Outcome::passed, ""));
    record.samples = 10;
    record.seconds = Seconds(1);
    record.check = {
        .method = "digest", .samples_checked = 10, .launches_run = 40, .launches_checked = 10};
    record.details.set("timed_seconds", 1.0);
    record.telemetry = healthy_readings();
    record.ended_at = Seconds(1);
    set_rate(record, 100);
  }
  return node;
}

void set_rate(Record& record, double rate) {
  record.metrics["rate"] = {.unit = "GB/s",
                            .summary = {.median = rate,
                                        .mean = rate,
                                        .min = 0.98 * rate,
                                        .max = 1.02 * rate,
                                        .interval = Interval{0.99 * rate, 1.01 * rate}}};
}

std::vector<std::string> found_in(const Evidence& evidence) {
  std::vector<std::string> found;
  for (const Finding& finding : judge(evidence, evidence.plan.policy).findings) {
    const std::string part = name_of(finding.subject);
    found.push_back(part.empty() ? finding.code : part + ' ' + finding.code);
  }
  return found;
}

}  // namespace hotsoak::test
