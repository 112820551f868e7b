#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "judge/preflight.hpp"

namespace hotsoak {
namespace {

bool is_up(const Fields& port) { return port.text_or_empty("state") == "ACTIVE"; }

double rate_of(const Fields& port) {
  return is_up(port) && port.has("rate_gbps") ? port.real("rate_gbps") : 0;
}

/// Alike in board, link layer and place on the board: second ports are often left without a cable.
std::string kind_of(const Fields& port) {
  const std::string address = port.text_or_empty("pci_address");
  const std::string& name = port.text("name");
  return fmt::format("{} {} {} {}", port.text_or_empty("board"), port.text_or_empty("link_layer"),
                     address.substr(address.find('.') + 1), name.substr(name.rfind(':')));
}

void add_errors(const Fields& port, std::vector<Finding>& findings) {
  constexpr std::string_view prefix = "errors.";
  std::vector<std::string> errors;
  for (const auto& [key, count] : port) {
    if (key.starts_with(prefix))
      errors.push_back(fmt::format("{} {}", key.substr(prefix.size()), to_text(count)));
  }
  if (errors.empty()) return;
  // They count from boot, and a switch's restart adds to them.
  findings.push_back(
      {.check = "ports",
       .subject = port.text("name"),
       .text = fmt::format("the port has counted errors: {}", fmt::join(errors, ", ")),
       .advice = "if they go on rising, clean or replace its cable"});
}

}  // namespace

std::vector<Finding> port_findings(std::span<const Fields> ports) {
  std::vector<Finding> findings;
  for (const Fields& port : ports) {
    std::vector<double> siblings;
    for (const Fields& other : ports) {
      if (&other != &port && kind_of(other) == kind_of(port)) siblings.push_back(rate_of(other));
    }
    const auto better = static_cast<std::size_t>(
        std::ranges::count_if(siblings, [&](double rate) { return rate > rate_of(port); }));
    // A spare port is down by design. One that has a link and is not active lacks a subnet manager.
    const bool stands_out = (better >= 2 && 2 * better >= siblings.size()) ||
                            (!is_up(port) && port.text_or_empty("physical_state") == "LinkUp");
    const std::string against =
        better == 0 ? ""
                    : fmt::format(", and {} of its {} like ports run at up to {:g} Gb/s", better,
                                  siblings.size(), std::ranges::max(siblings));
    if (!is_up(port) || better > 0) {
      findings.push_back(
          {.check = "ports",
           .subject = port.text("name"),
           .is_fault = stands_out,
           .text = is_up(port) ? fmt::format("the port runs at {:g} Gb/s{}", rate_of(port), against)
                               : fmt::format("the port is {} ({}){}", port.text_or_empty("state"),
                                             port.text_or_empty("physical_state"), against),
           .advice = stands_out ? "check its cable, its switch port and the subnet manager; if it "
                                  "is meant to be so, add --waive " +
                                      port.text("name")
                                : ""});
    }
    add_errors(port, findings);
  }
  return findings;
}

}  // namespace hotsoak
