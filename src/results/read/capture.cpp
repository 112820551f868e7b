#include "results/read/capture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>
#include <memory>

#include "base/ascii.hpp"
#include "base/text.hpp"
#include "results/read/json_reader.hpp"
#include "results/read/log_reader.hpp"
#include "results/read/table_reader.hpp"

namespace hotsoak::fleet {
namespace {

/// Each keeps a reader open, of about a kilobyte.
constexpr std::size_t most_prefixes = 500'000;

/// The lines of one host, or of one file within the file.
class Part {
 public:
  Part(Source source, Collector& collector, std::optional<TableHeader>& latest_header)
      : source_(std::move(source)),
        table_(source_, collector, latest_header),
        log_(source_, collector),
        json_(source_, collector) {}

  void take(const Line& line) {
    if (!table_.is_in_a_cell() && json_.wants(line.text)) {
      json_.take(line);
      content_ = std::max(content_, Content::start_of_results);
    } else if (const auto message = log_message(line.text)) {
      log_.take({.text = *message, .number = line.number});
      content_ = std::max(content_, message->starts_with("Using device") ? Content::start_of_results
                                                                         : Content::other_text);
    } else if (!trim(line.text).empty() || table_.is_in_a_cell()) {
      table_.take(line);
      content_ = std::max(content_, Content::other_text);
      if (first_text_line_ == 0) first_text_line_ = line.number;
    }
  }

  Content finish() {
    const bool has_rows = table_.finish();
    const bool has_log = log_.finish();
    const bool has_json = json_.finish();
    if (const auto stray = table_.stray_row(); stray && table_.has_header())
      throw source_.error_at(*stray, "a row comes before the header; move the header to the top");
    if (has_rows || has_log || has_json) return Content::results;
    if (json_.saw_other_kind()) return Content::other_json;
    return table_.has_header() ? Content::start_of_results : content_;
  }

  [[nodiscard]] const Source& source() const { return source_; }
  [[nodiscard]] bool is_in_a_cell() const { return table_.is_in_a_cell(); }
  [[nodiscard]] std::size_t first_text_line() const { return first_text_line_; }

 private:
  Source source_;
  TableReader table_;
  LogReader log_;
  JsonReader json_;
  Content content_ = Content::nothing;
  std::size_t first_text_line_ = 0;
};

/// Removes `node01: ` from the line and returns `node01`; empty if it has no such prefix.
std::string_view take_prefix(std::string_view& line) {
  const std::size_t start = std::min(line.find_first_not_of(' '), line.size());
  std::size_t end = start;
  const auto is_of_a_name = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '-' ||
           letter == '.' || letter == '_' || letter == '@';
  };
  while (end < line.size() && is_of_a_name(line[end])) ++end;
  const std::string_view rest = line.substr(end);
  if (end == start || (rest != ":" && !rest.starts_with(": "))) return {};
  const std::string_view prefix = line.substr(start, end - start);
  line = rest.substr(std::min<std::size_t>(2, rest.size()));
  return prefix;
}

std::string_view file_named_by(std::string_view line) {
  if (line.starts_with("file: ")) return trim(line.substr(6));
  const bool is_banner = line.size() > 8 && line.starts_with("==> ") && line.ends_with(" <==");
  return is_banner ? line.substr(4, line.size() - 8) : "";
}

class Capture {
 public:
  Capture(const Source& source, Collector& collector) : source_(&source), collector_(&collector) {}

  void take(Line line) {
    if (plain_ != nullptr && plain_->is_in_a_cell()) {
      plain_->take(line);
      return;
    }
    std::string_view prefix = file_named_by(line.text).empty() ? take_prefix(line.text) : "";
    if (const std::string_view name = file_named_by(line.text); !name.empty()) {
      start_part(prefix, name);
      return;
    }
    if (prefix.empty() && plain_ != nullptr) {
      plain_->take(line);
      return;
    }
    const auto found = parts_.find(prefix);
    if (found == parts_.end() && parts_.size() > most_prefixes)
      throw source_->error_at(
          line.number, fmt::format("its lines have over {} prefixes, the limit", most_prefixes));
    (found == parts_.end() ? start_part(prefix, "") : *found->second).take(line);
  }

  Content finish() {
    for (auto& [prefix, part] : parts_) close(prefix, *part);
    if (content_ == Content::results) {
      for (const Source& source : empty_files_)
        collector_->lacks_results(source, "has no result for it");
    }
    for (const auto& [source, line] : silent_) {
      // `Warning: ` is no host, and neither is `pdsh@login1: ` or a rank's number.
      const std::string& name = source.part;
      const bool is_a_host = std::ranges::any_of(name, is_digit) && name == source.host &&
                             name.find('@') == std::string::npos;
      if (!heard_.empty() && !heard_.contains(name) && is_a_host) {
        collector_->lacks_results(source, "has no result from it");
      } else if (content_ == Content::results && line > first_result_line_) {
        collector_->pass_over_line(source, line);
      }
    }
    return content_;
  }

 private:
  Part& start_part(std::string_view prefix, std::string_view file) {
    Source source{.file = source_->file, .host = source_->host, .part = std::string(prefix)};
    if (!file.empty()) {
      source.part += '\n' + std::string(file);
      source.host = host_in_file_name(std::string(file));
      if (source.host.empty()) source.host = std::filesystem::path(file).stem();
    }
    if (!prefix.empty())
      source.host = std::ranges::all_of(prefix, is_digit) ? "rank" + std::string(prefix)
                                                          : std::string(prefix);
    std::unique_ptr<Part>& part = parts_[std::string(prefix)];
    if (part) close(prefix, *part);
    part = std::make_unique<Part>(std::move(source), *collector_, latest_header_);
    if (prefix.empty()) plain_ = part.get();
    return *part;
  }

  void close(std::string_view prefix, Part& part) {
    const Content content = part.finish();
    content_ = std::max(content_, content);
    const bool is_a_file = part.source().part != prefix;
    if (content == Content::results) {
      first_result_line_ = std::min(first_result_line_, part.first_text_line());
      if (!prefix.empty()) heard_.emplace(prefix);
    } else if (is_a_file && content != Content::other_json) {
      empty_files_.push_back(part.source());
    } else if (!prefix.empty()) {
      silent_.emplace_back(part.source(), part.first_text_line());
    }
  }

  const Source* source_;
  Collector* collector_;
  std::optional<TableHeader> latest_header_;
  std::map<std::string, std::unique_ptr<Part>, std::less<>> parts_;
  /// That of the lines with no prefix.
  Part* plain_ = nullptr;
  Content content_ = Content::nothing;
  /// The prefixes that have results.
  std::set<std::string> heard_;
  std::size_t first_result_line_ = std::numeric_limits<std::size_t>::max();
  std::vector<Source> empty_files_;
  /// Prefixes with no result, and their first lines.
  std::vector<std::pair<Source, std::size_t>> silent_;
};

}  // namespace

Content read_capture(TextFile& file, const Source& source, Collector& collector) {
  Capture capture(source, collector);
  while (const auto line = file.next()) capture.take(*line);
  return capture.finish();
}

}  // namespace hotsoak::fleet
