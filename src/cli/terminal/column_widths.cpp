#include "cli/terminal/column_widths.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/encoding.hpp"
#include "base/text.hpp"

namespace hotsoak {
namespace {

/// Narrows the widest column that is above its `least` width, until the table fits or none is.
void narrow(ColumnWidths& columns, std::size_t room, std::size_t ColumnWidth::* least) {
  while (total_width(columns, 1) > room) {
    ColumnWidth& widest = *std::ranges::max_element(columns, {}, [&](const ColumnWidth& column) {
      return std::pair(column.width > column.*least, column.width);
    });
    if (widest.width <= widest.*least) return;
    --widest.width;
  }
}

}  // namespace

std::size_t screen_width(std::string_view text) {
  // fmt knows which letters are wide, and shows it only by how much it pads. None is wider than its
  // bytes.
  const std::string shown = printable(text);
  const std::size_t padding = fmt::formatted_size("{:{}}", shown, shown.size()) - shown.size();
  std::size_t accents = 0;
  // These combine with the letter before them, and take no column of their own.
  for (std::string_view rest = shown; !rest.empty();) {
    const char32_t code = take_character(rest).value_or(0);
    if (code >= 0x300 && code <= 0x36f) ++accents;
  }
  return shown.size() - padding - accents;
}

std::size_t longest_word_in(std::string_view text) {
  std::size_t longest = 0;
  for (const std::string& word : split(text, ' ')) longest = std::max(longest, screen_width(word));
  return longest;
}

ColumnWidths natural_widths(std::span<const std::vector<Cell>> rows) {
  ColumnWidths columns;
  for (const std::vector<Cell>& row : rows) {
    for (std::size_t place = 0; place < row.size(); ++place) {
      if (place == columns.size()) columns.push_back({.place = place});
      ColumnWidth& column = columns[place];
      const std::size_t width = screen_width(row[place].text);
      const bool is_heading = &row == rows.data() && row[place].tone == Tone::heading;
      column.width = std::max(column.width, width);
      column.body_width = std::max(column.body_width, is_heading ? 0 : width);
      column.longest_word = std::max(column.longest_word, longest_word_in(row[place].text));
    }
  }
  return columns;
}

std::size_t total_width(const ColumnWidths& columns, std::size_t gap) {
  std::size_t total = 0;
  for (const ColumnWidth& column : columns) total += column.width + gap;
  return total - std::min(total, gap);
}

std::vector<ColumnWidths> widths_within(std::span<const std::vector<Cell>> rows, std::size_t room) {
  ColumnWidths columns = natural_widths(rows);
  std::erase_if(columns, [&](const ColumnWidth& column) {
    return rows.size() > 1 && column.width > 0 && column.body_width == 0;
  });
  if (columns.empty()) return {};
  // A very long word in the last column may run past it, since that moves no other column.
  columns.back().longest_word = std::min(columns.back().longest_word, room / 2);
  for (ColumnWidth& column : columns)
    column.body_width = std::max(column.body_width, column.longest_word);
  narrow(columns, room, &ColumnWidth::body_width);
  narrow(columns, room, &ColumnWidth::longest_word);

  // An empty first column is an indent, and is repeated with the second.
  const std::size_t repeated = columns.front().width == 0 && columns.size() > 1 ? 2 : 1;
  const std::span<const ColumnWidth> first = std::span(columns).first(repeated);
  std::vector tables(1, ColumnWidths(first.begin(), first.end()));
  for (const ColumnWidth& column : std::span(columns).subspan(repeated)) {
    if (tables.back().size() > repeated && total_width(tables.back(), 1) + 1 + column.width > room)
      tables.emplace_back(first.begin(), first.end());
    tables.back().push_back(column);
  }
  return tables;
}

}  // namespace hotsoak
