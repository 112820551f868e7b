#include "results/read/intake.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "base/ascii.hpp"
#include "base/text.hpp"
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

void require_a_rate(Measurement& measured, Texts& texts) {
  if (measured.outcome != Outcome::passed || (measured.rate > 0 && std::isfinite(measured.rate)))
    return;
  measured.outcome = Outcome::wrong;
  measured.reason =
      texts.add(std::isnan(measured.rate) ? "its rate is NaN or missing"
                                          : fmt::format("its rate is {}", measured.rate));
  measured.rate = unknown;
}

}  // namespace

InputError Source::error_at(std::size_t line, std::string_view problem) const {
  return InputError{fmt::format("{}:{}: {}", file, line, problem)};
}

void Source::require_short(const Line& row) const {
  if (row.text.size() > longest_row.count)
    throw error_at(row.number, "the row is over the limit of " + format_bytes(longest_row));
}

void Intake::add(Measurement measured) {
  require_a_rate(measured, fleet_.texts);
  if (!std::isfinite(measured.rate)) measured.rate = unknown;
  if (std::isnan(measured.at_most) || measured.at_most < measured.rate)
    measured.at_most = static_cast<float>(measured.rate);
  fleet_.measurements.push_back(measured);
}

void Intake::add_row(Measurement measured, RowContext context) {
  add(measured);
  if (!baseline_) return;
  const auto [known, is_new] = references_.try_emplace(measured.test);
  try {
    if (is_new) known->second = baseline_->reference_of(fleet_.tests[measured.test]);
  } catch (const InputError& error) {
    // The baseline may be right, and for a metric that only journals and JSON hold.
    fleet_.remarks.push_back(
        {.verdict = Verdict::inconclusive,
         .kind = "not_run",
         .text = fmt::format("not judged against the baseline: {}, or report on the journals",
                             error.what())});
  }
  if (const std::optional<Reference>& reference = known->second)
    Rejudge::apply(*reference, context, fleet_.measurements.back(), fleet_.texts);
}

bool Intake::is_news(std::string_view host, std::string_view run_id, Detail detail) {
  if (run_id.empty()) return true;
  const auto known = runs_.try_emplace(fmt::format("{} {}", host, run_id), detail).first;
  if (known->second <= detail) return true;
  repeated_runs_.insert(known->first);
  return false;
}

void Intake::lacks_results(const Source& source, std::string_view why) {
  fleet_.hosts[fleet_.host_id(source.host)].remarks.push_back(
      {.verdict = Verdict::inconclusive,
       .kind = "unfinished",
       .text = fmt::format("unfinished: {} {}", source.file, why),
       .rank = 0.1});
}

void Intake::pass_over_line(const Source& source, std::size_t line) {
  if (++other_line_count_ <= most_named)
    other_lines_.push_back(fmt::format("{}:{}", source.file, line));
}

Fleet Intake::finish() && {
  std::vector<std::string>& notes = fleet_.notes;
  if (!other_files_.empty())
    notes.push_back(fmt::format("passed over {} with no results: {}",
                                counted(other_files_.size(), "file"),
                                first_few(other_files_, other_files_.size())));
  if (other_line_count_ > 0)
    notes.push_back(fmt::format("passed over {} of other text among the rows: {}",
                                counted(other_line_count_, "line"),
                                first_few(other_lines_, other_line_count_)));
  if (!repeated_runs_.empty())
    notes.push_back(fmt::format("{} stored in more than one format counted once, by the fullest",
                                counted(repeated_runs_.size(), "run")));
  if (baseline_ && !baseline_->has_covered_any())
    fleet_.remarks.push_back({.verdict = Verdict::inconclusive,
                              .kind = "not_run",
                              .text = "the baseline has no rate for any of these results; compare "
                                      "their models, workloads and parameters"});
  return std::move(fleet_);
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
