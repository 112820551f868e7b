#include "judge/link_findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "judge/blame.hpp"
#include "judge/causes.hpp"
#include "judge/network/causes.hpp"
#include "judge/rules/cases.hpp"
#include "judge/rules/replicas.hpp"
#include "judge/rules/speed.hpp"
#include "model/host_list.hpp"

namespace hotsoak {
namespace {

class LinkPlacer {
 public:
  explicit LinkPlacer(const Node& node) : node_(&node) {}

  void place(std::span<Finding> findings) {
    std::map<std::size_t, Finding*> failures;
    std::vector<OwnFault> own_faults;
    for (const Finding& finding : findings) {
      if (finding.outcome != Outcome::passed)
        not_passed_.insert(finding.cases.begin(), finding.cases.end());
    }
    for (Finding& finding : findings) {
      if (finding.severity != Severity::fault) continue;
      if (is_of_a_transfer(finding) && !move_to_failed_partner(finding)) {
        failures.emplace(finding.cases.front(), &finding);
      } else if ((finding.subject.kind == SubjectKind::gpu ||
                  finding.subject.kind == SubjectKind::port) &&
                 !is_a_warning_by_nature(finding)) {
        own_faults.push_back(
            {id_of({finding.subject.host, finding.subject.device}), find_rule(finding.code)});
        own_findings_.push_back(&finding);
      }
    }
    if (failures.empty()) return;

    std::vector<LinkTest> tests;
    std::vector<Finding*> finding_of_test;
    for (const NodeCase& one : node_->cases()) {
      const auto failure = failures.find(one.planned->id);
      const bool failed = failure != failures.end();
      if (!has_other_ends(one) || (!failed && not_passed_.contains(one.planned->id))) continue;
      tests.push_back(
          {.ends = ends_of(one), .outcome = failed ? failure->second->outcome : Outcome::passed});
      finding_of_test.push_back(failed ? failure->second : nullptr);
    }
    const std::vector<std::optional<Blame>> blames = blame_ends(tests, own_faults);
    for (std::size_t i = 0; i < tests.size(); ++i) {
      if (finding_of_test[i] != nullptr) move(*finding_of_test[i], tests[i], blames[i]);
    }
  }

 private:
  void move(Finding& finding, const LinkTest& test, const std::optional<Blame>& blame) const {
    set_remedy(finding, *find_rule(finding.code), node_->case_with(finding.cases.front()).place);
    if (!blame) {
      move_to_link(test.ends, finding);
      return;
    }
    move_to_end(*blame, finding);
    // If the end has a fault of its own, the link needs no work.
    if (blame->partners.empty()) adopt_remedy(*own_findings_[blame->own_fault], finding);
  }

  /// If the same port is sound from host memory, only the way to the GPU is left.
  [[nodiscard]] bool has_far_port(const NodeCase& one, const Port& port) const {
    const auto clears_it = [&](const NodeCase& other) {
      return !other.device->info->is_gpu() && other.port() != nullptr &&
             other.port()->name == port.name && !not_passed_.contains(other.planned->id);
    };
    return !one.facts.far_port.empty() && one.facts.far_port != port.name &&
           !(one.device->info->is_gpu() && std::ranges::any_of(node_->cases(), clears_it));
  }

  /// A search has placed its own findings.
  [[nodiscard]] bool has_other_ends(const NodeCase& one) const {
    if (const Port* port = one.port()) return has_far_port(one, *port);
    return !one.device->info->fault && !one.record.has_trials() &&
           (one.planned->spans_ranks() || !one.planned->partners().empty());
  }

  /// Only `--strict` or a policy has made it a fault, so it explains no other.
  static bool is_a_warning_by_nature(const Finding& finding) {
    return find_rule(finding.code)->severity != Severity::fault;
  }

  [[nodiscard]] bool is_of_a_transfer(const Finding& finding) const {
    if (finding.cases.empty() || !find_rule(finding.code)->on_link) return false;
    const NodeCase& one = node_->case_with(finding.cases.front());
    return has_other_ends(one) && ranks_at_fault(one).empty();
  }

  EndId id_of(const LinkEnd& end) {
    const auto [found, is_new] = ids_.try_emplace(end, static_cast<EndId>(ends_.size()));
    if (is_new) ends_.push_back(end);
    return found->second;
  }

  std::vector<EndId> ends_of(const NodeCase& one) {
    const CaseFacts& facts = one.facts;
    if (facts.has_two_ranks())
      return {id_of({facts.near_host, facts.near_device}),
              id_of({facts.far_host, facts.far_device})};
    const std::string& host = node_->plan().host;
    if (const Port* port = one.port())
      return {id_of({host, port->name}), id_of({host, facts.far_port})};
    std::vector<EndId> ends{id_of({host, one.planned->device})};
    for (const std::string& partner : one.planned->partners())
      ends.push_back(id_of({host, partner}));
    return ends;
  }

