// The state and rate of InfiniBand and RoCE ports, against like ports and against their start.
#include "judge/rules/ports.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "judge/findings.hpp"
#include "judge/node.hpp"
#include "judge/remedies.hpp"

namespace hotsoak {

constexpr Rule port_differs{.code = "port.differs",
                            .severity = Severity::warning,
                            .meaning =
                                "A network port is down or slow, but too few comparable ports do "
                                "better to call it a fault. You also get this warning if all ports "
                                "are down, or if this container was not given the port.",
                            .certainty = "Unsure. A spare port can be down on purpose.",
                            .remedy = {Action::watch, ""}};

constexpr Rule port_down{
    .code = "port.down",
    .meaning =
        "A network port is down while most comparable ports are up, has a link but no subnet "
        "manager, or has lost its link.",
    .certainty =
        "Likely a cable, a switch port or the subnet manager. Use --waive PORT for a spare port.",
    .remedy = remedy::check_cable};

constexpr Rule port_slow{.code = "port.slow",
                         .meaning =
                             "A network port runs at a lower rate than most comparable ports, or "
                             "than it did before the load.",
                         .certainty = "Likely a cable or a switch port.",
                         .remedy = remedy::check_cable};

namespace {

constexpr Rule port_starting{
    .code = "port.starting",
    .severity = Severity::unknown,
    .meaning = "A health check found a port down soon after the node started.",
    .certainty = "Unsure. A link takes a while to train, and to be found by the subnet manager.",
    .remedy = {Action::retest, "check again in a few minutes"},
    .threshold = Threshold{.name = "seconds",
                           .usual = 300,
                           .help = "How long after the node starts a port may still be down"}};

double rate_of(const PortFacts& port) { return port.is_up() ? port.rate_gbps : 0; }

/// Alike in board, link layer and place on the board: second ports are often left without a cable.
std::string kind_of(const PortFacts& port) {
  return fmt::format("{} {} {} {}", port.board, port.link_layer,
                     port.pci_address.substr(port.pci_address.find('.') + 1),
                     port.name.substr(port.name.rfind(':') + 1));
}

bool lacks_subnet_manager(const PortFacts& port) {
  return port.state == "INIT" || port.state == "ARMED";
}

void test_rate(const Node& node, const PortFacts& port, Findings& findings) {
  std::vector<double> siblings;
  for (const PortFacts& other : node.ports()) {
    if (&other != &port && kind_of(other) == kind_of(port)) siblings.push_back(rate_of(other));
  }
  const auto better = static_cast<std::size_t>(
      std::ranges::count_if(siblings, [&](double rate) { return rate > rate_of(port); }));
  // A spare port never had a link. A lone one may lead to a workstation that is switched off.
  const bool has_lost_link = !port.is_up() && port.errors.has("link_downed") && !siblings.empty();
  if (better == 0 && !has_lost_link && !lacks_subnet_manager(port)) return;
  std::string message = port.is_up()
                            ? fmt::format("the port runs at {:g} Gb/s", rate_of(port))
                            : fmt::format("the port is {} ({})", port.state, port.physical_state);
  if (has_lost_link) message += ", after it had a link";
  Values values{{"rate_gbps", rate_of(port)}};
  if (better > 0) {
    values["limit_gbps"] = std::ranges::max(siblings);
    message += fmt::format(", and {} of its {} comparable ports run at up to {:g} Gb/s", better,
                           siblings.size(), values["limit_gbps"]);
  }
  const bool stands_out = !port.not_granted && ((better >= 2 && 2 * better >= siblings.size()) ||
                                                has_lost_link || lacks_subnet_manager(port));
  const Rule& fault = port.is_up() ? port_slow : rule_for_port_down(node, findings.policy());
  Finding& finding = findings.add(stands_out ? fault : port_differs,
                                  node.place_of(port).before_load("ports"), message, values);
  if (stands_out) finding.advice += "; if this is intended, add --waive " + port.name;
}

void test_changes(const Node& node, const PortFacts& port, Findings& findings) {
  const Place place = node.place_of(port);
  std::optional<double> lowest;
  for (const HostPart& state : node.states_of(port.name)) {
    if (state.is_up && state.capacity >= port.rate_gbps) continue;
    lowest = std::min(lowest.value_or(state.capacity), state.capacity);
  }
  if (!lowest) return;
  const Values values{{"rate_gbps", *lowest}, {"limit_gbps", port.rate_gbps}};
  const Rule& fault = *lowest > 0 ? port_slow : port_down;
  findings.add(port.not_granted ? port_differs : fault, place,
               *lowest > 0 ? fmt::format("the port fell from {:g} to {:g} Gb/s during the run",
                                         port.rate_gbps, *lowest)
                           : "the port went down during the run",
               values);
}

/// A lone host cannot know whether they have cables. `report` and --expect can.
bool warn_if_all_down(const Node& node, std::string_view link_layer, Findings& findings) {
  std::vector<std::string> names;
  for (const PortFacts& port : node.ports()) {
    if (!link_layer.empty() && port.link_layer != link_layer) continue;
    if (port.is_up() || lacks_subnet_manager(port)) return false;
    names.push_back(port.name);
  }
  if (names.empty()) return false;
  findings.add(port_differs, node.place(SubjectKind::port, "ports").before_load("ports"),
               fmt::format("all its {} ports are down: {}",
                           link_layer.empty() ? "RDMA" : link_layer, fmt::join(names, ", ")),
               {{"count", static_cast<double>(names.size())}});
  return true;
}

void test_ports(const Node& node, Findings& findings) {
  for (const PortFacts& port : node.ports()) {
    test_rate(node, port, findings);
    // A cloud takes a guest's adapter away for a moment when it services the host.
    const bool was_detached = node.host().virtual_machine && node.has_vanished(port.pci_address);
    if (port.is_up() && !was_detached) test_changes(node, port, findings);
  }
  if (!warn_if_all_down(node, "", findings)) warn_if_all_down(node, "InfiniBand", findings);
}

}  // namespace

const Rule& rule_for_port_down(const Node& node, const Policy& policy) {
  // Schedulers start a health check as soon as the node is up.
  const std::optional<double> uptime = number_named(node.evidence().system.facts, "uptime_seconds");
  const bool is_early = uptime && *uptime < threshold_of(policy, port_starting);
  return node.plan().look_back && is_early ? port_starting : port_down;
}

RuleFamily ports_rules() {
  return {.rules = {&port_down, &port_slow, &port_differs, &port_starting},
          .test_node = test_ports};
}

}  // namespace hotsoak
