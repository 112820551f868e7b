#include "cli/commands/stored_results.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "platform/files.hpp"
#include "platform/installation.hpp"
#include "platform/out_of_memory.hpp"
#include "results/read/result_files.hpp"
#include "results/read/text_file.hpp"

namespace hotsoak {
namespace {

/// A forgotten name must not cost a result: `report --json a.json b.json`.
void refuse_to_replace_results(const std::string& place, std::string_view key) {
  std::error_code ignored;
  if (is_standard_output(place) || !std::filesystem::is_regular_file(place, ignored)) return;
  fleet::TextFile file(place);
  for (auto line = file.next(); line && line->number <= 4; line = file.next()) {
    const auto has = [&](std::string_view text) {
      return line->text.find(text) != std::string_view::npos;
    };
    if (std::ranges::any_of(std::array{"\"run_id\"", "\"metadata\"", "run_id,host,",
                                       "hostname,gpu,", "test,dtype,", " INFO    "},
                            has))
      throw InputError(fmt::format("{} would replace the results in {}; name another file",
                                   flag_of(key), place));
  }
}

void require_name_of_page(const std::string& place) {
  const std::string extension = lower_case(std::filesystem::path(place).extension().string());
  if (extension == ".html" || extension == ".htm" || is_standard_output(place) || is_stream(place))
    return;
  throw InputError(
      fmt::format("-o writes a page in HTML, so its name must end in .html, and not be {}{}", place,
                  extension == ".json" ? "; for JSON, give --json" : ""));
}

}  // namespace

fleet::Fleet read_stored(std::span<const std::string> paths, const fleet::Criteria& criteria,
                         std::span<const std::filesystem::path> ignored) {
  if (paths.empty())
    throw InputError("name the results: files, or folders such as hotsoak-results");
  exit_when_out_of_memory();
  return fleet::read_results(paths, criteria, ignored);
}

void write_to(const std::string& place, std::string_view text) {
  if (is_standard_output(place)) {
    write_standard_output(text);
  } else if (is_stream(place)) {
    OutputFile(place, OutputFile::Mode::append).write(text);
  } else {
    replace_file(place, text);
  }
}

std::vector<std::filesystem::path> files_named_in(const Fields& settings) {
  // A shell may have sent either into the folder of results.
  std::vector<std::filesystem::path> files{"/dev/stdout", "/dev/stderr"};
  for (const char* key : {"output", "json", "baseline", "node_map", "policy"}) {
    if (settings.has(key)) files.emplace_back(settings.text(key));
  }
  for (const char* key : {"output", "json"})
    refuse_to_replace_results(settings.text_or_empty(key), key);
  return files;
}

StoredOutputs::StoredOutputs(const Fields& settings, std::string_view frame)
    : json_place_(settings.text_or_empty("json")), page_place_(settings.text_or_empty("output")) {
  if (page_place_.empty()) return;
  const auto normal = [](const std::string& place) {
    return std::filesystem::absolute(place).lexically_normal();
  };
  if (!json_place_.empty() && json_place_ != "/dev/null" &&
      normal(page_place_) == normal(json_place_))
    throw InputError(
        fmt::format("--output and --json both name {}; give each its own file", json_place_));
  refuse_to_replace_results(page_place_, "output");
  require_name_of_page(page_place_);
  page_.emplace(installed_folder("share/hotsoak/report"), frame);
}

bool StoredOutputs::takes_standard_output() const {
  return is_standard_output(json_place_) || is_standard_output(page_place_);
}

Style StoredOutputs::style() const { return Style::of(takes_standard_output() ? stderr : stdout); }

void StoredOutputs::say(std::string_view text) const {
  (takes_standard_output() ? write_standard_error : write_standard_output)(text);
}

}  // namespace hotsoak
