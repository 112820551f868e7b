#include "results/read/table_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/ascii.hpp"
#include "base/text.hpp"

namespace hotsoak::fleet {
namespace {

constexpr std::size_t most_lines_in_a_row = 100;

/// Many cells, and several of them numbers.
bool looks_like_data(std::string_view text) {
  Cells cells;
  return std::ranges::any_of(separators, [&](char separator) {
    const auto is_number = [](std::string_view cell) {
      return number_in(cell, DecimalMark::point).has_value();
    };
    return cells.split(text, separator) && cells.count_filled() >= 7 &&
           std::ranges::count_if(cells.all(), is_number) >= 2;
  });
}

}  // namespace

void TableReader::take(const Line& line) {
  if (!is_in_a_cell()) {
    take_whole(line);
    return;
  }
  source_->require_short(line);
  // A stray quote must not swallow the rows that follow it.
  if (line.number - open_line_ > most_lines_in_a_row ||
      (line.text.find('"') == std::string_view::npos && looks_like_data(line.text)))
    throw source_->error_at(open_line_, "a quote is never closed; fix the row");
  const std::string joined = std::exchange(open_row_, {}) + ' ' + std::string(line.text);
  take_whole({.text = joined, .number = open_line_, .is_ended = line.is_ended});
}

void TableReader::take_whole(const Line& line) {
  // Other files in a folder may have lines of any length.
  if (!has_header() && line.text.size() > longest_row.count) return;
  source_->require_short(line);
  if (!has_header() && take_header(line)) return;
  if (!has_header() && looks_like_data(line.text)) {
    header_ = latest_->value_or(header_implied_by(line.text).value_or(TableHeader{}));
    if (!has_header() && !stray_row_) stray_row_ = line.number;
  }
  if (!has_header()) return;
  if (!cells_.split(line.text, header_.separator)) {
    open_row_ = line.text;
    open_line_ = line.number;
    return;
  }
  const std::string_view rate = cells_[header_.place_of(header_.rate_column())];
  const bool has_a_rate = !rate.empty() && is_digit(rate.front());
  if (!has_a_rate && (cells_.count_filled() == 0 || take_header(line))) return;
  if (has_a_rate || is_a_row() || looks_like_data(line.text)) {
    take_row(line);
  } else {
    collector_->pass_over_line(*source_, line.number);
  }
}

bool TableReader::take_header(const Line& line) {
  std::optional<TableHeader> found;
  try {
    found = header_in(line.text);
  } catch (const InputError& error) {
    throw source_->error_at(line.number, error.what());
  }
  if (!found) return false;
  add_waiting_rows();
  // Joined files can come from different spreadsheets.
  if (has_header() && header_.separator != found->separator) saw_point_ = saw_comma_ = false;
  header_ = latest_->emplace(*found);
  return true;
}

/// What is left of a row starts with a word, where a sentence starts with several.
bool TableReader::is_a_row() const {
  const std::size_t filled = cells_.count_filled();
  if (cells_[0].starts_with('#')) return false;
  return (filled >= 4 && 2 * cells_.all().size() > header_.width) ||
         (filled >= 2 && cells_[0].find(' ') == std::string_view::npos);
}

void TableReader::take_row(const Line& line) {
  const auto cells = cells_.all();
  // Some programs leave out the empty cells at the end of a row.
  const bool is_short = cells.size() < (line.is_ended ? header_.least_width : header_.width);
  const bool is_long = cells.size() > header_.width &&
                       !std::ranges::all_of(cells.subspan(header_.width), &std::string_view::empty);
  if (is_short || is_long)
    throw source_->error_at(line.number,
                            fmt::format("the row has {} and its header {}; fix or remove it",
                                        counted(cells.size(), "cell"), header_.width));
  has_rows_ = true;
  if (!learn_mark()) {
    waiting_.emplace_back(line.text, line.number);
    return;
  }
  add_row(line.number);
  if (saw_point_ || saw_comma_) add_waiting_rows();
}

bool TableReader::learn_mark() {
  // Between commas, only a quoted number can have one.
  if (header_.separator == ',' && saw_point_ && !saw_comma_ && !cells_.has_quotes()) return true;
  bool is_unsettled = false;
  for (auto at = static_cast<std::size_t>(Column::median); at < header_.places.size(); ++at) {
    const std::string_view cell = cells_[header_.places.at(at)];
    const DecimalMark shown = mark_shown_by(cell);
    const bool is_plain = header_.separator == ',' && !cells_.has_quotes();
    saw_point_ |= shown == DecimalMark::point || (is_plain && is_ambiguous(cell));
    saw_comma_ |= shown == DecimalMark::comma;
    is_unsettled |= is_ambiguous(cell);
  }
  return !is_unsettled || saw_point_ || saw_comma_;
}

void TableReader::add_waiting_rows() {
  for (const auto& [text, line] : std::exchange(waiting_, {})) {
    cells_.split(text, header_.separator);
    add_row(line);
  }
}

void TableReader::add_row(std::size_t line) {
  DecimalMark mark = saw_point_ ? DecimalMark::point : DecimalMark::comma;
  if (saw_point_ == saw_comma_) mark = DecimalMark::unsure;
  try {
    adder_.add({.cells = &cells_, .header = &header_, .mark = mark});
  } catch (const InputError& error) {
    throw source_->error_at(line, error.what());
  }
}

bool TableReader::finish() {
  if (is_in_a_cell()) throw source_->error_at(open_line_, "a quote is never closed; fix the row");
  add_waiting_rows();
  return has_rows_;
}

}  // namespace hotsoak::fleet
