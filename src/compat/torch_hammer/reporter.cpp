#include "compat/torch_hammer/reporter.hpp"

#include <fmt/format.h>

#include "compat/local_time.hpp"

namespace hotsoak::compat::hammer {
namespace {

constexpr std::string_view tag = "torch-hammer";
constexpr std::string_view parent_tag = "torch-hammer-mgpu";

Results no_results(const Translation& translation) {
  Results results{.translation = &translation};
  for (const DeviceInfo& device : translation.plan.devices) {
    results.latest_readings[device.name] = {};
    results.whole_run[device.name] = {};
  }
  return results;
}

}  // namespace

Reporter::Reporter(const Translation& translation, const Inventory& system, OutputErrors& errors)
    : translation_(&translation),
      errors_(&errors),
      results_(no_results(translation)),
      syslog_(translation.plan, errors),
      log_(translation, errors),
      exports_(results_, system.libraries, errors) {
  for (const DeviceInfo& device : translation.plan.devices)
    watched_.emplace(device.name, Watched{.progress = {translation, device, log_}});
}

void Reporter::run_started(std::span<const Finding> /*findings*/) {
  const std::vector<DeviceInfo>& devices = translation_->plan.devices;
  log_opening(*translation_, log_);
  print_if_compact(compact_header(*translation_));
  if (devices.size() > 1) syslog_.send_start(parent_tag, devices.size());
  for (const DeviceInfo& device : devices) syslog_.send_start(tag, device.is_gpu() ? 1 : 0);
}

void Reporter::case_started(const Case& planned) {
  // It runs again only as a background load.
  if (results_.cases.contains(planned.id)) return;
  tracks_.insert_or_assign(
      planned.id,
      Track{.means = LateMeans(translation_->settings.values.count("skip_telemetry_first_n")),
            .per_rate = translation_->wording_of(planned.id).per_rate});
  watched_.at(planned.device).progress.start(planned, ended_.contains(planned.id));
}

void Reporter::sample_taken(const Case& planned, const message::Sample& sample) {
  if (results_.cases.contains(planned.id)) return;
  Track& track = tracks_.at(planned.id);
  Watched& watched = watched_.at(planned.device);
  watched.loaded_by = planned.id;
  const DeviceInfo& device = translation_->plan.device(planned.device);
  const double performance = sample.rate * track.per_rate;
  Fields telemetry =
      telemetry_of(device, translation_->plan.host, results_.latest_readings.at(device.name));
  watched.progress.add(planned, sample.number, performance, telemetry);

  const std::size_t number = sample.number - 1;
  if (!device.is_gpu() || !translation_->settings.values.has("json_output") ||
      number % track.stride != 0)
    return;
  track.iterations.push_back({.number = number,
                              .timestamp = local_time("%FT%T", 6),
                              .performance = performance,
                              .telemetry = std::move(telemetry)});
  // Unlike torch-hammer, thin `iteration_telemetry` evenly, so that a long run's JSON stays small.
  constexpr std::size_t most_kept = 1000;
  if (track.iterations.size() <= most_kept) return;
  track.stride *= 2;
  std::erase_if(track.iterations,
                [&](const Iteration& kept) { return kept.number % track.stride != 0; });
}

void Reporter::reading_taken(const Reading& reading) {
  results_.latest_readings[reading.device] = reading;
  Watched& watched = watched_.at(reading.device);
  watched.whole_run.add(reading, true);
  // One that was asked for is from after the load.
  if (reading.requested) watched.loaded_by.reset();
  if (watched.loaded_by) tracks_.at(*watched.loaded_by).means.add(reading);
}

void Reporter::case_ended(const CaseResult& record) {
  watched_.at(record.device).loaded_by.reset();
  ended_.insert(record.case_id);
}

void Reporter::results_settled(std::span<const CaseResult> records) {
  // A fault that no case shows has no row in these formats, and is logged at the end.
  const auto is_of_a_case = [&](const CaseResult& record) {
    return record.case_id < translation_->plan.cases.size();
  };
  records = {records.begin(), std::ranges::partition_point(records, is_of_a_case)};
  std::vector<bool> had_row;
  for (CaseResult record : records) {
    const std::size_t id = record.case_id;
    auto track = tracks_.extract(id);
    if (track) track.mapped().means.replace_means_in(record.telemetry);
    had_row.push_back(results_.cases.contains(id));
    Result& result =
        results_.cases.insert_or_assign(id, result_of(*translation_, std::move(record)))
            .first->second;
    if (track) result.iterations = std::move(track.mapped().iterations);
  }
  for (std::size_t i = 0; i < records.size(); ++i) {
    const Result& result = results_.cases.at(records[i].case_id);
    log_result(results_, result, log_);
    if (!had_row[i]) print_if_compact(compact_row(*translation_, result));
    Columns columns = result_columns(translation_->plan, result.record, result.wording,
                                     translation_->is_verbose());
    columns.emplace_back("efficiency_pct", with_decimals(result.efficiency, 1));
    syslog_.send_result(tag, result.record, std::move(columns), result.is_inefficient);
    exports_.note_change();
  }
  for (const auto& [device, watched] : watched_)
    results_.whole_run[device] = TelemetryWindow(watched.whole_run).take();
  exports_.update_if_due();
}

void Reporter::print_if_compact(const std::string& text) {
  if (translation_->settings.values.flag("compact"))
    errors_->attempt([&] { write_standard_output(text); });
}

void Reporter::end_syslog(const Judgement& judgement) {
  const std::vector<DeviceInfo>& devices = translation_->plan.devices;
  for (const DeviceInfo& device : devices) syslog_.send_end(tag, judgement, device.name);
  if (devices.size() > 1) syslog_.send_end(parent_tag, judgement);
}

void Reporter::finish(const Conclusion& conclusion) {
  const Judgement& judgement = conclusion.result.judgement;
  const Verdict verdict = judgement.verdict;
  results_.verdict = verdict;
  results_.findings = judgement.findings;
  exports_.update();
  end_syslog(judgement);
  for (const CaseResult& result :
       std::span(judgement.results).subspan(translation_->plan.cases.size()))
    log_.error(
        fmt::format("[FAIL] {}: {} [{}]", result.device, result.reason, result.codes.front()));
  if (conclusion.signal) log_.error("[FAIL] Interrupted by " + signal_name(*conclusion.signal));
  log_closing(results_,
              verdict == Verdict::pass && !conclusion.signal && errors_->all().empty() &&
                  conclusion.output_errors.empty(),
              log_);
  if (translation_->plan.devices.size() > 1) log_summary(results_, log_);
  exports_.announce(log_);
  log_.info("Journal: " + conclusion.result.journal);
}

}  // namespace hotsoak::compat::hammer
