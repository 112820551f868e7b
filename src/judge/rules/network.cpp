// Cases that ran among groups of hosts.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "base/text.hpp"
#include "judge/findings.hpp"
#include "judge/link_findings.hpp"
#include "judge/network/causes.hpp"
#include "judge/network/search.hpp"
#include "judge/node.hpp"
#include "judge/remedies.hpp"
#include "judge/rules/cases.hpp"
#include "judge/rules/pcie.hpp"
#include "judge/rules/port_errors.hpp"
#include "judge/rules/ports.hpp"
#include "judge/rules/speed.hpp"
#include "model/host_list.hpp"

namespace hotsoak {
namespace {

constexpr Rule network_cut_off{
    .code = "network.cut-off",
    .meaning =
        "A host, a port or a rack could not reach healthy peers, although those peers reach each "
        "other.",
    .certainty = "Likely a cable, a switch port, a route or a firewall.",
    .remedy = {Action::reseat,
               "check its cable and its switch port, then its addresses, routes and firewall"}};

constexpr Rule network_untested{
    .code = "network.untested",
    .severity = Severity::unknown,
    .outcome = Outcome::not_run,
    .meaning = "A host could not take part in a network test, or a rank never joined.",
    .certainty = "Unsure. The message names the cause.",
    .remedy = remedy::run_again,
    .is_essential = true};

constexpr Rule network_sockets{
    .code = "network.sockets",
    .severity = Severity::unknown,
    .outcome = Outcome::not_run,
    .meaning =
        "NCCL or UCX used TCP between hosts that have RDMA ports, so their fabric was not tested.",
    .certainty = "Sure. It is a software problem, and it makes a job many times slower.",
    .remedy = {Action::fix_software,
               "give the job /dev/infiniband, libibverbs and 'ulimit -l unlimited', and check "
               "NCCL_IB_HCA; if you intend to use TCP, set NCCL_IB_DISABLE=1 and name the "
               "interface with --port"}};

constexpr Remedy check_uplink{Action::reseat,
                              "check the cables and error counts of the switch's uplink ports"};
constexpr Remedy check_host{
    Action::reseat,
    "drain the host that is named and run 'hotsoak check --profile standard' on it; if "
    "that passes, check its cables and switch ports"};
constexpr Remedy check_fabric{
    Action::retest,
    "compare the hosts' settings with those of a good cluster, and look for other traffic"};

/// The findings of one case.
class GroupRules {
 public:
  /// `blamed_ports` is by host, and carries over from case to case.
  GroupRules(const NodeCase& one, const GroupRun& run, Findings& findings,
             std::map<std::string, Subject>& blamed_ports)
      : case_(&one),
        run_(&run),
        findings_(&findings),
        blamed_ports_(&blamed_ports),
        search_(run, *one.planned, findings.policy()) {}

  void test() {
    test_absences();
    test_gpu_counts();
    if (tests_ports()) test_links_of_ports();
    for (const GroupHost& host : run_->hosts) test_changed_ports(host);
    if (run_->trials.empty()) return;
    for (const Culprit& culprit : search_.culprits()) report(culprit);
    test_fallback();
    const Grade& headline = search_.grades()[search_.headline()];
    if (headline.missed_guide && headline.failure == nullptr)
      findings_->add(
          speed_trails, case_->place,
          shortfall_text(speed_trails, speed_of(search_.headline()), *headline.missed_guide));
  }

 private:
  [[nodiscard]] Place place_at(Subject subject) const {
    Place place = case_->place;
    place.subject = std::move(subject);
    return place;
  }

  [[nodiscard]] Speed speed_of(std::size_t trial) const {
    return {.median = run_->trials[trial].rate, .at_most = run_->trials[trial].at_most};
  }

  [[nodiscard]] bool tests_ports() const {
    return case_->planned->data_path.value_or(DataPath{}).grouping.value_or(Grouping{}).tests_ports;
  }

