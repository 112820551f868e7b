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

Journal::Journal(const std::filesystem::path& folder, const Plan& plan, const Fields& system)
    : path_(new_journal_path(folder, plan)), file_(path_, OutputFile::Mode::create_new) {
  Json header{{"schema_version", schema_version}};
  header.update(plan);
  file_.write(line_of("plan", header) + line_of("system", system));
}

void Journal::add_partial(const Record& record) { file_.write(line_of("partial", record)); }

void Journal::add(const Record& record) { file_.write(line_of("record", record)); }

void Journal::close(const std::string& interrupted_by) {
  file_.write(
      line_of("end", {{"interrupted_by", interrupted_by.empty() ? Json() : Json(interrupted_by)}}));
}

}  // namespace hotsoak
