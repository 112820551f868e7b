#include "results/read/collector.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "base/ascii.hpp"
#include "base/text.hpp"
#include "judge/rules/run.hpp"
#include "results/read/cells.hpp"

namespace hotsoak::fleet {
namespace {

constexpr std::size_t most_named = 5;

std::string first_few(std::span<const std::string> names, std::size_t count) {
  return fmt::format("{}{}", fmt::join(names.first(std::min(names.size(), most_named)), ", "),
                     count > most_named ? "..." : "");
}

/// `9` in the form stands for any digit.
bool has_form(std::string_view text, std::string_view form) {
  return std::ranges::equal(text, form, [](char letter, char wanted) {
    return wanted == '9' ? is_digit(letter) : letter == wanted;
  });
}

std::string key_of(std::string_view host, std::string_view run_id) {
  return fmt::format("{} {}", host, run_id);
}

}  // namespace

InputError Source::error_at(std::size_t line, std::string_view problem) const {
  return InputError{fmt::format("{}:{}: {}", file, line, problem)};
}

void Source::require_short(const Line& row) const {
  if (row.text.size() > longest_row.count)
    throw error_at(row.number, "the row is over the limit of " + format_bytes(longest_row));
}

bool Collector::has_fuller(const std::string& key, Format format) {
  const auto known = whole_runs_.find(key);
  if (known == whole_runs_.end() || known->second <= format) return false;
  repeated_runs_.insert(key);
  return true;
}

void Collector::note_whole(const std::string& key, Format format) {
  whole_runs_.try_emplace(key, format);
  if (unfinished_runs_.erase(key) > 0) repeated_runs_.insert(key);
}

void Collector::add_whole_journal(JudgedRun& run, const SensorTraces& traces) {
  note_whole(key_of(run.evidence.plan.host, run.evidence.plan.run_id), Format::journal);
  builder_.add_run(run, traces);
}

void Collector::add_run(StoredRun run, Format format) {
  const std::string key = key_of(run.evidence.plan.host, run.evidence.plan.run_id);
  if (has_fuller(key, format)) return;
  if (run.evidence.finished) {
    note_whole(key, format);
    builder_.add_run(std::move(run.evidence), run.traces);
    return;
  }
  partly_read_runs_.insert(key);
  const auto earlier = unfinished_runs_.find(key);
  if (earlier == unfinished_runs_.end()) {
    unfinished_runs_.emplace(key, std::move(run));
    return;
  }
  repeated_runs_.insert(key);
  if (run.evidence.records.size() > earlier->second.evidence.records.size())
    earlier->second = std::move(run);
}

void Collector::add_run(StatedRun run) {
  const std::string key = key_of(run.outline.plan.host, run.outline.plan.run_id);
  if (has_fuller(key, Format::json)) return;
  const bool has_cut_journal = unfinished_runs_.contains(key);
  if (has_cut_journal) repeated_runs_.insert(key);
  if (run.outline.finished) {
    whole_runs_.try_emplace(key, Format::json);
    unfinished_runs_.erase(key);
  } else if (!partly_read_runs_.insert(key).second && has_cut_journal) {
    std::erase_if(run.results, [](const CaseResult& result) {
      return verdict_of(result.outcome) != Verdict::fail;
    });
  }
  builder_.add_run(run);
}

Collector::Use Collector::use_of_rows(std::string_view host, std::string_view run_id) {
  const std::string key = key_of(host, run_id);
  if (run_id.empty()) return Use::all;
  if (has_fuller(key, Format::csv)) return Use::nothing;
  if (!partly_read_runs_.contains(key)) return Use::all;
  repeated_runs_.insert(key);
  return Use::faults_only;
}

void Collector::lacks_results(const Source& source, std::string_view why) {
  builder_.add_finding(run_unfinished, source.host,
                       fmt::format("unfinished: {} {}", source.file, why));
}

void Collector::pass_over_line(const Source& source, std::size_t line) {
  if (++other_line_count_ <= most_named)
    other_lines_.push_back(fmt::format("{}:{}", source.file, line));
}

Fleet Collector::finish() && {
  for (auto& [key, run] : unfinished_runs_) builder_.add_run(std::move(run.evidence), run.traces);
  std::vector<std::string>& notes = fleet().notes;
  if (!other_files_.empty())
    notes.push_back(fmt::format("passed over {} with no results: {}",
                                counted(other_files_.size(), "file"),
                                first_few(other_files_, other_files_.size())));
  if (other_line_count_ > 0)
    notes.push_back(fmt::format("passed over {} of other text among the rows: {}",
                                counted(other_line_count_, "line"),
                                first_few(other_lines_, other_line_count_)));
  if (!repeated_runs_.empty())
    notes.push_back(fmt::format(
        "{} stored in more than one format counted once, using the most complete format",
        counted(repeated_runs_.size(), "run")));
  return std::move(builder_).finish();
}

std::string host_in_file_name(const std::string& name) {
  const std::string stem = std::filesystem::path(name).stem();
  // HOST-20260101T000000Z-RUNID
  const std::vector<std::string> dashed = split(stem, '-');
  if (dashed.size() > 2 && has_form(dashed[dashed.size() - 2], "99999999T999999Z"))
    return fmt::format("{}", fmt::join(std::span(dashed).first(dashed.size() - 2), "-"));
  // STEM_HOST_20260101_000000
  const std::vector<std::string> parts = split(stem, '_');
  if (parts.size() > 2 && has_form(parts.back(), "999999") &&
      has_form(parts[parts.size() - 2], "99999999"))
    return parts[parts.size() - 3];
  // gpu0_HOST_SERIAL
  const std::string& first = parts.front();
  const bool names_a_device =
      (first.starts_with("gpu") || first.starts_with("cpu") || first.starts_with("mps")) &&
      (has_form(first.substr(3), "9") || has_form(first.substr(3), "99"));
  return parts.size() > 1 && names_a_device ? parts[1] : "";
}

}  // namespace hotsoak::fleet
