// InfiniBand and RoCE ports before any load, each against its like.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "judge/node.hpp"

namespace hotsoak {
namespace {

constexpr Remedy check_cable{Action::reseat,
                             "check its cable, its switch port and the subnet manager"};

constexpr Rule port_down{
    .code = "port.down",
    .meaning =
        "A network port is down while most like ports are up, or it has a link and is not "
        "active.",
    .certainty =
        "Likely a cable, a switch port or the subnet manager. --waive PORT excuses a spare.",
    .remedy = check_cable};

constexpr Rule port_slow{.code = "port.slow",
                         .meaning = "A network port runs at a lower rate than most like ports.",
                         .certainty = "Likely a cable or a switch port.",
                         .remedy = check_cable};

constexpr Rule port_differs{
    .code = "port.differs",
    .severity = Severity::warning,
    .meaning =
        "A network port is down or slower, and too few like ports do better to call it a fault.",
    .certainty = "Unsure. A spare port is down by design.",
    .remedy = {Action::watch, ""}};

constexpr Rule port_errors{
    .code = "port.errors",
    .severity = Severity::warning,
    .meaning = "A network port has counted errors since the node started.",
    .certainty = "Unsure. The restart of a switch adds to the counts.",
    .remedy = {Action::watch, "if they go on rising, clean or replace its cable"}};

bool is_up(const PortFacts& port) { return port.state == "ACTIVE"; }

double rate_of(const PortFacts& port) { return is_up(port) ? port.rate_gbps : 0; }

/// Alike in board, link layer and place on the board: second ports are often left without a cable.
std::string kind_of(const PortFacts& port) {
  return fmt::format("{} {} {} {}", port.board, port.link_layer,
                     port.pci_address.substr(port.pci_address.find('.') + 1),
                     port.name.substr(port.name.rfind(':') + 1));
}

void test_rate(const PortFacts& port, std::span<const PortFacts> all, const Place& place,
               Findings& findings) {
  std::vector<double> siblings;
  for (const PortFacts& other : all) {
    if (&other != &port && kind_of(other) == kind_of(port)) siblings.push_back(rate_of(other));
  }
  const auto better = static_cast<std::size_t>(
      std::ranges::count_if(siblings, [&](double rate) { return rate > rate_of(port); }));
  if (is_up(port) && better == 0) return;

  std::string message = is_up(port)
                            ? fmt::format("the port runs at {:g} Gb/s", rate_of(port))
                            : fmt::format("the port is {} ({})", port.state, port.physical_state);
  Values values{{"rate_gbps", rate_of(port)}};
  if (better > 0) {
    values["limit_gbps"] = std::ranges::max(siblings);
    message += fmt::format(", and {} of its {} like ports run at up to {:g} Gb/s", better,
                           siblings.size(), values["limit_gbps"]);
  }
  // A port that has a link and is not active lacks a subnet manager.
  const bool stands_out = (better >= 2 && 2 * better >= siblings.size()) ||
                          (!is_up(port) && port.physical_state == "LinkUp");
  const Rule& fault = is_up(port) ? port_slow : port_down;
  Finding& finding = findings.add(stands_out ? fault : port_differs, place, message, values);
  if (stands_out) finding.advice += "; if it is meant to be so, add --waive " + port.name;
}

void test_error_counts(const PortFacts& port, const Place& place, Findings& findings) {
  std::vector<std::string> counts;
  Values values;
  for (const auto& [counter, count] : port.errors) {
    if (!std::holds_alternative<std::int64_t>(count)) continue;
    counts.push_back(fmt::format("{} {}", counter, to_text(count)));
    values[counter] = port.errors.real(counter);
  }
  if (!counts.empty())
    findings.add(port_errors, place,
                 fmt::format("the port has counted errors: {}", fmt::join(counts, ", ")), values);
}

void test_ports(const Node& node, Findings& findings) {
  if (!findings.policy().checks_before_load) return;
  std::vector<PortFacts> ports;
  for (const Fields& row : node.evidence().system.table("rdma_ports"))
    ports.push_back(facts_in<PortFacts>(row));
  for (const PortFacts& port : ports) {
    Place place = node.place(SubjectKind::port, port.name).before_load("ports");
    place.subject.pci_address = port.pci_address;
    test_rate(port, ports, place, findings);
    test_error_counts(port, place, findings);
  }
}

}  // namespace

RuleFamily ports_rules() {
  return {.rules = {&port_down, &port_slow, &port_differs, &port_errors}, .test_node = test_ports};
}

}  // namespace hotsoak
