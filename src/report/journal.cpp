#include "report/journal.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "core/errors.hpp"
#include "core/json.hpp"

namespace hotsoak {
namespace {

std::filesystem::path new_journal_path(const std::filesystem::path& folder, const Plan& plan) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) {
    throw InputError(
        fmt::format("cannot create the results folder {}: {}; name another with --results-dir",
                    folder.string(), error.message()));
  }
  std::string time = plan.started;
  std::erase_if(time, [](char letter) { return letter == '-' || letter == ':'; });
  std::string host = plan.host;
  std::ranges::replace(host, '/', '_');
  return folder / fmt::format("{}-{}-{}.jsonl", host, time, plan.run_id);
}

std::string line_of(std::string_view type, const Json& content) {
  Json line{{"type", type}};
  line.update(content);
  return dump(line) + '\n';
}

}  // namespace

Journal::Journal(const std::filesystem::path& folder, const Plan& plan, const Inventory& system)
    : path_(new_journal_path(folder, plan)),
      file_(path_, OutputFile::Mode::create_new),
      series_(plan.devices.size()) {
  Json header{{"schema_version", schema_version}};
  header.update(plan);
  file_.write(line_of("plan", header) + line_of("system", system));
}

void Journal::add_reading(const Reading& reading) {
  if (const auto line = series_.add(reading)) file_.write_lazily(*line);
}

void Journal::add_partial(const Record& record, const Moment& latest) {
  const Metric& rate = record.metrics.at("rate");
  const Summary& found = rate.summary;
  file_.write(line_of("partial", {{"case", record.case_id},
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

void Journal::add(const Record& record) { file_.write(line_of("record", record)); }

void Journal::close(const std::string& interrupted_by) {
  file_.write(
      line_of("end", {{"interrupted_by", interrupted_by.empty() ? Json() : Json(interrupted_by)}}));
}

}  // namespace hotsoak
