// Ports that reach no other port of their host.

#include "judge/findings.hpp"
#include "judge/node.hpp"

namespace hotsoak {
namespace {

constexpr Rule port_isolated{
    .code = "port.isolated",
    .severity = Severity::warning,
    .meaning =
        "A port could not reach any comparable port on its host, although most of the other ports "
        "could. Its cable was not tested.",
    .certainty = "Unsure. It may be connected to another fabric on purpose.",
    .remedy = {Action::watch,
               "if it should be on the same fabric, check its cable and its switch port"}};

void test_isolated_ports(const Node& node, Findings& findings) {
  std::vector<const NodeCase*> isolated;
  std::size_t joined = 0;
  for (const NodeCase& one : node.cases()) {
    const Port* port = one.port();
    if (port == nullptr || port->partners.empty() || one.facts.far_port.empty()) continue;
    if (one.facts.far_port == port->name) isolated.push_back(&one);
    if (one.facts.far_port != port->name) ++joined;
  }
  for (const NodeCase* one : isolated) {
    if (joined > isolated.size())
      findings.add(port_isolated, one->place,
                   "it cannot reach any comparable port of this host, but the other ports can");
  }
}

}  // namespace

RuleFamily port_reach_rules() {
  return {.rules = {&port_isolated}, .test_node = test_isolated_ports};
}

}  // namespace hotsoak