  static Subject port_of(const GroupHost& host, const Port& port) {
    return {.kind = SubjectKind::port,
            .host = host.name,
            .device = port.name,
            .pci_address = port.pci_address};
  }

  static Subject device_of(const std::string& host, const GroupDevice& device) {
    return {.kind = device.name == "cpu" ? SubjectKind::cpu : SubjectKind::gpu,
            .host = host,
            .device = device.name,
            .serial = device.serial,
            .pci_address = device.pci_address};
  }

  void test_absences() const {
    const auto absent = static_cast<std::size_t>(std::ranges::count_if(
        run_->hosts, [](const GroupHost& host) { return !host.obstacle.empty(); }));
    for (const GroupHost& host : run_->hosts) {
      if (host.obstacle.empty()) continue;
      const bool is_of_port = host.port && !host.port->is_usable();
      const Place place =
          place_at(is_of_port ? port_of(host, *host.port) : Subject{.host = host.name});
      // A port that most hosts lack is no part of the fabric.
      if (is_of_port && !host.port->is_rdma() && 2 * absent > run_->hosts.size() &&
          !run_->trials.empty()) {
        findings_->add(port_differs, place, host.obstacle);
      } else if (host.port && host.port->is_down && 2 * absent < run_->hosts.size()) {
        findings_->add(port_down, place, "the port is down, but it is up on most other hosts");
      } else {
        findings_->add(network_untested, place, "not tested: " + host.obstacle);
      }
    }
    for (const UnusableDevice& one : run_->unusable) {
      Place place = place_at(device_of(one.host, one.device));
      place.is_on_link = false;
      findings_->add(rule_for(one.outcome), place, one.reason);
    }
    if (!run_->absent_ranks.empty())
      findings_->add(
          network_untested, case_->place,
          fmt::format("{} never joined rank 0: {:.200}", counted(run_->absent_ranks.size(), "rank"),
                      fmt::format("{}", fmt::join(run_->absent_ranks, ", "))),
          {{"count", static_cast<double>(run_->absent_ranks.size())}});
  }

  /// Groups with such a host have no like groups to be compared with.
  void test_gpu_counts() const {
    std::map<std::string, std::map<std::size_t, std::size_t>> hosts_with;
    for (const GroupHost& host : run_->hosts) ++hosts_with[host.model][host.devices.size()];
    for (const GroupHost& host : run_->hosts) {
      const auto& counts = hosts_with[host.model];
      const std::size_t usual = std::ranges::max_element(counts, {}, [](const auto& count) {
                                  return std::pair(count.second, count.first);
                                })->first;
      const std::size_t own = host.devices.size();
      // Several hosts with half as many are a type of node.
      if (own > 0 && own < usual && host.devices.front().name != "cpu" &&
          (usual % own != 0 || counts.at(own) == 1))
        findings_->add(
            network_untested, place_at({.host = host.name}),
            fmt::format("it took part with {}, and similar hosts with {}", counted(own, "GPU"),
                        usual),
            {{"count", static_cast<double>(own)}, {"limit", static_cast<double>(usual)}});
    }
  }

  /// A port's line rate falls with its link, so the link must be judged too. The first host's own
  /// rules have seen its ports.
  void test_links_of_ports() const {
    const auto test = [&](double Port::* size, const Rule& rule, std::string_view unit,
                          const std::string& key) {
      std::map<std::string, std::vector<double>> sizes;
      const auto kind_of = [](const Port& port) { return port.board + ' ' + port.link_layer; };
      for (const GroupHost& host : run_->hosts) {
        if (host.port && *host.port.*size > 0)
          sizes[kind_of(*host.port)].push_back(*host.port.*size);
      }
      for (auto& [kind, found] : sizes) std::ranges::sort(found);
      for (const GroupHost& host : run_->hosts | std::views::drop(1)) {
        if (!host.port || !host.port->is_usable() || *host.port.*size == 0) continue;
        const std::vector<double>& like = sizes[kind_of(*host.port)];
        const double own = *host.port.*size;
        const double usual = like[like.size() / 2];
        // A slot may be narrower by design.
        if (own < usual && (size != &Port::pcie_width || own < host.port->pcie_max_width))
          findings_->add(
              rule, place_at(port_of(host, *host.port)),
              fmt::format("it has {:g} {}, and other hosts' have {:g}", own, unit, usual),
              {{key, own}, {"limit", usual}});
      }
    };
    test(&Port::rate_gbps, port_slow, "Gb/s", "rate_gbps");
    test(&Port::pcie_width, pcie_narrow, "PCIe lanes", "width");
  }

