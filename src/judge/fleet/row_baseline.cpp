#include "judge/fleet/row_baseline.hpp"

#include "judge/references.hpp"
#include "judge/rules/speed.hpp"

namespace hotsoak::fleet {
namespace {

Case case_of(const std::string& workload, const Fields& params, const std::string& label) {
  Case planned{.workload = workload, .params = params, .label = label};
  // A baseline asks only whether the case is bound to a NUMA node, and not to which.
  if (params.has("numa_node") || params.has("src_numa")) planned.memory_node = 0;
  return planned;
}

void scale(Reference& reference, double factor, const std::string& unit) {
  reference.unit = unit;
  reference.expected *= factor;
  reference.floor *= factor;
}

}  // namespace

std::optional<Reference> baseline_for_test(const Baseline& baseline, const Test& test,
                                           const Policy& policy) {
  const DeviceInfo device{
      .name = test.backend == "cpu" ? "cpu" : "gpu", .backend = test.backend, .model = test.model};
  std::optional<ModelBaseline> model = baseline.for_device(device);
  if (!model || test.unit.empty()) return std::nullopt;
  if (test.is_foreign() && !model->name_part.empty()) {
    // torch-hammer's own targets are for whichever pattern it ran.
    for (ExpectedRate& rate : model->rates) {
      if (rate.source.empty()) rate.filter.params.erase("pattern");
    }
  }
  // Our bounds are on our own parameters.
  if (test.is_foreign())
    std::erase_if(model->rates, [](const ExpectedRate& rate) {
      return !rate.filter.at_least.empty() || !rate.filter.multiple_of.empty();
    });
  // torch-hammer counts each image a thousand times.
  const bool counts_images = test.is_foreign() && test.unit == "img/s";
  auto reference =
      baseline_reference(*model, case_of(test.workload, test.params, test.label), device,
                         std::vector<std::string>{counts_images ? "images/s" : test.unit}, policy);
  if (reference && counts_images) scale(*reference, 1000, test.unit);
  return reference;
}

std::optional<Reference> baseline_for_result(const Baseline& baseline, const DeviceInfo& device,
                                             const Record& result, const Policy& policy) {
  const std::optional<ModelBaseline> model = baseline.for_device(device);
  // A baseline's rate is for the precision that was asked.
  if (!model || result.rate() == nullptr || result.facts().fallback_reason) return std::nullopt;
  Case planned = case_of(result.workload, result.params, result.label);
  planned.backend = result.backend;
  auto reference = baseline_reference(*model, planned, device, rate_units_of(result), policy);
  if (reference)
    scale(*reference,
          result.rate()->summary.median / result.metric_in(reference->unit)->summary.median,
          result.rate()->unit);
  return reference;
}

void compare_row(const Reference& reference, bool stays_slow, double granted, Fleet& fleet,
                 Measurement& row) {
  if (!row.is_comparable()) return;
  row.share_of_expected = static_cast<float>(row.rate / reference.expected);
  if (stays_slow && row.outcome != Outcome::passed) return;
  row.outcome = Outcome::passed;
  row.rule = nullptr;
  row.reason = none;
  const Speed speed{.median = row.rate,
                    .at_most = row.at_most,
                    .unhindered = row.unhindered(),
                    .granted = granted};
  if (const Rule* shortfall = shortfall_of(speed, reference.floor))
    fleet.mark(row, *shortfall, shortfall_text(*shortfall, speed, reference));
}

}  // namespace hotsoak::fleet
