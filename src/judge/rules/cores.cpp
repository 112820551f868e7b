// A CPU's cores and sockets against each other.
#include "judge/rules/cores.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "judge/findings.hpp"
#include "judge/node.hpp"
#include "judge/rules/speed.hpp"
#include "judge/standard.hpp"

namespace hotsoak {

constexpr Rule cpu_offline{
    .code = "cpu.offline",
    .severity = Severity::warning,
    .meaning = "Some of the host's logical CPUs are offline, and so were not tested.",
    .certainty = "Sure. They failed to start, or an administrator stopped them.",
    .remedy = {Action::watch, "read the kernel log and 'lscpu'"}};

namespace {

constexpr Rule cpu_slow_core{
    .code = "cpu.slow-core",
    .outcome = Outcome::slow,
    .meaning =
        "A core or a whole socket was much slower than other cores with the same design, clocks "
        "and caches.",
    .certainty =
        "Sure that it is slow. hotsoak compares each core's best launch, and does not count time "
        "spent waiting.",
    .remedy =
        {Action::check_cooling,
         "check that socket's heat sink, and the cores' clock limits ('cpupower frequency-info')"},
    .threshold = Threshold{.name = "percent",
                           .usual = 25,
                           .help = "A core is slow if it is this many percent below identical "
                                   "cores. Healthy sockets differ in power and heat",
                           .least = 1,
                           .most = 100}};

constexpr Rule cpu_uneven{
    .code = "cpu.uneven",
    .severity = Severity::warning,
    .outcome = Outcome::slow,
    .meaning =
        "A core or a socket was a little slower than identical cores, or was slower in a virtual "
        "machine.",
    .certainty = "Unsure. A virtual machine cannot see what else runs on its cores.",
    .remedy = {Action::watch, "check whether the same cores are slow in later runs"}};

struct CoreRate {
  int cpu;
  const CoreGroup* group;
  double rate;
};

void report_cores(const Rule& rule, std::span<const CoreRate> slow, const Standard& standard,
                  const NodeCase& one, Findings& findings) {
  CpuList cpus;
  for (const CoreRate& core : slow) cpus.push_back(core.cpu);
  std::ranges::sort(cpus);
  const CoreRate& slowest = slow.front();
  Place place = one.place;
  if (slow.size() == 1) place.subject.core = slowest.cpu;
  const bool is_socket = cpus.size() > 1 && cpus == slowest.group->cpus;
  findings
      .add(rule, place,
           fmt::format("{}CPU {} ran at {:.0f}% of the rate of identical cores",
                       is_socket ? fmt::format("all of socket {}, ", slowest.group->socket) : "",
                       format_cpu_list(cpus), 100 * slowest.rate / standard.expected),
           {{"rate", slowest.rate},
            {"expected", standard.expected},
            {"floor", standard.floor},
            {"count", static_cast<double>(cpus.size())}})
      .rank = slowest.rate / standard.expected;
}

void compare_cores(std::vector<CoreRate> cores, const NodeCase& one, Findings& findings) {
  // Of two, neither is the usual one.
  if (cores.size() < 3) return;
  std::ranges::sort(cores, {}, &CoreRate::rate);
  std::vector<double> rates;
  rates.reserve(cores.size());
  for (const CoreRate& core : cores) rates.push_back(core.rate);
  for (const Rule* rule : {&cpu_slow_core, &cpu_uneven}) {
    const bool would_fail = rule == &cpu_slow_core;
    if (would_fail && one.device->facts.virtual_machine) continue;
    const Standard standard =
        standard_of(rates, {.share_a_node = true,
                            .least_margin = would_fail ? findings.threshold(*rule) / 100
                                                       : slow_margin(findings.policy())});
    // Rivals leave some cores alone at their highest clock, and slow a core that they share.
    const double floor = standard.floor * unhindered_share(one.facts.cpu_lost());
    const auto end = std::ranges::lower_bound(cores, floor, {}, &CoreRate::rate);
    if (end == cores.begin()) continue;
    report_cores(*rule, {cores.begin(), end}, standard, one, findings);
    return;
  }
}

void test_cores(const Node& node, Findings& findings) {
  if (const double offline = node.host().offline_threads; offline > 0)
    findings.add(cpu_offline, node.place(SubjectKind::cpu, "cpu").before_load("cores"),
                 fmt::format("{:g} of its logical CPUs are offline", offline),
                 {{"count", offline}});
  for (const NodeCase& one : node.cases()) {
    constexpr std::size_t fewest_samples = 5;
    if (one.facts.core_rate.empty() || !one.is_verified() || one.record.samples < fewest_samples ||
        one.device->facts.other_processes)
      continue;
    std::map<std::size_t, std::vector<CoreRate>> by_kind;
    for (const CoreGroup& group : one.device->info->core_groups) {
      for (const int cpu : group.cpus) {
        if (const auto rate = number_named(one.facts.core_rate, std::to_string(cpu)))
          by_kind[group.kind].push_back({cpu, &group, *rate});
      }
    }
    for (auto& [kind, cores] : by_kind) compare_cores(std::move(cores), one, findings);
  }
}

}  // namespace

RuleFamily cores_rules() {
  return {.rules = {&cpu_slow_core, &cpu_uneven, &cpu_offline}, .test_node = test_cores};
}

}  // namespace hotsoak
