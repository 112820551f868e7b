// The error counters of InfiniBand and RoCE ports. The limits are NVSentinel's.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "judge/counters.hpp"
#include "judge/remedies.hpp"
#include "judge/rules/port_errors.hpp"

namespace hotsoak {
namespace {

constexpr Threshold none_for_nvsentinel{
    .name = "per_minute", .help = "The most events allowed in any minute. NVSentinel allows none"};

constexpr Rule port_flapped{
    .code = "port.flapped",
    .meaning =
        "A network port lost its link and got it back, during the run or between health checks.",
    .certainty = "Likely a cable or a switch port, unless the switch was restarted.",
    .remedy = remedy::check_cable,
    .threshold = none_for_nvsentinel};

constexpr Rule port_integrity{
    .code = "port.integrity",
    .meaning = "A network port counted link integrity errors or buffer overruns during the run.",
    .certainty = "Likely a cable or a switch port.",
    .remedy = remedy::check_cable,
    .threshold = none_for_nvsentinel};

constexpr Rule port_symbol_errors{
    .code = "port.symbol-errors",
    .meaning = "A network port counted more symbol errors during the run than a healthy link does.",
    .certainty = "Likely a dirty or damaged cable.",
    .remedy = remedy::check_cable,
    .threshold =
        Threshold{.name = "per_hour",
                  .usual = 120,
                  .help = "The most errors allowed in any hour. This is NVSentinel's limit"}};

constexpr Rule port_errors{
    .code = "port.errors",
    .severity = Severity::warning,
    .meaning =
        "A network port has counted link errors since the node started. Or it counted minor errors "
        "during the run, faster than NVSentinel's warning thresholds.",
    .certainty = "Unsure. A switch restart or a busy network also increases the counts.",
    .remedy = {Action::watch, "if the counts keep rising, clean or replace its cable"}};

struct LesserCounter {
  const char* name;
  double per_minute;
  /// Whether traffic alone can raise it, so that its total since boot means nothing.
  bool is_of_traffic = false;
};

// NVSentinel fails any rnr_nak_retry_err. But a program that posts no receive causes them.
constexpr std::array lesser_counters{LesserCounter{"link_error_recovery", 5},
                                     LesserCounter{"port_rcv_errors", 600},
                                     LesserCounter{"roce_slow_restart", 600, true},
                                     LesserCounter{"local_ack_timeout_err", 60, true},
                                     LesserCounter{"port_xmit_discards", 6000, true},
                                     LesserCounter{"rnr_nak_retry_err", 0, true}};

void test_totals(const PortFacts& port, const Place& place, Findings& findings) {
  std::vector<std::string> counts;
  Values values;
  for (const auto& [counter, count] : port.errors) {
    const auto* lesser = std::ranges::find(lesser_counters, counter, &LesserCounter::name);
    const auto total = number_named(port.errors, counter);
    if (!total || (lesser != lesser_counters.end() && lesser->is_of_traffic)) continue;
    counts.push_back(fmt::format("{} {}", counter, to_text(count)));
    values[counter] = *total;
  }
  if (!counts.empty())
    findings.add(port_errors, place.before_load("ports"),
                 fmt::format("the port has counted errors: {}", fmt::join(counts, ", ")), values);
}

void test_port_errors(const Node& node, Findings& findings) {
  for (const PortFacts& port : node.ports()) {
    // A spare port counts errors while it looks for a link.
    if (!port.is_up()) continue;
    const Place place = node.place_of(port);
    test_totals(port, place, findings);
    const std::vector<HostPart> states = node.states_of(port.name);
    test_new_port_errors(
        [&](const char* counter) { return rises_of_part(node, port.name, counter, place); },
        states.empty() || states.back().is_up, place, findings);
  }
}

}  // namespace

void test_new_port_errors(const std::function<std::vector<Rise>(const char*)>& rises_of, bool is_up,
                          const Place& place, Findings& findings) {
  const auto test = [&](const char* counter, const Rule& rule, Seconds period) {
    test_rises({.what = counter, .too_many = &rule, .period = period}, rises_of(counter), findings);
  };
  constexpr Seconds minute{60};
  // One that stayed down is port.down.
  if (is_up) test("link_downed", port_flapped, minute);
  test("local_link_integrity_errors", port_integrity, minute);
  test("excessive_buffer_overrun_errors", port_integrity, minute);
  test("symbol_error", port_symbol_errors, 60 * minute);
  for (const LesserCounter& counter : lesser_counters) {
    const double most = most_within(rises_of(counter.name), minute);
    if (most > counter.per_minute)
      findings.add(port_errors, place,
                   fmt::format("new {}: up to {:.0f} in a minute", counter.name, most),
                   {{"count", most}, {"limit", counter.per_minute}});
  }
}

RuleFamily port_errors_rules() {
  return {.rules = {&port_flapped, &port_integrity, &port_symbol_errors, &port_errors},
          .test_node = test_port_errors};
}

}  // namespace hotsoak