  void test_changed_ports(const GroupHost& host) const {
    for (const HostPart& port : host.changed_ports) {
      Place place = place_at({.kind = SubjectKind::port, .host = host.name, .device = port.name});
      place.is_of_sensor = true;
      if (!port.is_up) findings_->add(port_down, place, "the port went down during the run");
      const auto rises_of = [&](const char* counter) {
        const auto found = port.errors.find(counter);
        if (found == port.errors.end()) return std::vector<Rise>();
        return std::vector<Rise>{{place, run_->seconds, run_->seconds, found->second}};
      };
      test_new_port_errors(rises_of, port.is_up, place, *findings_);
    }
  }

  void test_fallback() const {
    std::vector<std::string> hosts;
    for (std::size_t trial = 0; trial < run_->trials.size(); ++trial) {
      for (const std::size_t host : search_.grades()[trial].hosts) {
        if (run_->trials[trial].fell_back && run_->hosts[host].has_rdma)
          hosts.push_back(run_->hosts[host].name);
      }
    }
    if (!hosts.empty())
      findings_->add(network_sockets, case_->place,
                     fmt::format("the data went over TCP, though there are RDMA ports on {}",
                                 brief_host_list(std::move(hosts))));
  }

  /// The gravest failure. Of low rates, it takes a typical one.
  [[nodiscard]] std::size_t worst_of(std::vector<std::size_t> trials) const {
    const auto gravity = [&](std::size_t trial) {
      const Rule& failure = *search_.grades()[trial].failure;
      return std::pair(failure.severity != Severity::fault, gravity_of(failure.outcome));
    };
    if (std::ranges::all_of(trials,
                            [&](std::size_t trial) { return search_.grades()[trial].is_slow; })) {
      std::ranges::sort(trials, {}, [&](std::size_t trial) {
        return std::pair(gravity(trial), run_->trials[trial].rate);
      });
      return trials[trials.size() / 2];
    }
    return std::ranges::min(trials, {}, gravity);
  }

  [[nodiscard]] std::vector<Subject> subjects_of(const Culprit& culprit, const Trial& worst) const {
    const auto failed_there = [&](std::size_t trial) {
      return run_->trials[trial].failed_host == worst.failed_host;
    };
    if (!worst.failed_host.empty() && culprit.kind != Culprit::Kind::host &&
        std::ranges::all_of(culprit.trials, failed_there))
      return {device_of(worst.failed_host, {.name = worst.failed_device})};
    Subject link{.kind = SubjectKind::link, .switches = culprit.racks};
    if (culprit.kind == Culprit::Kind::link) {
      for (const std::size_t place : culprit.hosts) {
        const GroupHost& host = run_->hosts[place];
        link.ends.push_back({host.name, host.port ? host.port->name : ""});
      }
    }
    if (culprit.kind != Culprit::Kind::host) return {link};
    const GroupHost& host = run_->hosts[culprit.hosts.front()];
    if (tests_ports() && host.port) {
      blamed_ports_->emplace(host.name, port_of(host, *host.port));
      return {port_of(host, *host.port)};
    }
    // A bad port explains all but a wrong answer.
    if (const auto port = blamed_ports_->find(host.name);
        port != blamed_ports_->end() && worst.outcome != Outcome::wrong)
      return {port->second};
    std::vector<Subject> gpus;
    for (const std::size_t gpu : culprit.devices)
      gpus.push_back(device_of(host.name, host.devices[gpu]));
    if (host.devices.size() == 1 && host.devices.front().name != "cpu")
      gpus.push_back(device_of(host.name, host.devices.front()));
    return gpus.empty() ? std::vector{Subject{.host = host.name}} : gpus;
  }

