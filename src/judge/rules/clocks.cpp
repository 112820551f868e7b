// A device's clock under load against its base clock.
#include <fmt/format.h>

#include "judge/findings.hpp"
#include "judge/node.hpp"
#include "judge/references.hpp"

namespace hotsoak {
namespace {

constexpr Remedy free_the_clock{
    Action::check_power,
    "check its power supply, its cooling and its clock limits ({show_clocks})"};
constexpr Remedy free_the_cpu{
    Action::check_power,
    "check the power supplies, the cooling, the BIOS power profile and the clock governor"};

constexpr Rule clock_stuck{
    .code = "clock.stuck",
    .meaning =
        "Under load, a device ran below half of its base clock. If the base clock is unknown, "
        "hotsoak assumes that it is half of the highest clock.",
    .certainty = "Sure that it is slow. A failed power supply or sensor can keep the clock low.",
    .remedy = free_the_clock,
    .on_host = free_the_cpu,
    .threshold = Threshold{.name = "percent",
                           .usual = 50,
                           .help = "The lowest acceptable clock, in percent of the base clock",
                           .most = 100}};

constexpr Rule clock_low{
    .code = "clock.low",
    .severity = Severity::warning,
    .meaning = "Under load, a device ran well below its base clock.",
    .certainty = "Likely a power cap or the governor. The widest vector units lower the clock too.",
    .remedy = free_the_clock,
    .on_host = free_the_cpu,
    .threshold = Threshold{.name = "percent",
                           .usual = 75,
                           .help = "The lowest acceptable clock, in percent of the base clock",
                           .most = 100}};

/// An idle core shows its lowest clock, and only `burn` surely keeps every core busy.
std::optional<double> cpu_clock_in(const NodeCase& one, const Telemetry& seen) {
  if (one.place.subject.kind != SubjectKind::cpu || one.planned->memory_node) return std::nullopt;
  const auto all = seen.gauge("clock_mhz");
  // The clock is read on one thread of each core.
  const CpuList& used = one.planned->cpus;
  const auto busy = static_cast<double>(std::ranges::count_if(one.device->info->cpus, [&](int cpu) {
    return used.empty() || std::ranges::count(used, cpu) > 0;
  }));
  if (all && one.planned->workload == "burn" && one.record.seconds >= Seconds(2) && busy > 0)
    return all->mean * static_cast<double>(one.device->info->cores) / busy;
  const auto top = seen.gauge("top_clock_mhz");
  return top ? std::optional(top->max) : std::nullopt;
}

/// A GPU lowers its clock by design when it has little to do, or too little power. A slowdown has a
/// rule of its own.
std::optional<double> gpu_clock_in(const NodeCase& one, const Telemetry& seen) {
  const DeviceFacts& facts = one.device->facts;
  const auto clock = seen.gauge("clock_mhz");
  if (!clock || one.planned->data_path || !seen.throttle ||
      seen.gauge("utilisation_percent").value_or(Gauge{}).mean < 80)
    return std::nullopt;
  const bool lacks_power =
      facts.power_limit_w < facts.default_power_limit_w || facts.module_power_limit_w;
  for (const auto& [reason, count] : *seen.throttle) {
    if (is_slowdown(reason) || (reason == "power_cap" && lacks_power)) return std::nullopt;
  }
  return clock->max;
}

void test_clock(const NodeCase& one, const NodeReadings& readings, Findings& findings) {
  const DeviceFacts& facts = one.device->facts;
  const double base = facts.base_clock_mhz.value_or(facts.max_clock_mhz.value_or(0) / 2);
  const auto mhz = one.device->info->is_gpu() ? gpu_clock_in(one, *readings.seen)
                                              : cpu_clock_in(one, *readings.seen);
  if (!mhz || *mhz <= 0) return;
  for (const Rule* rule : {&clock_stuck, &clock_low}) {
    const double limit = base * findings.threshold(*rule) / 100;
    // A small card's power cap can take it below its base clock, but not to half of it.
    const bool has_a_reason = readings.seen->throttle && !readings.seen->throttle->empty();
    if (*mhz >= limit || (rule == &clock_low && has_a_reason && one.device->info->is_gpu()))
      continue;
    findings
        .add(*rule, readings.place,
             fmt::format("it ran at {:.0f} MHz under load, and its {} clock is {:.0f} MHz", *mhz,
                         facts.base_clock_mhz ? "base" : "highest",
                         facts.base_clock_mhz ? base : 2 * base),
             {{"clock_mhz", *mhz}, {"limit_mhz", limit}})
        .rank = *mhz / base;
    return;
  }
}

void test_base_clocks(const Node& node, Findings& findings) {
  for (const NodeReadings& readings : node.readings()) {
    // A clock takes a moment to rise.
    constexpr std::size_t fewest_readings = 4;
    if (!readings.under_load || !readings.place.case_id ||
        readings.seen->readings < fewest_readings)
      continue;
    const NodeCase& one = node.case_with(*readings.place.case_id);
    if (!one.planned->duty_cycle) test_clock(one, readings, findings);
  }
}

}  // namespace

RuleFamily clocks_rules() {
  return {.rules = {&clock_stuck, &clock_low}, .test_node = test_base_clocks};
}

}  // namespace hotsoak
