#include "judge/fleet/rejudge.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "judge/crowding.hpp"
#include "judge/health.hpp"
#include "judge/judge.hpp"
#include "judge/speed.hpp"

namespace hotsoak::fleet {
namespace {

void judge_links(const ModelBaseline& model, DeviceInfo device, Record& judged) {
  if (model.links.empty() || verdict_of(judged.outcome) == Verdict::fail) return;
  for (const auto& [link, count] : model.links) device.identity.set("baseline_" + link, count);
  const std::vector<std::string> faults = links_short_of_baseline(device, judged);
  if (faults.empty()) return;
  judged.outcome = Outcome::unhealthy;
  judged.reason = fmt::format("{}", fmt::join(faults, "; "));
}

}  // namespace

bool is_suspect(const Record& judged) {
  return judged.outcome == Outcome::not_run && judged.reason.ends_with(not_measured_again);
}

void Rejudge::apply(const DeviceInfo& device, Record& judged) {
  const std::optional<ModelBaseline> model = baseline_.for_device(device);
  if (!model) return;
  const bool was_measured =
      judged.outcome == Outcome::passed || judged.outcome == Outcome::slow || is_suspect(judged);
  // A baseline's rate is for the precision that was asked.
  if (was_measured && judged.rate() != nullptr && judged.injected.empty() &&
      !device.identity.has("other_processes") && !judged.details.has("fallback_reason")) {
    std::vector<std::string> units{judged.rate()->unit};
    for (const auto& [name, metric] : judged.metrics) {
      if (name != "rate" && !name.starts_with("latency")) units.push_back(metric.unit);
    }
    DeviceInfo used = device;
    used.backend = judged.backend;
    const Case planned{.workload = judged.workload, .params = judged.params, .label = judged.label};
    if (const auto reference = find(*model, used, planned, units)) {
      std::erase_if(judged.references, [](const Reference& old) { return old.kind != "siblings"; });
      judged.references.push_back(*reference);
      judged.outcome = Outcome::passed;
      judged.reason.clear();
      judge_speed(judged);
      if (judged.outcome == Outcome::slow) excuse_if_crowded(device, judged);
    }
  }
  judge_links(*model, device, judged);
}

std::optional<Reference> Rejudge::reference_of(const Test& test) {
  const bool is_cpu = test.backend == "cpu";
  const DeviceInfo device{
      .name = is_cpu ? "cpu" : "gpu", .backend = test.backend, .model = test.model};
  std::optional<ModelBaseline> model = baseline_.for_device(device);
  if (!model || test.unit.empty()) return std::nullopt;
  if (test.is_foreign() && !model->name_part.empty()) {
    // Its own targets are for whichever pattern it ran.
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
      find(*model, device, {.workload = test.workload, .params = test.params, .label = test.label},
           std::vector<std::string>{counts_images ? "images/s" : test.unit});
  if (reference && counts_images) {
    reference->unit = test.unit;
    reference->expected *= 1000;
    reference->floor *= 1000;
  }
  return reference;
}

void Rejudge::apply(const Reference& reference, RowContext context, Measurement& measured,
                    Texts& texts) {
  if (!measured.is_comparable()) return;
  measured.share_of_expected = static_cast<float>(measured.rate / reference.expected);
  const bool is_slow = measured.at_most < reference.floor;
  if (!is_slow && context.stays_slow) return;
  measured.is_suspect = false;
  measured.outcome = is_slow ? Outcome::slow : Outcome::passed;
  std::string reason = is_slow ? shortfall_text(measured.rate, reference) : "";
  if (is_slow && !context.stays_slow &&
      measured.rate >= reference.floor * measured.unhindered() * context.granted) {
    measured.outcome = Outcome::not_run;
    reason += measured.unhindered() < 1
                  ? cores_were_shared
                  : "; but it had only some of the host's cores, so run it again on all of them";
  }
  measured.reason = texts.add_if_any(reason);
}

std::optional<Reference> Rejudge::find(const ModelBaseline& model, const DeviceInfo& device,
                                       Case planned, std::span<const std::string> units) {
  // Of the node, only that there is one matters here.
  if (planned.params.has("numa_node") || planned.params.has("src_numa")) planned.memory_node = 0;
  std::optional<Reference> reference = reference_for(model, planned, device, units);
  if (!reference) return std::nullopt;
  has_covered_any_ = true;
  reference->kind = "baseline";
  reference->source =
      reference->source.empty() ? "the baseline" : "the baseline (" + reference->source + ')';
  if (reference->floor == 0) reference->floor = reference->expected * (1 - threshold_);
  return reference;
}

}  // namespace hotsoak::fleet
