// The harnesses of suites, baselines, policies and inventories.

#include <algorithm>
#include <cmath>

#include "fuzz/harness.hpp"
#include "judge/rule.hpp"
#include "judge/shortfalls.hpp"
#include "plan/files/baseline_file.hpp"
#include "plan/files/inventory_file.hpp"
#include "plan/files/policy_file.hpp"
#include "plan/files/suite.hpp"
#include "plan/settings.hpp"
#include "plan/sweep.hpp"
#include "workloads/workload.hpp"

namespace hotsoak::test::fuzz {
namespace {

/// Expanding such an entry would look beyond the scratch folder.
bool can_name_a_path(const Entry& entry) {
  return std::ranges::count(entry.workload->options, OptionKind::text, &Option::kind) > 0;
}

bool plan_cases(const Request& request) {
  const DeviceInfo cpu{.name = "cpu",
                       .backend = "cpu",
                       .cores = 2,
                       .memory = gibibytes(8),
                       .free_memory = gibibytes(6),
                       .cpus = {0, 1},
                       .numa_nodes = {{.cpus = {0, 1}, .has_cpus = true}}};
  settings_of(request);
  for (const Entry& entry : request.suite.entries) {
    require(case_template(request, entry).stop.max_time > Seconds{}, "a case has some time");
    if (can_name_a_path(entry)) continue;
    for (const Variant& variant : expand(entry, entry.options, cpu)) {
      const double work = entry.workload->work(variant.params).at(0).count;
      require(std::isfinite(work) && work > 0, "a case does some work");
    }
  }
  return true;
}

}  // namespace

bool take_suite(std::string_view input, const ScratchFolder& folder) {
  folder.write("suite.yaml", input);
  return unless_refused(
             [&] { return plan_cases({.suite = read_suite(folder.path() / "suite.yaml")}); })
      .has_value();
}

bool take_baseline(std::string_view input, const ScratchFolder& folder) {
  folder.write("baseline.yaml", input);
  const auto baseline =
      unless_refused([&] { return read_baseline(folder.path() / "baseline.yaml"); });
  if (!baseline) return false;
  require(!baseline->models.empty(), "a baseline has a model");
  for (const ModelBaseline& model : baseline->models) {
    for (const ExpectedRate& rate : model.rates)
      require(std::isfinite(rate.rate) && rate.rate > 0 && rate.floor_share >= 0 &&
                  rate.floor_share <= 1,
              "a rate is above 0, and its floor is a share of it");
  }
  return true;
}

bool take_policy(std::string_view input, const ScratchFolder& folder) {
  folder.write("policy.yaml", input);
  const auto policy = unless_refused([&] { return read_policy(folder.path() / "policy.yaml"); });
  if (!policy) return false;
  for (const Rule* rule : all_rules()) {
    require(!rule->is_essential || severity_of(*policy, *rule) >= rule->severity,
            "no policy excuses work that was not shown to be right");
    require(!rule->threshold || std::isfinite(threshold_of(*policy, *rule)),
            "a threshold is a number");
  }
  return true;
}

bool take_inventory_file(std::string_view input, const ScratchFolder& folder) {
  folder.write("good.json", input);
  const auto inventory =
      unless_refused([&] { return read_inventory(folder.path() / "good.json"); });
  if (!inventory) return false;
  const Hardware good = hardware_in(*inventory);
  require(shortfalls_of(good, good, false).empty(), "a node has as much as it has");
  return true;
}

}  // namespace hotsoak::test::fuzz