  /// An error from a partner's driver is that partner's own fault. Returns whether it is one.
  bool move_to_failed_partner(Finding& finding) {
    const NodeCase& one = node_->case_with(finding.cases.front());
    const std::vector<EndId> ends = ends_of(one);
    const double member = one.facts.failed_member;
    if (finding.code != device_failed.code || member < 1 ||
        member >= static_cast<double>(ends.size()))
      return false;
    move_to_end({.end = ends[static_cast<std::size_t>(member)]}, finding);
    set_remedy(finding, device_failed,
               {.subject = finding.subject, .kind = kind_named(finding.subject.device)});
    return true;
  }

  void move_to_end(const Blame& blame, Finding& finding) const {
    const LinkEnd& end = ends_[blame.end];
    const NodeDevice* own = node_->find_device(end.device);
    if (end.host == node_->plan().host && own != nullptr) {
      finding.subject = own->place.subject;
    } else if (const Port* port = node_->plan().find_port(end.device)) {
      finding.subject = {.kind = SubjectKind::port,
                         .host = end.host,
                         .device = port->name,
                         .pci_address = port->pci_address};
    } else {
      const bool is_cpu = kind_named(end.device) == DeviceKind::cpu;
      finding.subject = {.kind = is_cpu ? SubjectKind::cpu : SubjectKind::gpu,
                         .host = end.host,
                         .device = end.device};
    }
    if (blame.partners.empty()) return;
    if (node_->case_with(finding.cases.front()).planned->spans_ranks()) {
      std::vector<std::string> hosts;
      for (const EndId partner : blame.partners) hosts.push_back(ends_[partner].host);
      finding.message += common_end_text(std::move(hosts));
    } else {
      finding.message += fmt::format("; {} is common to bad links with {} {}", end.device,
                                     blame.partners.size(), own == nullptr ? "ports" : "GPUs");
    }
  }

  void move_to_link(std::span<const EndId> ends, Finding& finding) const {
    const bool spans_ranks = node_->case_with(finding.cases.front()).planned->spans_ranks();
    finding.subject = {.kind = SubjectKind::link, .host = spans_ranks ? "" : node_->plan().host};
    if (ends.size() != 2) return;
    finding.subject.ends = {ends_[ends[0]], ends_[ends[1]]};
    std::ranges::sort(finding.subject.ends);
  }

  const Node* node_;
  std::set<std::size_t> not_passed_;
  std::map<LinkEnd, EndId> ids_;
  std::vector<LinkEnd> ends_;
  /// The finding behind each OwnFault.
  std::vector<const Finding*> own_findings_;
};

void name_causes_of_slow_ports(const Node& node, std::span<Finding> findings) {
  std::vector<Finding*> slow;
  std::set<std::size_t> slow_cases;
  for (Finding& finding : findings) {
    if (finding.cases.empty() ||
        (finding.code != speed_slow.code && finding.code != speed_trails.code))
      continue;
    slow_cases.insert(finding.cases.front());
    if (node.case_with(finding.cases.front()).port() != nullptr) slow.push_back(&finding);
  }
  for (Finding* finding : slow) {
    const NodeCase& one = node.case_with(finding->cases.front());
    const bool gpu_memory = one.device->info->is_gpu();
    std::vector<const Port*> healthy;
    for (const NodeCase& other : node.cases()) {
      if (other.port() != nullptr && other.is_verified() &&
          other.device->info->is_gpu() == gpu_memory && other.port()->kind == one.port()->kind &&
          !slow_cases.contains(other.planned->id))
        healthy.push_back(other.port());
    }
    // Of a link, either end may have the cause.
    std::vector<LinkEnd> ends = finding->subject.ends;
    if (ends.empty()) ends.push_back({.host = {}, .device = finding->subject.device});
    for (const LinkEnd& end : ends) {
      if (const Port* port = node.plan().find_port(end.device))
        add_likely_causes(*port, gpu_memory && port->name == one.port()->name, healthy, *finding);
    }
  }
}

}  // namespace

void place_link_findings(const Node& node, std::span<Finding> findings) {
  LinkPlacer(node).place(findings);
  name_causes_of_slow_ports(node, findings);
}

std::string common_end_text(std::vector<std::string> partner_hosts) {
  return "; it fails with " + brief_host_list(std::move(partner_hosts));
}

}  // namespace hotsoak