  [[nodiscard]] std::string whereabouts(const Culprit& culprit, const Subject& subject) const {
    std::string text = culprit.partners.empty() ? "" : common_end_text(culprit.partners);
    std::vector<std::string> names;
    for (const std::size_t host : culprit.hosts) names.push_back(run_->hosts[host].name);
    if (culprit.kind == Culprit::Kind::group && subject.host.empty())
      text += fmt::format("; it fails among {}, and no one host is to blame",
                          brief_host_list(std::move(names)));
    if (culprit.kind != Culprit::Kind::host) return text;
    for (const GroupDevice& device : run_->hosts[culprit.hosts.front()].devices) {
      if (device.name == subject.device && device.pci_address == subject.pci_address &&
          !device.port.empty())
        text += "; its nearest port is " + device.port;
    }
    return text;
  }

  /// What slows many pairs is most likely a setting that they share, so one host stands for all.
  void add_causes(const Culprit& culprit, Finding& finding) const {
    if (culprit.kind == Culprit::Kind::uplink) return;
    std::vector<const Port*> healthy;
    for (const Grade& grade : search_.grades()) {
      const std::optional<Port>& port = run_->hosts[grade.hosts.front()].port;
      if (grade.failure == nullptr && grade.reference && port) healthy.push_back(&*port);
    }
    if (const std::optional<Port>& own = run_->hosts[culprit.hosts.front()].port)
      add_likely_causes(*own, case_->device->info->is_gpu(), healthy, finding);
  }

  void report(const Culprit& culprit) const {
    const std::size_t worst = worst_of(culprit.trials);
    const Trial& trial = run_->trials[worst];
    const Grade& grade = search_.grades()[worst];
    const bool stands_out = !culprit.partners.empty();
    const Rule* rule = trial.has_no_path && stands_out ? &network_cut_off : grade.failure;
    if (grade.is_slow && !run_->is_complete) rule = &speed_unconfirmed;
    std::string message = trial.reason;
    Values values{{"failed_groups", static_cast<double>(culprit.trials.size())}};
    if (grade.is_slow && grade.reference) {
      message = shortfall_text(*rule, speed_of(worst), *grade.reference);
      values.insert({{"rate", trial.rate},
                     {"expected", grade.reference->expected},
                     {"floor", grade.reference->floor}});
    }
    for (const Subject& subject : subjects_of(culprit, trial)) {
      Place place = place_at(subject);
      place.is_on_link = trial.failed_host.empty();
      Finding& finding =
          findings_->add(*rule, place, message + whereabouts(culprit, subject), values);
      if (finding.severity != Severity::fault) continue;
      if (rule->on_link && place.is_on_link)
        set_remedy(finding,
                   subject.kind == SubjectKind::port || subject.kind == SubjectKind::link
                       ? remedy::network_path
                       : check_host,
                   case_->place.kind);
      if (!subject.switches.empty()) set_remedy(finding, check_uplink, case_->place.kind);
      if (!grade.is_slow) continue;
      finding.rank = trial.rate / values["expected"];
      if (culprit.kind == Culprit::Kind::group)
        set_remedy(finding, check_fabric, case_->place.kind);
      add_causes(culprit, finding);
    }
  }

  const NodeCase* case_;
  const GroupRun* run_;
  Findings* findings_;
  std::map<std::string, Subject>* blamed_ports_;
  Search search_;
};

void test_network(const Node& node, Findings& findings) {
  std::map<std::string, Subject> blamed_ports;
  for (const NodeCase& one : node.cases()) {
    if (one.record.groups) GroupRules(one, *one.record.groups, findings, blamed_ports).test();
  }
}

}  // namespace

RuleFamily network_rules() {
  return {.rules = {&network_cut_off, &network_untested, &network_sockets},
          .test_node = test_network};
}

}  // namespace hotsoak
