#include "core/record.hpp"

namespace hotsoak {

const Metric* Record::rate() const {
  const auto found = metrics.find("rate");
  return found == metrics.end() ? nullptr : &found->second;
}

Record blank_record(const Case& planned, const DeviceInfo& device, Outcome outcome,
                    std::string reason) {
  return {.case_id = planned.id,
          .workload = planned.workload,
          .device = device.name,
          .model = device.model,
          .backend = device.backend,
          .params = planned.params,
          .label = planned.label,
          .seed = planned.seed,
          .repeat = planned.repeat,
          .injected = planned.inject,
          .outcome = outcome,
          .reason = std::move(reason)};
}

}  // namespace hotsoak
