#include "results/read/journal_reader.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "model/stored/json_fields.hpp"
#include "results/read/version1.hpp"

namespace hotsoak::fleet {
namespace {

void require_of_plan(const Plan& plan, std::optional<std::size_t> case_id, std::string_view device,
                     std::string_view what) {
  if ((case_id && *case_id >= plan.cases.size()) || plan.find_device(device) == nullptr)
    throw InputError(fmt::format("the {} is of no case of the plan", what));
}

/// A telemetry line has one number for each gauge: the peak of a temperature, or else the mean.
SensorWindow window_of_line(const Json& line) {
  SensorWindow window = Json{
      {"device", line.at("device")}, {"until_seconds", line.at("seconds")}, {"telemetry", line}};
  for (const auto& [name, value] : line.items()) {
    if (value.is_number() && name != "seconds" && name != "readings")
      window.telemetry.gauges[name] = {.min = value, .mean = value, .max = value};
  }
  return window;
}

}  // namespace

std::size_t version_of(const Json& json, int newest) {
  const std::size_t version = count_at(json, "schema_version");
  if (std::cmp_greater(version, newest))
    throw InputError(fmt::format(
        "its format is version {}, and this hotsoak reads up to {}; upgrade", version, newest));
  return version;
}

void require_consistent(const Evidence& evidence) {
  const Plan& plan = evidence.plan;
  for (std::size_t id = 0; id < plan.cases.size(); ++id) {
    if (plan.cases[id].id != id) throw InputError("the plan's cases are out of order");
    if (plan.find_device(plan.cases[id].device) == nullptr)
      throw InputError("the plan has no device " + plan.cases[id].device);
  }
  for (const Record& record : evidence.records)
    require_of_plan(plan, record.case_id, record.device, "record");
  for (const SensorWindow& window : evidence.windows)
    require_of_plan(plan, window.case_id, window.device, "window of readings");
}

JournalReader::JournalReader(Json plan, bool wants_traces)
    : is_version1_(version_of(plan, journal_version) <= 1), wants_traces_(wants_traces) {
  if (is_version1_) version1::upgrade_plan(plan);
  plan.get_to(run_.evidence.plan);
  // A report shows no score.
  run_.evidence.plan.score_terms.clear();
  require_consistent(run_.evidence);
}

bool JournalReader::take_unparsed(std::string_view line) {
  if (is_version1_ || wants_traces_ || !line.starts_with(R"({"type":"telemetry")")) return false;
  unparsed_readings_.emplace_back(line);
  return true;
}

void JournalReader::take(const std::string& type, Json& json) {
  Evidence& evidence = run_.evidence;
  const Plan& plan = evidence.plan;
  if (type == "system") {
    if (is_version1_) version1::upgrade_system(json);
    evidence.system = json;
  } else if (type == "record") {
    if (is_version1_) version1::upgrade_record(json, latest_reading_[text_at(json, "device")]);
    Record record = json;
    require_of_plan(plan, record.case_id, record.device, "record");
    evidence.add(std::move(record));
  } else if (type == "sensors") {
    SensorWindow window = json;
    require_of_plan(plan, window.case_id, window.device, "window of readings");
    evidence.add(std::move(window));
  } else if (type == "host") {
    evidence.host_windows.push_back(json);
  } else if (type == "partial") {
    const std::size_t id = count_at(json, "case");
    if (id >= plan.cases.size()) throw InputError("the partial result is of no case of the plan");
    evidence.partials[id] =
        blank_record(plan.cases[id], plan.device(plan.cases[id].device), Outcome::not_run, "");
  } else if (type == "telemetry") {
    take_readings(json);
  } else if (type == "end") {
    evidence.finished = true;
    evidence.interrupted_by = text_at(json, "interrupted_by");
  }
}

void JournalReader::take_readings(const Json& line) {
  SensorWindow window = window_of_line(line);
  if (run_.evidence.plan.find_device(window.device) == nullptr) return;
  Seconds& latest = latest_reading_[window.device];
  // Format 1 did not count them. The default is ten a second.
  if (is_version1_)
    window.telemetry.readings =
        static_cast<std::size_t>(std::clamp(10 * (window.until - latest).count(), 1.0, 1e6));
  latest = window.until;
  if (wants_traces_) {
    TimelinePoint& point = run_.traces[window.device].emplace_back(window.until);
    for (const char* name : {"power_w", "temperature_c"}) {
      if (const auto gauge = window.telemetry.gauge(name)) point.values[name] = gauge->mean;
    }
  }
  readings_.push_back(std::move(window));
}

StoredRun JournalReader::finish() && {
  Evidence& evidence = run_.evidence;
  if (!evidence.finished) {
    for (const std::string& text : unparsed_readings_) {
      // The last line of a killed run may be cut short.
      const Json line = Json::parse(text, nullptr, false);
      if (!line.is_discarded()) take_readings(line);
    }
    std::map<std::string, Seconds> closed_until;
    for (const Record& record : evidence.records) {
      if (record.ended_at) closed_until[record.device] = *record.ended_at;
    }
    for (const SensorWindow& window : evidence.windows)
      closed_until[window.device] = std::max(closed_until[window.device], window.until);
    for (const SensorWindow& window : readings_) {
      if (window.until > closed_until[window.device]) evidence.add_readings(window);
    }
  }
  if (is_version1_) {
    std::map<std::string, Telemetry> all_readings;
    for (const SensorWindow& window : readings_)
      all_readings[window.device].append(window.telemetry);
    version1::upgrade_sensors(all_readings, evidence);
  }
  return std::move(run_);
}

}  // namespace hotsoak::fleet
