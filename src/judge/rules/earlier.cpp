// What only a health check's memory can show: parts that the node has lost, and a lasting silence.

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "judge/logged.hpp"
#include "judge/node.hpp"
#include "judge/remedies.hpp"
#include "judge/rules/cases.hpp"
#include "judge/rules/driver.hpp"
#include "judge/rules/gpu_links.hpp"
#include "judge/rules/pcie.hpp"
#include "judge/rules/ports.hpp"
#include "judge/rules/unusable.hpp"
#include "judge/xids.hpp"

namespace hotsoak {
namespace {

constexpr Rule driver_silent{
    .code = "driver.silent",
    .severity = Severity::unknown,
    .meaning = "The GPU driver did not answer a health check in time.",
    .certainty = "Unsure. A driver that is starting its GPUs looks the same as one that hangs.",
    .remedy = {Action::retest, "check again in a minute; {keep_driver_ready}"},
    .is_essential = true};

constexpr Rule driver_hung{
    .code = "driver.hung",
    .meaning =
        "The GPU driver does not answer health checks. Either the kernel log has a GPU error, or "
        "--state shows that the driver has been silent for too long.",
    .certainty = "Sure that no job can use the GPUs. The cause is a GPU or the driver.",
    .remedy = remedy::reboot,
    .threshold =
        Threshold{.name = "seconds",
                  .usual = 180,
                  .help = "How long the driver may be silent if the kernel log has no GPU error"},
    .is_essential = true};

/// The latest uncured error in the kernel log that can hang a driver.
std::optional<Logged> cause_of_silence(const Node& node, const Policy& policy) {
  std::optional<Logged> cause;
  for (const Logged& logged : logged_gpu_errors(node)) {
    if (action_for_logged(logged.message) &&
        logged.is_current(threshold_of(policy, xid_hardware)) &&
        (!cause || logged.message.age_seconds < cause->message.age_seconds))
      cause = logged;
  }
  return cause;
}

void test_silence(const Node& node, const Notice& notice, Seconds length, Findings& findings) {
  const NodeDevice* gpu = node.find_device(notice.device);
  Place place = gpu == nullptr ? node.place() : gpu->place;
  if (gpu == nullptr) place.kind = node.gpu_kind();
  const double limit = findings.threshold(driver_hung);
  const Values values{{"seconds", length.count()}, {"limit_seconds", limit}};
  if (const std::optional<Logged> cause = cause_of_silence(node, findings.policy())) {
    findings.add(driver_hung, place,
                 fmt::format("{}, and {}", notice.text,
                             cause->told_as(cause->name() + " of " + cause->message.pci_address)),
                 values);
  } else if (length.count() >= limit) {
    findings.add(
        driver_hung, place,
        fmt::format("{}, and has answered no check for {}", notice.text, format_duration(length)),
        values);
  } else {
    findings.add(driver_silent, place, notice.text, values);
  }
}

class Losses {
 public:
  Losses(const Node& node, Findings& findings) : node_(&node), findings_(&findings) {}

  void test_gpu(const KnownPart& part) {
    if (const NodeDevice* gpu = node_->find_device_at(part.pci_address)) {
      const DeviceFacts& facts = gpu->facts;
      if (facts.nvlinks_active && !facts.is_divided() && !facts.mig_on_node && !facts.confidential)
        add(nvlink_down, gpu->place.before_load("fabric"), part, facts.nvlinks_active.value_or(0),
            fmt::format("it has {:g} {}s up, and had {:g}", facts.nvlinks_active.value_or(0),
                        traits_of(gpu->place.kind).link, part.capacity));
      return;
    }
    const PciFacts* on_bus = find_on_bus(part);
    const auto explains_it = [&](const Notice& notice) {
      return notice.absent_gpu ? notice.absent_gpu->pci_address == part.pci_address
                               : on_bus != nullptr;
    };
    if (part.pci_address.empty() || std::ranges::any_of(node_->plan().notices, explains_it) ||
        (on_bus != nullptr && is_pass_through(on_bus->driver)))
      return;
    Place place = node_->place(SubjectKind::gpu, "GPU " + part.pci_address).before_load("gpus");
    place.kind = kind_named(part.name);
    place.subject.model = part.model;
    place.subject.serial = part.serial;
    place.subject.uuid = part.uuid;
    place.subject.pci_address = part.pci_address;
    add(on_bus == nullptr ? gpu_lost : gpu_not_started, place, part, {},
        fmt::format("{}; it was {}",
                    on_bus == nullptr ? "it has left the PCI bus" : "the driver no longer lists it",
                    part.name));
  }

