#include "model/record.hpp"

namespace hotsoak {

std::string Record::title() const {
  std::string text = workload;
  for (const std::string& part : {params.text_or_empty("dtype"), label}) {
    if (!part.empty()) text += ' ' + part;
  }
  return text;
}

const Metric* Record::rate() const {
  const auto found = metrics.find("rate");
  return found == metrics.end() ? nullptr : &found->second;
}

const Metric* Record::metric_in(std::string_view unit) const {
  if (rate() != nullptr && rate()->unit == unit) return rate();
  for (const auto& [name, metric] : metrics) {
    if (metric.unit == unit) return &metric;
  }
  return nullptr;
}

const Reference* Record::strictest_reference() const {
  const Reference* strictest = nullptr;
  double highest = 0;
  for (const Reference& reference : references) {
    const Metric* metric = metric_in(reference.unit);
    if (metric == nullptr || reference.kind == ReferenceKind::guide) continue;
    const double height = reference.floor / metric->summary.median;
    if (strictest != nullptr && height <= highest) continue;
    strictest = &reference;
    highest = height;
  }
  return strictest;
}

std::optional<double> Record::share_of_peak() const {
  if (!peak || rate() == nullptr) return std::nullopt;
  return rate()->summary.median / peak->rate;
}

Record blank_record(const Case& planned, const DeviceInfo& device, Outcome outcome,
                    std::string reason) {
  return {.case_id = planned.id,
          .workload = planned.workload,
          .device = device.name,
          .model = device.model,
          .backend = planned.backend.empty() ? device.backend : planned.backend,
          .params = planned.params,
          .label = planned.label,
          .seed = planned.seed,
          .repeat = planned.repeat,
          .injected = planned.inject,
          .outcome = outcome,
          .reason = std::move(reason),
          .peak = planned.peak};
}

}  // namespace hotsoak
