// Each host's installed hardware against that of like hosts.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/text.hpp"
#include "judge/findings.hpp"
#include "judge/fleet/fleet.hpp"
#include "judge/rules/cores.hpp"
#include "judge/rules/inventory.hpp"
#include "judge/rules/ports.hpp"
#include "judge/shortfalls.hpp"
#include "model/host_list.hpp"

namespace hotsoak::fleet {
namespace {

constexpr Rule inventory_short{
    .code = "inventory.short",
    .severity = Severity::unknown,
    .meaning =
        "A host has fewer GPUs, adapters, drives or cores, less memory or slower ports than the "
        "most similar hosts. No other host has the same configuration.",
    .certainty = "Likely a dead or missing part, unless the host is meant to be different.",
    .remedy = {Action::reseat,
               "compare its 'hotsoak info' with a peer's, and reseat or replace what it lacks"}};

constexpr Rule inventory_down{
    .code = "inventory.down",
    .meaning = "A host has ports down or cores offline that work on similar hosts.",
    .certainty = "Sure that they do not work. Several hosts with ports down point to a switch.",
    .remedy = {Action::reseat, "check its cables and their switch"},
    .on_host = Remedy{Action::reboot,
                      "read the kernel log, bring the cores online or reboot, and check again"}};

/// Hosts that have the same hardware.
struct Shape {
  const Hardware* hardware;
  std::vector<Id> hosts;
};

bool may_be_peers(const Hardware& one, const Hardware& other) {
  return one.gpu_model.empty() || other.gpu_model.empty() || one.gpu_model == other.gpu_model;
}

/// The shares by which their amounts differ, summed.
double distance_between(const Hardware& one, const Hardware& other) {
  double distance = 0;
  for (const auto& [lesser, greater] : {std::pair{&one, &other}, {&other, &one}}) {
    for (const Shortfall& gap : shortfalls_of(*lesser, *greater, true))
      distance += 1 - (gap.own / gap.expected);
  }
  return distance;
}

std::vector<Shape> shapes_among(const Fleet& fleet, std::span<const Id> hosts) {
  std::vector<Shape> shapes;
  for (const Id host : hosts) {
    const Hardware& own = fleet.hosts[host].hardware;
    const auto same = std::ranges::find_if(shapes, [&](const Shape& shape) {
      return may_be_peers(own, *shape.hardware) && distance_between(own, *shape.hardware) == 0;
    });
    if (same == shapes.end()) {
      shapes.push_back({&own, {host}});
    } else {
      same->hosts.push_back(host);
    }
  }
  return shapes;
}

/// The nearest shape that several hosts share. If there is none, the nearest with more of something
/// and less of nothing.
const Shape* peers_of(const Shape& shape, std::span<const Shape> all) {
  const Shape* nearest = nullptr;
  const auto order = [&](const Shape& other) {
    return std::pair(other.hosts.size() == 1, distance_between(*shape.hardware, *other.hardware));
  };
  for (const Shape& other : all) {
    if (&other == &shape || !may_be_peers(*shape.hardware, *other.hardware) ||
        (other.hosts.size() == 1 && !shortfalls_of(*other.hardware, *shape.hardware, true).empty()))
      continue;
    if (nearest == nullptr || order(other) < order(*nearest)) nearest = &other;
  }
  return nearest;
}

/// Whether the host has the parts, and they do not work.
bool is_down(const Shortfall& gap, const Hardware& own, const Hardware& peers) {
  if (gap.amount->member == &Hardware::ports_up) return own.ports_down > peers.ports_down;
  return gap.amount->kind == SubjectKind::cpu && own.offline_threads > peers.offline_threads;
}

class ShapeComparison {
 public:
  ShapeComparison(Fleet& fleet, Findings& findings) : fleet_(&fleet), findings_(&findings) {
    for (const Finding& finding : fleet.findings) {
      if (finding.severity == Severity::fault && finding.outcome == Outcome::unhealthy)
        explained_.emplace(finding.subject.host, finding.subject.kind);
    }
  }

