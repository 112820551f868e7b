#include "results/read/journal_reader.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "results/read/json_view.hpp"
#include "results/read/text_file.hpp"
#include "results/read/version1.hpp"

namespace hotsoak::fleet {
namespace {

void require_of_plan(const Plan& plan, std::optional<std::size_t> case_id, std::string_view device,
                     std::string_view what) {
  if ((case_id && *case_id >= plan.cases.size()) || plan.find_device(device) == nullptr)
    throw InputError(fmt::format("the {} belongs to no case in the plan", what));
}

/// It has the line's events, and not its gauges.
SensorWindow window_of_line(const JsonView& line) {
  SensorWindow window{.device = stored::member_at<std::string>(line, "device"),
                      .until = stored::member_at<Seconds>(line, "seconds")};
  stored::read_members(line, window.telemetry);
  return window;
}

/// A telemetry line has one number for each gauge: the peak of a temperature, or else the mean.
void add_gauges(const JsonView& line, Telemetry& telemetry) {
  for_each_member(line, [&](std::string_view name, const JsonView& value) {
    if (!value.is_number() || name == "seconds" || name == "readings") return;
    const auto number = value.get<double>();
    telemetry.gauges[std::string(name)] = {.min = number, .mean = number, .max = number};
  });
}

std::size_t checked_version(std::size_t version, int newest) {
  if (std::cmp_greater(version, newest))
    throw InputError(fmt::format(
        "its format is version {}, and this hotsoak reads up to {}; upgrade", version, newest));
  return version;
}

}  // namespace

std::size_t version_of(const Json& json, int newest) {
  return checked_version(count_at(json, "schema_version"), newest);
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

JournalReader::JournalReader(const JsonView& plan, bool wants_traces)
    : is_version1_(checked_version(stored::member_at<std::size_t>(plan, "schema_version"),
                                   journal_version) <= 1),
      wants_traces_(wants_traces) {
  stored::read_members(plan, run_.evidence.plan);
  if (is_version1_) {
    version1::upgrade_plan(stored::member_at<std::vector<Fields>>(plan, "findings"),
                           run_.evidence.plan);
  } else {
    run_.evidence.plan.policy = stored::member_at<Policy>(plan, "policy");
  }
  // A report shows no score.
  run_.evidence.plan.score_terms.clear();
  require_consistent(run_.evidence);
  run_.evidence.records.reserve(run_.evidence.plan.cases.size());
}

bool JournalReader::take_unparsed(std::string_view line) {
  if (is_version1_ || wants_traces_ || !line.starts_with(R"({"type":"telemetry")")) return false;
  telemetry_lines_.emplace_back(line);
  return true;
}

void JournalReader::take(const JsonView& json, std::string_view line) {
  Evidence& evidence = run_.evidence;
  const Plan& plan = evidence.plan;
  const std::string_view type = text_in(json, "type");
  if (type == "system") {
    stored::read_inventory(json, evidence.system = {});
    if (is_version1_) version1::upgrade_system(evidence.system);
  } else if (type == "record") {
    Record record;
    stored::read_members(json, record);
    require_of_plan(plan, record.case_id, record.device, "record");
    if (is_version1_) version1::upgrade_record(record, events_[record.device].until);
    evidence.add(std::move(record));
  } else if (type == "sensors") {
    SensorWindow window;
    stored::read_members(json, window);
    require_of_plan(plan, window.case_id, window.device, "window of readings");
    evidence.add(std::move(window));
  } else if (type == "host") {
    stored::read_members(json, evidence.host_windows.emplace_back());
  } else if (type == "partial") {
    const auto id = stored::member_at<std::size_t>(json, "case");
    if (id >= plan.cases.size())
      throw InputError("the partial result belongs to no case in the plan");
    evidence.partials[id] =
        blank_record(plan.cases[id], plan.device(plan.cases[id].device), Outcome::not_run, "");
  } else if (type == "telemetry") {
    telemetry_lines_.emplace_back(line);
    take_readings(json);
  } else if (type == "end") {
    evidence.finished = true;
    evidence.interrupted_by = text_in(json, "interrupted_by");
  }
}

void JournalReader::take_readings(const JsonView& json) {
  const auto device = stored::member_at<std::string>(json, "device");
  if (run_.evidence.plan.find_device(device) == nullptr) return;
  if (is_version1_) {
    const SensorWindow window = window_of_line(json);
    SensorWindow& so_far = events_[device];
    so_far.until = window.until;
    so_far.telemetry.append(window.telemetry);
  }
  if (!wants_traces_) return;
  TimelinePoint& point =
      run_.traces[device].emplace_back(stored::member_at<Seconds>(json, "seconds"));
  for (const char* name : {"power_w", "temperature_c"}) {
    if (const auto gauge = member_of(json, name); gauge && gauge->is_number())
      point.values[name] = gauge->get<double>();
  }
}

/// Of the readings that no record or window holds.
void JournalReader::add_open_windows() {
  Evidence& evidence = run_.evidence;
  std::map<std::string, Seconds> closed_until;
  for (const Record& record : evidence.records) {
    if (record.ended_at) closed_until[record.device] = *record.ended_at;
  }
  for (const SensorWindow& window : evidence.windows)
    closed_until[window.device] = std::max(closed_until[window.device], window.until);
  std::map<std::string, Seconds> latest;
  JsonParser parser;
  for (const std::string& text : telemetry_lines_) {
    // The last line of a killed run may be cut short.
    const std::optional<JsonView> line = parser.parse(text);
    if (!line) continue;
    SensorWindow window = window_of_line(*line);
    if (evidence.plan.find_device(window.device) == nullptr) continue;
    add_gauges(*line, window.telemetry);
    const Seconds length = window.until - std::exchange(latest[window.device], window.until);
    // Format 1 did not count them. The default is ten a second.
    if (is_version1_)
      window.telemetry.readings =
          static_cast<std::size_t>(std::clamp(10 * length.count(), 1.0, 1e6));
    if (window.until > closed_until[window.device]) evidence.add_readings(window);
  }
}

StoredRun JournalReader::finish() && {
  if (!has_ended()) add_open_windows();
  if (is_version1_) version1::upgrade_sensors(events_, run_.evidence);
  return std::move(run_);
}

std::optional<StoredRun> read_whole_journal(const std::filesystem::path& path, bool wants_traces) {
  TextFile file(path);
  JsonParser parser;
  std::optional<JournalReader> journal;
  while (const std::optional<Line> line = file.next()) {
    if (journal && journal->has_ended()) return std::nullopt;
    // The general reader takes a long line, since it limits the values and runs on one thread.
    if (line->text.size() > mebibytes(4).count) return std::nullopt;
    if (journal && journal->take_unparsed(line->text)) continue;
    const std::optional<JsonView> json = parser.parse(line->text);
    const std::string_view type = json ? text_in(*json, "type") : "";
    if (!json || type.empty() || type == "repair" || (type == "plan") == journal.has_value())
      return std::nullopt;
    if (journal) {
      journal->take(*json, line->text);
    } else {
      journal.emplace(*json, wants_traces);
    }
  }
  if (!journal || !journal->has_ended()) return std::nullopt;
  return std::move(*journal).finish();
}

}  // namespace hotsoak::fleet
