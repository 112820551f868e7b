#include "results/read/json_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "model/stored/json_fields.hpp"
#include "results/read/json_view.hpp"
#include "results/read/torch_hammer_json.hpp"
#include "results/read/version1.hpp"
#include "results/stored_evidence.hpp"

namespace hotsoak::fleet {
namespace {

void read_own(const Json& json, Collector& collector) {
  version_of(json, schema_version);
  if (!json.contains("evidence")) {
    collector.add_run(version1::stated_run(json));
    return;
  }
  StoredRun run{.evidence = evidence_in(json)};
  require_consistent(run.evidence);
  collector.add_run(std::move(run), Collector::Format::json);
}

/// The library's messages start with a code that means nothing to our users.
std::string_view message_of(const std::exception& error) {
  const std::string_view text = error.what();
  return text.starts_with("[json.") ? text.substr(text.find("] ") + 2) : text;
}

}  // namespace

bool JsonReader::wants(std::string_view line) const {
  if (document_.is_open() || journal_) return true;
  const std::size_t first = line.find_first_not_of(" \t");
  if (first == std::string_view::npos || line[first] != '{') return false;
  const std::string_view rest = trim(line.substr(first + 1));
  return rest.empty() || rest.starts_with('"') || rest.starts_with('}');
}

void JsonReader::take(const Line& line) {
  const std::string_view text = trim(line.text);
  const bool is_first = !document_.is_open();
  if (is_first && text.empty()) return;
  constexpr std::string_view opening = R"({"type":"plan")";
  const bool starts_a_journal =
      text.starts_with(opening) || (is_first && !line.is_ended && opening.starts_with(text));
  if (cut_line_ && !starts_a_journal)
    throw source_->error_at(*cut_line_,
                            "the line is incomplete, and is not the journal's last line");
  cut_line_.reset();
  if (is_first) {
    document_.clear();
    first_line_ = line.number;
  }
  if (journal_ && journal_->take_unparsed(text)) return;
  try {
    document_.add(text);
  } catch (const InputError& error) {
    throw source_->error_at(first_line_, error.what());
  }
  if ((journal_ || starts_a_journal) && (document_.is_open() || !text.starts_with('{'))) {
    cut_line_ = line.number;
    document_.clear();
  } else if (!document_.is_open()) {
    read_document();
  }
}

Json JsonReader::parse_document() const {
  try {
    return Json::parse(document_.text(), nullptr, true, true);
  } catch (const Json::exception& error) {
    const auto* syntax = dynamic_cast<const Json::parse_error*>(&error);
    const auto before =
        std::string_view(document_.text()).substr(0, syntax == nullptr ? 0 : syntax->byte - 1);
    const std::string_view why = message_of(error);
    throw source_->error_at(
        first_line_ + static_cast<std::size_t>(std::ranges::count(before, '\n')),
        fmt::format("not valid JSON: {:.200}", trim(why.substr(why.find(": ") + 1))));
  }
}

void JsonReader::read_document() {
  const Json json = parse_document();
  const std::string type = json.contains("type") && json["type"].is_string() ? json["type"] : "";
  if (type == "plan") close_journal();
  try {
    if (type == "repair") {
      version_of(json, schema_version);
      collector_->fleet().repairs.push_back(json);
    } else if (type == "plan" || journal_) {
      take_journal_line(dump(json));
    } else if (type == "record" || type == "system" || type == "end") {
      throw InputError("it belongs to a journal whose first line, the plan, is missing");
    } else if (json.contains("results") || json.contains("finished")) {
      read_own(json, *collector_);
    } else if (json.contains("metadata") && json.contains("gpus")) {
      read_torch_hammer_json(json, *source_, first_line_, *collector_);
    } else {
      saw_other_kind_ = true;
      return;
    }
  } catch (const std::exception& error) {
    throw source_->error_at(first_line_, message_of(error));
  }
  has_results_ = true;
  if (type == "end") close_journal();
}

void JsonReader::take_journal_line(const std::string& line) {
  JsonParser parser;
  const std::optional<JsonView> json = parser.parse(line);
  // The text is strict JSON by now.
  if (!json) throw std::bad_alloc();
  if (journal_) {
    journal_->take(*json, line);
    return;
  }
  journal_ = std::make_unique<JournalReader>(*json, collector_->builder().criteria().wants_traces);
  journal_line_ = first_line_;
}

void JsonReader::close_journal() {
  const std::unique_ptr<JournalReader> journal = std::move(journal_);
  if (!journal) return;
  try {
    collector_->add_run(std::move(*journal).finish(), Collector::Format::journal);
  } catch (const std::exception& error) {
    throw source_->error_at(journal_line_, message_of(error));
  }
}

bool JsonReader::finish() {
  if (document_.is_open())
    throw source_->error_at(first_line_, "the JSON that starts here is cut short");
  close_journal();
  return has_results_;
}

}  // namespace hotsoak::fleet
