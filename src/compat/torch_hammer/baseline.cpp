#include <fmt/format.h>

#include <algorithm>

#include "base/upper_case.hpp"
#include "compat/torch_hammer/translation.hpp"
#include "plan/files/baseline_file.hpp"
#include "workloads/workload.hpp"

namespace hotsoak::compat::hammer {
namespace {

/// The first whose name is a part of the device's, in any letter case.
std::optional<ModelBaseline> model_for(Baseline baseline, DeviceInfo device) {
  for (ModelBaseline& model : baseline.models) model.name_part = upper_case(model.name_part);
  device.model = upper_case(device.model);
  device.identity.set("architecture", upper_case(device.identity.text_or_empty("architecture")));
  return baseline.for_device(device);
}

bool counts_differently(const Case& planned) {
  return planned.workload == "conv" || planned.workload == "fft" ||
         (planned.workload == "attention" && is_complex(planned.params.dtype()));
}

class Referee {
 public:
  explicit Referee(Translation& translation)
      : translation_(&translation),
        usual_percent_(translation.settings.values.real("efficiency_warn_pct")) {}

  /// Returns whether the model says anything of the case.
  bool refer(const ModelBaseline& model, Case& planned) {
    const DeviceInfo& device = translation_->plan.device(planned.device);
    std::optional<Expectation> expectation = target_for(model, planned, device);
    if (!expectation) expectation = peak_for(model, planned);
    if (!expectation) return false;
    translation_->expectations[planned.id] = *expectation;
    if (!expectation->is_target && !can_near_its_peak(planned, device)) return true;
    planned.references = {
        {.kind = ReferenceKind::baseline,
         .source = expectation->is_target ? "the baseline's target" : "the baseline's peak",
         .unit = std::string(find_workload(planned.workload).work(planned.params)[0].unit.name),
         .expected = expectation->rate,
         .floor = expectation->rate * expectation->least_percent / 100}};
    return true;
  }

 private:
  /// A target is in the counts that this run prints.
  std::optional<Expectation> target_for(const ModelBaseline& model, const Case& planned,
                                        const DeviceInfo& device) {
    const auto target = std::ranges::find_if(model.rates, [&](const ExpectedRate& rate) {
      return rate.source.empty() && rate.filter.accepts(planned, device);
    });
    if (target == model.rates.end()) return std::nullopt;
    const Wording wording = translation_->wording_of(planned.id);
    const std::string hint = fmt::format(
        "{}: this target is compared with correct counts; if it is one of torch-hammer's own "
        "figures for {}, add --legacy-counts",
        target->origin, wording.benchmark);
    if (counts_differently(planned) && !translation_->settings.values.flag("legacy_counts") &&
        std::ranges::count(translation_->notices, hint) == 0)
      translation_->notices.push_back(hint);
    const bool has_own_floor =
        target->floor_share > 0 &&
        !(translation_->settings.was_given("efficiency_warn_pct") &&
          translation_->settings.origin_of("efficiency_warn_pct").starts_with("--"));
    return Expectation{.is_target = true,
                       .rate = target->rate / wording.per_rate,
                       .least_percent = has_own_floor ? 100 * target->floor_share : usual_percent_};
  }

  [[nodiscard]] std::optional<Expectation> peak_for(const ModelBaseline& model,
                                                    const Case& planned) const {
    const Workload& workload = find_workload(planned.workload);
    if (workload.limit == nullptr || planned.workload == "spmm") return std::nullopt;
    const Limit limit = workload.limit(planned.params);
    const auto peak = model.peaks.find(limit.name);
    if (peak == model.peaks.end()) return std::nullopt;
    // With the default, these give torch-hammer's limits of 49% and 59.5%.
    double leniency = limit.name == "memory" ? 0.7 : 1;
    if (planned.workload == "conv" || planned.workload == "fft") leniency = 0.85;
    return Expectation{.rate = peak->second.rate / limit.per_rate,
                       .least_percent = usual_percent_ * leniency};
  }

  /// The rest fall short of a peak on healthy hardware, so for them it only warns.
  static bool can_near_its_peak(const Case& planned, const DeviceInfo& device) {
    return planned.workload == "gemm" ||
           (planned.workload == "memory" && planned.params.text("pattern") != "random" &&
            Bytes{planned.params.count("size")} > device.cache);
  }

  Translation* translation_;
  double usual_percent_;
};

void refer_to(const Baseline& baseline, const std::string& path, Translation& translation) {
  std::ranges::copy(baseline.warnings, std::back_inserter(translation.notices));
  Referee referee(translation);
  for (const DeviceInfo& device : translation.plan.devices) {
    const std::optional<ModelBaseline> model = model_for(baseline, device);
    bool covered = device.fault.has_value();
    for (Case& planned : translation.plan.cases) {
      if (model && planned.device == device.name) covered |= referee.refer(*model, planned);
    }
    if (covered) continue;
    translation.notices.push_back(fmt::format("{} has no {} {} ({})", path,
                                              model ? "figure for what runs on" : "model for",
                                              label_of(device), model_of(device)));
  }
}

}  // namespace

void finish_plan(PlanBuilder& builder, Translation& translation) {
  const std::string path = translation.settings.values.text_or_empty("baseline_file");
  if (translation.settings.values.flag("no_validation")) {
    translation.plan = builder.finish();
    for (Case& planned : translation.plan.cases) planned.references.clear();
    return;
  }
  const Baseline baseline =
      path.empty() ? Baseline{} : read_baseline(path, BaselineUse::as_written);
  const bool is_ours = path.empty() || baseline.models.front().name_part.empty();
  translation.plan = builder.finish(is_ours ? path : "");
  if (!is_ours) refer_to(baseline, path, translation);
  for (const Notice& notice : translation.plan.notices)
    translation.notices.push_back(
        fmt::format("{}: {}", notice.device.empty() ? "baseline" : notice.device, notice.text));
}

}  // namespace hotsoak::compat::hammer