  void test_port(const KnownPart& part) {
    const auto port = std::ranges::find(node_->ports(), part.name, &PortFacts::name);
    const Rule& down = rule_for_port_down(*node_, findings_->policy());
    if (port == node_->ports().end()) {
      if (!has_lost_its_driver(part)) return;
      PortFacts gone;
      gone.name = part.name;
      gone.pci_address = part.pci_address;
      add(down, node_->place_of(gone).before_load("ports"), part, 0,
          "the port has vanished, though its adapter is on the bus; it was up");
    } else if (!port->not_granted) {
      add(port->is_up() ? port_slow : down, node_->place_of(*port).before_load("ports"), part,
          port->is_up() ? port->rate_gbps : 0,
          port->is_up() ? fmt::format("the port runs at {:g} Gb/s, and ran at {:g}",
                                      port->rate_gbps, part.capacity)
                        : "the port is down, and was up");
    }
  }

  void test_card(const KnownPart& part) {
    // A cloud attaches and detaches them.
    if (node_->host().virtual_machine) return;
    const PciFacts* card = find_on_bus(part);
    const Place place = node_->place_on_bus(part.pci_address, part.name).before_load("pci");
    if (card == nullptr) {
      add(pci_lost, place, part, {}, "it has left the PCI bus, and was there");
    } else if (card->is_needed() && card->is_first_function() && card->link_width > 0.0 &&
               card->link_width < part.capacity) {
      add(pcie_narrow, place, part, card->link_width,
          fmt::format("its PCIe link is x{:g}, and was x{:g}", card->link_width.value_or(0),
                      part.capacity));
    }
  }

 private:
  [[nodiscard]] const PciFacts* find_on_bus(const KnownPart& part) const {
    const auto found =
        std::ranges::find(node_->pci_devices(), part.pci_address, &PciFacts::pci_address);
    return found == node_->pci_devices().end() ? nullptr : &*found;
  }

  /// As when the RDMA modules are missing after an upgrade. A port that is switched off is still
  /// listed, and a container may have been given another's ports.
  [[nodiscard]] bool has_lost_its_driver(const KnownPart& port) const {
    const PciFacts* adapter = find_on_bus(port);
    const auto is_it = [&](const Fields& row) { return row.text_or_empty("name") == port.name; };
    return adapter != nullptr && adapter->is_needed() && !node_->host().in_container &&
           std::ranges::none_of(node_->evidence().system.table("rdma_ports"), is_it);
  }

  void add(const Rule& rule, const Place& place, const KnownPart& part,
           std::optional<double> capacity, const std::string& message) {
    Finding& finding = findings_->add(rule, place, fmt::format("{} at {}", message, part.seen));
    finding.needs_state = true;
    if (capacity) finding.values = {{"count", *capacity}, {"limit", part.capacity}};
    finding.advice +=
        "; if the change is intended, run 'hotsoak health --forget' with the same --state";
  }

  const Node* node_;
  Findings* findings_;
};

void test_earlier(const Node& node, Findings& findings) {
  const std::optional<LookBack>& past = node.plan().look_back;
  if (!past) return;
  for (const Notice& notice : node.plan().notices) {
    if (notice.kind == Notice::Kind::silent_driver)
      test_silence(node, notice, past->driver_silence, findings);
  }
  Losses losses(node, findings);
  for (const KnownPart& part : past->parts) {
    switch (part.kind) {
      case KnownPart::Kind::gpu: losses.test_gpu(part); break;
      case KnownPart::Kind::port: losses.test_port(part); break;
      case KnownPart::Kind::pci_device: losses.test_card(part); break;
    }
  }
}

}  // namespace

RuleFamily earlier_rules() {
  return {.rules = {&driver_silent, &driver_hung}, .test_node = test_earlier};
}

}  // namespace hotsoak
