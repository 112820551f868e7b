#include "judge/advice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace hotsoak {
namespace {

/// Lower is worse. Slowness is often only the symptom of one of the others.
std::ptrdiff_t rank_of(Outcome outcome) {
  constexpr std::array order{Outcome::wrong, Outcome::unhealthy, Outcome::hung, Outcome::crashed};
  return std::ranges::find(order, outcome) - order.begin();
}

std::string advice_on_speed(const DeviceInfo& device) {
  const Fields& facts = device.identity;
  if (!device.is_gpu())
    return "look for other jobs on the node, then at its clock governor, BIOS power profile, "
           "cooling and memory modules";
  if (facts.has("power_limit_w") && facts.has("default_power_limit_w") &&
      facts.real("power_limit_w") < facts.real("default_power_limit_w")) {
    return fmt::format(
        "raise its power limit from {:g} W to the default of {:g} W ('nvidia-smi -pl')",
        facts.real("power_limit_w"), facts.real("default_power_limit_w"));
  }
  return "look for fixed clocks and throttling ('nvidia-smi -q -d CLOCK,PERFORMANCE') and check "
         "its cooling; then reset it and check again";
}

Fields identity_of(const DeviceInfo* device) {
  Fields identity;
  if (device == nullptr) return identity;
  if (!device->model.empty()) identity.set("model", device->model);
  for (const char* key : {"serial", "pci_address", "uuid"}) {
    if (const Value* value = device->identity.find(key)) identity.set(key, *value);
  }
  return identity;
}

}  // namespace

std::string advice_for(const Record& record, const DeviceInfo& device,
                       const std::optional<DataPath>& data_path) {
  if (!record.injected.empty() && record.outcome != Outcome::unhealthy)
    return "nothing: the fault was injected";
  if (data_path && (device.is_gpu() || data_path->spans_ranks))
    return "look at both ends' link state and error counts ('nvidia-smi nvlink -s', 'lspci -vv', "
           "'ibstat'), and reseat what differs";
  if (record.outcome == Outcome::slow) return advice_on_speed(device);
  if (!data_path && record.details.has("path"))
    return "read the kernel log and the disk's SMART data, and replace the disk if it happens "
           "again";
  if (record.outcome == Outcome::wrong) {
    return device.is_gpu() ? "take it out of service; if 'hotsoak run memtest burn' fails after a "
                             "reset, have it replaced"
                           : "take the node out of service; 'hotsoak run memtest --device cpu' "
                             "tells its memory from its cores";
  }
  if (!device.is_gpu()) return "read the kernel log for machine checks and kills, then check again";
  return device.model.empty() ? "compare 'nvidia-smi -L' with 'lspci', read the kernel log for "
                                "Xids, and power the node off and on"
                              : advice::report;
}

std::vector<Action> actions_for(const Plan& plan, std::span<const Record> results) {
  std::vector<Action> actions;
  for (const Record& record : results) {
    if (verdict_of(record.outcome) != Verdict::fail) continue;
    const std::string subject =
        record.details.has("link") ? record.details.text("link") : record.device;
    auto action = std::ranges::find(actions, subject, &Action::device);
    if (action == actions.end())
      action = actions.insert(
          action, {.device = subject, .identity = identity_of(plan.find_device(subject))});
    if (action->failures++ > 0 && rank_of(record.outcome) >= rank_of(action->outcome)) continue;
    const std::string type = record.params.text_or_empty("dtype");
    action->outcome = record.outcome;
    action->problem =
        fmt::format("{}{}{}: {}", record.workload, type.empty() ? "" : " ", type, record.reason);
    action->advice = record.advice;
  }
  return actions;
}

}  // namespace hotsoak
