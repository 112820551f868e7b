// Whether GPUs have joined their NVLink fabric, and can reach each other through it.
#include "judge/rules/fabric.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "judge/boards.hpp"
#include "judge/findings.hpp"
#include "judge/node.hpp"

namespace hotsoak {
namespace {

constexpr Remedy start_fabric_manager{
    Action::fix_software,
    "run 'systemctl start nvidia-fabricmanager', whose version must be the driver's, and read "
    "/var/log/fabricmanager.log"};

constexpr std::string_view advice_in_rack =
    "the fabric manager runs on the rack's switch trays; check it, this tray's NVLink partition "
    "and the cable cartridges there";

}  // namespace

constexpr Rule fabric_down{
    .code = "fabric.down",
    .meaning =
        "A GPU has not joined the NVLink fabric that it belongs to. A fabric is expected if the "
        "node has NVSwitches or a whole board, or if its other GPUs have joined.",
    .certainty = "Sure. The cause is usually the fabric manager.",
    .remedy = start_fabric_manager};

namespace {

constexpr Rule fabric_not_joined{
    .code = "fabric.not-joined",
    .severity = Severity::warning,
    .meaning = "A GPU has not joined an NVLink fabric, and nothing shows that it should.",
    .certainty = "Unsure. A virtual machine with one GPU has no fabric to join.",
    .remedy = start_fabric_manager};

constexpr Rule fabric_unhealthy{
    .code = "fabric.unhealthy",
    .meaning =
        "The driver says that a GPU's NVLink fabric is degraded, has a bad route or is "
        "misconfigured.",
    .certainty = "Sure. The cause can be the GPU, a switch or the fabric manager.",
    .remedy = {Action::reset_gpu,
               "read the fabric manager's log and 'nvidia-smi -q', reset the GPU ({reset}) and "
               "check again"}};

constexpr Rule fabric_no_peer{
    .code = "fabric.no-peer-access",
    .meaning =
        "GPUs are connected by active NVLinks or xGMI links, but have no peer access to each "
        "other's memory.",
    .certainty =
        "Sure that jobs will fall back to PCIe. On NVIDIA's boards, the cause is usually the "
        "fabric manager.",
    .remedy = {Action::fix_software, "see {show_peer_access}; {restore_peer_access}, or reboot"}};

bool belongs_to_fabric(const Node& node, const NodeDevice& gpu) {
  return is_on_whole_board(node, gpu) ||
         std::ranges::count(node.pci_devices(), "nvswitch", &PciFacts::kind) > 0 ||
         std::ranges::any_of(node.devices(),
                             [](const NodeDevice& other) { return other.facts.fabric == "up"; });
}

/// Returns whether the GPU is outside its fabric.
bool test_membership(const Node& node, const NodeDevice& gpu, Findings& findings) {
  const DeviceFacts& facts = gpu.facts;
  const bool is_in_rack = module_of(*gpu.info).value_or(Module{}).is_in_rack;
  // Older boards have switches and no such state, but a rack's GPU always has one.
  const bool lacks_state = facts.fabric.empty() && is_in_rack && facts.is_on_nvswitch();
  if (facts.is_divided() || (!lacks_state && (facts.fabric.empty() || facts.fabric == "up")))
    return false;
  Finding& finding = findings.add(belongs_to_fabric(node, gpu) ? fabric_down : fabric_not_joined,
                                  gpu.place.before_load("fabric"),
                                  facts.fabric == "failed" ? "it failed to join the NVLink fabric"
                                                           : "it has not joined the NVLink fabric");
  if (is_in_rack) finding.advice = advice_in_rack;
  return true;
}

void test_health(const Node& node, Findings& findings) {
  for (const NodeDevice& gpu : node.devices()) {
    if (gpu.facts.fabric_problem && !gpu.facts.is_divided())
      findings.add(fabric_unhealthy, gpu.place.before_load("fabric"),
                   "its NVLink fabric is not healthy: " + *gpu.facts.fabric_problem);
  }
  for (const NodeReadings& readings : node.readings()) {
    const DeviceFacts& facts = readings.device->facts;
    if (readings.seen->gauge("fabric_problems").value_or(Gauge{}).max > 0 &&
        !facts.fabric_problem && !facts.is_divided())
      findings.add(fabric_unhealthy, readings.place,
                   "its NVLink fabric stopped being healthy during the run");
  }
}

void test_peer_access(const Node& node, const std::set<std::string>& excused, Findings& findings) {
  std::vector<LinkEnd> broken_ends;
  std::vector<const NodeDevice*> cut_off;
  bool some_pair_works = false;
  for (const NodeDevice& gpu : node.devices()) {
    std::size_t linked = 0;
    std::size_t broken = 0;
    for (const Peer& peer : gpu.info->peers) {
      if (peer.nvlinks == 0 || excused.contains(gpu.info->name) || excused.contains(peer.name))
        continue;
      ++linked;
      broken += peer.accessible ? 0 : 1;
    }
    some_pair_works |= broken < linked;
    if (broken > 0) broken_ends.push_back({node.plan().host, gpu.info->name});
    if (broken > 0 && broken == linked) cut_off.push_back(&gpu);
  }
  const std::string_view link = traits_of(node.gpu_kind()).link;
  if (some_pair_works && !cut_off.empty()) {
    for (const NodeDevice* gpu : cut_off)
      findings.add(
          fabric_no_peer, gpu->place.before_load("fabric"),
          fmt::format("its {}s are active, and it has no peer access to any GPU that they lead to",
                      link));
  } else if (!broken_ends.empty()) {
    Place place = node.place(SubjectKind::link).before_load("fabric");
    place.kind = node.gpu_kind();
    if (broken_ends.size() == 2) place.subject.ends = broken_ends;
    findings.add(fabric_no_peer, place,
                 fmt::format("{}s are active, and {} GPUs lack peer access over them", link,
                             broken_ends.size()),
                 {{"count", static_cast<double>(broken_ends.size())}});
  }
}

void test_fabric(const Node& node, Findings& findings) {
  std::set<std::string> excused;
  for (const NodeDevice& gpu : node.devices()) {
    const DeviceFacts& facts = gpu.facts;
    // These settings turn peer access off.
    if (test_membership(node, gpu, findings) || facts.is_divided() || facts.vgpu ||
        facts.confidential)
      excused.insert(gpu.info->name);
  }
  test_health(node, findings);
  test_peer_access(node, excused, findings);
}

}  // namespace

RuleFamily fabric_rules() {
  return {.rules = {&fabric_down, &fabric_not_joined, &fabric_unhealthy, &fabric_no_peer},
          .test_node = test_fabric};
}

}  // namespace hotsoak
