#include "results/write/journal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <nlohmann/json.hpp>
#include <random>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "model/stored/json.hpp"
#include "model/stored/json_fields.hpp"

namespace hotsoak {
namespace {

std::filesystem::path place_in(const std::filesystem::path& folder, const std::string& name) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) {
    throw InputError(
        fmt::format("cannot create the results folder {}: {}; name another with --results-dir",
                    folder.string(), error.message()));
  }
  return folder / name;
}

std::string file_name(const std::string& host, std::string time, const std::string& id) {
  std::erase_if(time, [](char letter) { return letter == '-' || letter == ':'; });
  return as_in_file_name(fmt::format("{}-{}-{}.jsonl", host, time, id));
}

std::string line_of(std::string_view type, const Json& content) {
  Json line{{"type", type}};
  line.update(content);
  return dump(line) + '\n';
}

std::string opening_lines(const Plan& plan, const Inventory& system) {
  Json header{{"schema_version", journal_version}};
  header.update(plan);
  return line_of("plan", header) + line_of("system", system);
}

std::string end_line(const std::string& interrupted_by) {
  return line_of("end", {{"interrupted_by", text_or_null(interrupted_by)}});
}

/// In a new folder that no other user can enter. Empty if none can be made.
std::filesystem::path temporary_place_for(const std::filesystem::path& name) {
  std::error_code error;
  std::string folder = std::filesystem::temp_directory_path(error) / "hotsoak-XXXXXX";
  return error || mkdtemp(folder.data()) == nullptr ? "" : folder / name;
}

}  // namespace

Journal::Journal(const std::filesystem::path& folder, const Plan& plan, const Inventory& system)
    : own_{.path = place_in(folder, journal_name(plan))}, spare_{}, series_(plan.devices.size()) {
  text_ = opening_lines(plan, system);
  try {
    own_.file.emplace(own_.path, OutputFile::Mode::create_new).write(text_);
  } catch (const InputError& error) {
    std::error_code ignored;
    if (own_.file) std::filesystem::remove(own_.path, ignored);
    throw InputError(fmt::format("{} (--results-dir moves the journal)", error.what()));
  }
}

std::optional<SensorWindow> Journal::add_reading(const Reading& reading) {
  std::optional<SensorWindow> point = series_.add(reading);
  if (!point) return std::nullopt;
  const std::string line = telemetry_line(*point);
  if (line.empty()) return std::nullopt;
  // An error must outlast a crash of the node.
  if (!point->telemetry.errors().empty()) {
    append(line);
    return point;
  }
  text_ += line;
  // Too frequent to fix anything. The next line of another kind does.
  for (Copy* copy : {&own_, &spare_}) {
    try {
      if (copy->file) copy->file->write_lazily(line);
    } catch (const InputError&) {
      copy->file.reset();
    }
  }
  return point;
}

void Journal::add_partial(const Record& record, const TimelinePoint& latest) {
  const Metric& rate = record.metrics.at("rate");
  const Summary& found = rate.summary;
  append(line_of("partial", {{"case", record.case_id},
                             {"samples", record.samples},
                             {"seconds", shortened(record.seconds.count())},
                             {"latest_rate", shortened(latest.values.at("rate"))},
                             {"metrics",
                              {{"rate",
                                {{"unit", rate.unit},
                                 {"median", shortened(found.median)},
                                 {"mean", shortened(found.mean)},
                                 {"min", shortened(found.min)},
                                 {"max", shortened(found.max)}}}}}}));
}

void Journal::add(const Record& record) { append(line_of("record", record)); }

void Journal::add(const SensorWindow& window) { append(line_of("sensors", window)); }

void Journal::add(const HostWindow& window) { append(line_of("host", window)); }

void Journal::close(const std::string& interrupted_by) { append(end_line(interrupted_by)); }

std::string Journal::problem() const {
  if (own_.error.empty() || !spare_.file) return own_.error;
  return fmt::format("{}; the whole journal is {}", own_.error, spare_.path.string());
}

void Journal::append(const std::string& line) {
  text_ += line;
  if (update(own_, line)) {
    drop_spare();
    return;
  }
  if (spare_.path.empty()) spare_.path = temporary_place_for(own_.path.filename());
  if (!spare_.path.empty()) update(spare_, line);
  std::error_code ignored;
  // One that has fallen behind may still hold more than any other.
  if (!std::filesystem::exists(spare_.path, ignored)) drop_spare();
}

bool Journal::update(Copy& copy, const std::string& latest_line) {
  std::error_code ignored;
  try {
    if (copy.file && std::filesystem::exists(copy.path, ignored)) {
      copy.file->write(latest_line);
    } else {
      // Whole, since a failed write may have left part of a line.
      std::filesystem::create_directories(copy.path.parent_path(), ignored);
      replace_file(copy.path, text_);
      copy.file.emplace(copy.path, OutputFile::Mode::append);
    }
    copy.error.clear();
  } catch (const InputError& error) {
    copy.file.reset();
    copy.error = error.what();
  }
  return copy.file.has_value();
}

void Journal::drop_spare() {
  const std::filesystem::path path = std::exchange(spare_, {}).path;
  std::error_code ignored;
  if (!path.empty()) std::filesystem::remove_all(path.parent_path(), ignored);
}

std::string as_in_file_name(const std::string& text) { return replace_all(text, "/", "_"); }

std::filesystem::path hidden_file_of(const std::string& host, const std::filesystem::path& folder,
                                     std::string_view extension) {
  return std::filesystem::absolute(folder) /
         fmt::format(".{}.{}", as_in_file_name(host), extension);
}

std::string journal_name(const Plan& plan) {
  return file_name(plan.host, plan.started, plan.run_id);
}

std::string journal_text(const Evidence& run) {
  std::string text = opening_lines(run.plan, run.system);
  for (const Record& record : run.records) text += line_of("record", record);
  for (const SensorWindow& window : run.windows) text += line_of("sensors", window);
  for (const auto& [device, window] : run.open_windows) text += line_of("sensors", window);
  for (const HostWindow& window : run.host_windows) text += line_of("host", window);
  return run.finished ? text + end_line(run.interrupted_by) : text;
}

std::filesystem::path write_journal(const std::filesystem::path& folder, const Evidence& run) {
  std::filesystem::path path = place_in(folder, journal_name(run.plan));
  replace_file(path, journal_text(run));
  return path;
}

bool is_name_of_repair(const std::string& name) {
  return name.find("Z-repair") != std::string::npos;
}

std::filesystem::path write_repair(const std::filesystem::path& folder, const Repair& repair) {
  const std::string id = fmt::format("repair{:08x}", std::random_device()());
  std::filesystem::path path = place_in(folder, file_name(repair.host, utc_text(repair.time), id));
  Json content{{"schema_version", schema_version}};
  content.update(repair);
  replace_file(path, line_of("repair", content));
  return path;
}

}  // namespace hotsoak
