// Rates against their references.

#include "judge/rules/speed.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "judge/references.hpp"
#include "judge/remedies.hpp"

namespace hotsoak {

constexpr Rule speed_slow{
    .code = "speed.slow",
    .outcome = Outcome::slow,
    .meaning =
        "A rate was below its floor, the lowest acceptable rate. The floor comes from the "
        "baseline, the built-in table, the GPU's design, the device's siblings or, in a report, "
        "identical devices on other hosts.",
    .certainty =
        "Sure that it is slow: its whole confidence interval was below the floor, and a run "
        "measures it twice. The cause is often a setting or the cooling.",
    .remedy = {Action::reset_gpu,
               "look for fixed clocks and throttling ({show_clocks}) and check its cooling; then "
               "reset it and check again"},
    .on_host = Remedy{Action::retest,
                      "look for other jobs on the node, then at its clock governor, BIOS power "
                      "profile, cooling and memory modules"},
    .on_disk = remedy::disk,
    .on_link = remedy::link,
    .threshold = Threshold{.name = "percent",
                           .usual = 15,
                           .help = "A rate is slow if it is this many percent below its reference. "
                                   "For a run, --slow-percent sets it too",
                           .least = 1,
                           .most = 100}};

constexpr Rule speed_unsteady{
    .code = "speed.unsteady",
    .severity = Severity::warning,
    .outcome = Outcome::slow,
    .meaning =
        "A rate was a little below its floor, and its samples or repeats vary too much to "
        "call it slow.",
    .certainty = "Unsure.",
    .remedy = {Action::retest, "run it again on an idle node, with a longer --duration"}};

constexpr Rule speed_unconfirmed{
    .code = "speed.unconfirmed",
    .severity = Severity::unknown,
    .meaning = "A rate was below its floor, and the run ended before it was measured again.",
    .certainty = "Unsure. One low measurement can be chance.",
    .remedy = {Action::retest, "run it again"},
    .is_essential = true};

constexpr Rule speed_trails{
    .code = "speed.trails",
    .severity = Severity::warning,
    .outcome = Outcome::slow,
    .meaning =
        "A rate was over 5% below identical devices whose rates are close together, or below a "
        "reference that some healthy devices miss. These references are third-party floors for "
        "copies to the host and the rates of Mac GPUs. In a virtual machine, they also include its "
        "other NUMA nodes and its peers' CPUs and disks.",
    .certainty = "Unsure. It is enough to slow down a job that spans many devices.",
    .remedy = {Action::watch,
               "compare its clocks, temperature and link with those of a good device"}};

constexpr Rule baseline_stale{
    .code = "baseline.stale",
    .severity = Severity::warning,
    .meaning =
        "A rate is over three times its baseline, so the baseline is too low to catch a slow "
        "device.",
    .certainty = "It says nothing about the hardware.",
    .remedy = {Action::fix_software, "make a new baseline with 'hotsoak baseline'"}};

namespace {

constexpr Rule speed_unsure{
    .code = "speed.unsure",
    .severity = Severity::unknown,
    .meaning =
        "A rate was over 25% below its floor, and its samples vary too much to call it slow.",
    .certainty = "Unsure. Something disturbed the measurement, or the device stalls at times.",
    .remedy = speed_unsteady.remedy};

constexpr Rule speed_crowded{
    .code = "speed.crowded",
    .severity = Severity::unknown,
    .meaning =
        "A CPU was below its floor, but the whole shortfall can be explained: other processes used "
        "its cores, or the run had only some of the cores.",
    .certainty = "It says nothing about the hardware.",
    .remedy = {Action::retest, "run it again on all the cores of an idle node"}};

constexpr Rule speed_recovered{
    .code = "speed.recovered",
    .severity = Severity::warning,
    .outcome = Outcome::slow,
    .meaning = "A case looked slow at first, but not when it was measured again.",
    .certainty = "Unsure. One low measurement can be chance.",
    .remedy = remedy::watch};

constexpr Rule speed_sag{
    .code = "speed.sag",
    .severity = Severity::warning,
    .outcome = Outcome::slow,
    .meaning = "The rate at the end of a long case was well below the rate at its start.",
    .certainty = "Likely the cooling. Healthy GPUs lose a few percent between cold and warm.",
    .remedy = remedy::cooling,
    .threshold = Threshold{.name = "percent",
                           .usual = 8,
                           .help = "The percentage of its speed that a case may lose",
                           .most = 100}};

constexpr Rule speed_fixed_clocks{.code = "speed.fixed-clocks",
                                  .severity = Severity::warning,
                                  .meaning =
                                      "Application clocks limited the GPU's speed, so hotsoak does "
                                      "not compare it with the built-in table.",
                                  .certainty = "Sure. It is a setting, not a fault.",
                                  .remedy = {Action::fix_software, "free them with {free_clocks}"}};

/// The median of a value between two times, which are shares of the case's length.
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

/// Two quarters of a long case stand for two measurements. Running it again would double the run,
/// and on a device that has cooled.
bool was_low_in_two_quarters(const Record& record, const Reference& reference) {
  if (record.seconds < long_case) return false;
  // The timeline is of the rate, and the reference may be for a metric that is a multiple of it.
  const double floor = reference.floor * record.rate()->summary.median /
                       record.metric_in(reference.unit)->summary.median;
  int low_quarters = 0;
  for (const double start : {0.0, 0.25, 0.5, 0.75})
    low_quarters +=
        median_between(record, "rate", start, start + 0.25).value_or(floor) < floor ? 1 : 0;
  return low_quarters >= 2;
}

/// A run that reached its end has measured again all that it doubted. If a case has one measurement
/// even so, this judge is stricter than that run's, and one must do.
bool is_confirmed(const Node& node, const NodeCase& one, const Reference& reference) {
  const Evidence& run = node.evidence();
  return one.measurements > 1 || (run.finished && run.interrupted_by.empty()) ||
         was_low_in_two_quarters(one.record, reference);
}

bool was_low_before(const Node& node, const NodeCase& one, const Reference& reference) {
  return std::ranges::any_of(node.evidence().records, [&](const Record& record) {
    const Metric* metric =
        record.case_id == one.planned->id ? record.metric_in(reference.unit) : nullptr;
    return metric != nullptr && metric->summary.median < reference.floor;
  });
}

Speed speed_of(const NodeCase& one, const Reference& reference) {
  const Summary& found = one.record.metric_in(reference.unit)->summary;
  Speed speed{.median = found.median, .at_most = found.interval ? found.interval->high : found.max};
  // A control ran on the same cores, among the same processes.
  if (reference.kind == ReferenceKind::control) return speed;
  speed.unhindered = unhindered_share(one.facts.cpu_lost());
  // Its own NUMA nodes were granted as many cores.
  const bool is_from_elsewhere =
      reference.kind == ReferenceKind::baseline || reference.kind == ReferenceKind::table;
  if (const auto all = one.device->facts.host_cores; all && is_from_elsewhere)
    speed.granted = static_cast<double>(one.device->info->cores) / *all;
  return speed;
}

void advise_on_power_limit(const NodeCase& one, Finding& finding) {
  const DeviceFacts& facts = one.device->facts;
  if (one.place.is_on_link || !facts.power_limit_w || !facts.default_power_limit_w ||
      *facts.power_limit_w >= *facts.default_power_limit_w)
    return;
  finding.action = Action::fix_software;
  finding.advice = fmt::format("raise its power limit from {:g} W to the default of {:g} W ({})",
                               *facts.power_limit_w, *facts.default_power_limit_w,
                               traits_of(one.place.kind).set_power_limit);
}

void test_guides(const NodeCase& one, Findings& findings) {
  for (const Reference& guide : one.record.references) {
    if (guide.kind != ReferenceKind::guide || one.record.metric_in(guide.unit) == nullptr) continue;
    const Speed speed = speed_of(one, guide);
    if (shortfall_of(speed, guide.floor) != &speed_slow) continue;
    findings
        .add(speed_trails, one.place, shortfall_text(speed_trails, speed, guide),
             {{"rate", speed.median}, {"expected", guide.expected}, {"floor", guide.floor}})
        .rank = speed.median / guide.expected;
    return;
  }
}

void test_floor(const Node& node, const NodeCase& one, Findings& findings) {
  const Reference* reference = one.record.strictest_reference();
  if (reference == nullptr ||
      one.record.metric_in(reference->unit)->summary.median >= reference->floor)
    test_guides(one, findings);
  if (reference == nullptr) return;
  const Speed speed = speed_of(one, *reference);
  const Rule* rule = shortfall_of(speed, reference->floor);
  if (rule == nullptr) {
    if (one.measurements > 1 && was_low_before(node, one, *reference))
      findings.add(speed_recovered, one.place,
                   "it looked slow at first, and not when measured again");
    return;
  }
  if (!is_confirmed(node, one, *reference)) rule = &speed_unconfirmed;
  Finding& finding = findings.add(
      *rule, one.place, shortfall_text(*rule, speed, *reference),
      {{"rate", speed.median}, {"expected", reference->expected}, {"floor", reference->floor}});
  finding.rank = speed.median / reference->expected;
  if (rule == &speed_slow) advise_on_power_limit(one, finding);
}

void test_baseline_age(const NodeCase& one, Findings& findings) {
  for (const Reference& reference : one.record.references) {
    const Metric* metric = one.record.metric_in(reference.unit);
    if (reference.kind != ReferenceKind::baseline || metric == nullptr) continue;
    if (const double times = metric->summary.median / reference.expected; times > 3)
      findings.add(
          baseline_stale, one.place,
          fmt::format("it is {:.3g} times its baseline, which is too low to catch a slow device",
                      times),
          {{"rate", metric->summary.median}, {"expected", reference.expected}});
  }
}

void test_sag(const NodeCase& one, Findings& findings) {
  constexpr std::size_t fewest_points = 16;
  const Record& record = one.record;
  const auto early = median_between(record, "rate", 0, 0.125);
  const auto late = median_between(record, "rate", 0.75, 1);
  if (record.timeline.size() < fewest_points || !early || !late) return;
  const double percent = 100 * (1 - *late / *early);
  if (!(percent > findings.threshold(speed_sag))) return;
  std::string message =
      fmt::format("its speed dropped by {:.0f}%, from {} to {} {}", percent, format_figure(*early),
                  format_figure(*late), record.rate()->unit);
  const auto cold = median_between(record, "temperature_c", 0, 0.125);
  const auto hot = median_between(record, "temperature_c", 0.75, 1);
  if (cold && hot) message += fmt::format(", as it went from {:.0f} to {:.0f} C", *cold, *hot);
  findings.add(speed_sag, one.place, message,
               {{"percent", percent}, {"limit_percent", findings.threshold(speed_sag)}});
}

void test_speed(const Node& node, Findings& findings) {
  for (const NodeCase& one : node.cases()) {
    if (!one.is_verified()) continue;
    if (!one.record.has_trials()) test_floor(node, one, findings);
    test_baseline_age(one, findings);
    test_sag(one, findings);
    if (has_fixed_clocks(one.record))
      findings.add(
          speed_fixed_clocks, one.place,
          "application clocks limited its speed, so it is not compared with the built-in table");
  }
}

}  // namespace

const Rule* shortfall_of(const Speed& speed, double floor) {
  if (!(speed.median < floor)) return nullptr;
  if (speed.at_most >= floor) return speed.median < 0.75 * floor ? &speed_unsure : &speed_unsteady;
  return speed.at_most >= floor * speed.unhindered * speed.granted ? &speed_crowded : &speed_slow;
}

std::string shortfall_text(const Rule& shortfall, const Speed& speed, const Reference& reference) {
  std::string doubt;
  if (&shortfall == &speed_unconfirmed) doubt = "it has not been measured again";
  if (&shortfall == &speed_unsteady || &shortfall == &speed_unsure)
    doubt = "it is too unsteady to call slow";
  if (&shortfall == &speed_crowded)
    doubt =
        speed.unhindered < 1
            ? "other processes were using its cores, so run it again when they are idle"
            : fmt::format("it had only {:.0f}% of the host's cores, so run it again on all of them",
                          100 * speed.granted);
  return fmt::format(
      "{} {} is {:.0f}% of the {} of {}; the floor is {}{}{}", format_figure(speed.median),
      reference.unit, 100 * speed.median / reference.expected, format_figure(reference.expected),
      reference.source, format_figure(reference.floor), doubt.empty() ? "" : "; but ", doubt);
}

double slow_margin(const Policy& policy) { return threshold_of(policy, speed_slow) / 100; }

double unhindered_share(double waited) {
  // Threads meet after every launch, so at worst each one's waiting holds up all.
  return waited >= 0.05 ? std::max(1 - waited, 0.1) : 1;
}

RuleFamily speed_rules() {
  return {
      .rules = {&speed_slow, &speed_unsteady, &speed_unsure, &speed_unconfirmed, &speed_crowded,
                &speed_recovered, &speed_trails, &speed_sag, &speed_fixed_clocks, &baseline_stale},
      .test_node = test_speed};
}

}  // namespace hotsoak