  void compare(const Shape& shape, const Shape& peers) {
    const auto does_not_work = [&](const Shortfall& gap) {
      return is_down(gap, *shape.hardware, *peers.hardware);
    };
    std::vector<Shortfall> gaps = shortfalls_of(*shape.hardware, *peers.hardware, true);
    // What several hosts share is a type of node.
    if (shape.hosts.size() > 1) std::erase_if(gaps, std::not_fn(does_not_work));
    for (const Id host : shape.hosts) {
      std::vector<Shortfall> own = gaps;
      std::erase_if(own, [&](const Shortfall& gap) {
        const SubjectKind kind = gap.amount->kind;
        return kind != SubjectKind::cpu && kind != SubjectKind::memory &&
               explained_.contains({fleet_->hosts[host].name, kind});
      });
      if (own.empty()) continue;
      const Rule* rule = &inventory_short;
      if (std::ranges::any_of(own, does_not_work) && peers.hosts.size() > 1) rule = &inventory_down;
      // A few hosts with a spare port cabled do not make it a fault of the many.
      if (shape.hosts.size() > std::max<std::size_t>(4 * peers.hosts.size() - 4, 1))
        rule = &inventory_differs;
      report(*rule, host, own, peers);
    }
  }

  /// A run's own guess about the same parts would be a second finding.
  void drop_what_is_superseded() {
    std::erase_if(fleet_->findings, [&](const Finding& finding) {
      return (finding.code == port_differs.code || finding.code == cpu_offline.code ||
              (finding.code == port_down.code && finding.severity == Severity::warning)) &&
             reported_.contains({finding.subject.host, finding.subject.kind});
    });
  }

 private:
  void report(const Rule& rule, Id host, std::span<const Shortfall> gaps, const Shape& peers) {
    Place place = fleet_->place_of_host(host);
    if (gaps.front().amount->kind == SubjectKind::cpu && &rule == &inventory_down)
      place.subject.kind = SubjectKind::cpu;
    findings_
        ->add(rule, place,
              fmt::format("it has {}, unlike {}{}", shortfalls_text(gaps),
                          fleet_->hosts[peers.hosts.front()].name,
                          peers.hosts.size() == 1
                              ? ""
                              : " and " + counted(peers.hosts.size() - 1, "more host")),
              values_of(gaps))
        .rank = 0.25;
    for (const Shortfall& gap : gaps) reported_.emplace(fleet_->hosts[host].name, gap.amount->kind);
  }

  Fleet* fleet_;
  Findings* findings_;
  /// Hosts and kinds of part: those that a run has found at fault, and those reported here.
  std::set<std::pair<std::string, SubjectKind>> explained_;
  std::set<std::pair<std::string, SubjectKind>> reported_;
};

void test_shapes(Fleet& fleet, Findings& findings) {
  std::map<Id, std::vector<Id>> by_kind;
  for (Id host = 0; host < fleet.hosts.size(); ++host) {
    if (fleet.hosts[host].kind != none) by_kind[fleet.hosts[host].kind].push_back(host);
  }
  ShapeComparison comparison(fleet, findings);
  for (auto& [kind, hosts] : by_kind) {
    // So that the order of the files cannot move a host from one shape to another.
    std::ranges::sort(hosts, std::greater(), [&](Id host) {
      return std::tie(fleet.hosts[host].hardware.memory_bytes, fleet.hosts[host].name);
    });
    const std::vector<Shape> shapes = shapes_among(fleet, hosts);
    for (const Shape& shape : shapes) {
      if (const Shape* peers = peers_of(shape, shapes)) comparison.compare(shape, *peers);
    }
  }
  comparison.drop_what_is_superseded();
}

}  // namespace
}  // namespace hotsoak::fleet

hotsoak::RuleFamily hotsoak::shapes_rules() {
  return {.rules = {&fleet::inventory_short, &fleet::inventory_down},
          .test_fleet = fleet::test_shapes};
}
