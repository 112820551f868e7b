#include "cli/terminal/fitting.hpp"

#include <algorithm>
#include <ftxui/screen/string.hpp>

#include "base/text.hpp"

namespace hotsoak {
namespace {

std::size_t length_of(const std::string& text) {
  return static_cast<std::size_t>(ftxui::string_width(printable(text)));
}

std::size_t longest_word_of(const std::string& text) {
  std::size_t longest = 0;
  for (const std::string& word : fold(text, 0)) longest = std::max(longest, length_of(word));
  return longest;
}

struct Column {
  std::vector<Cell> cells;
  std::size_t width = 0;
  /// Below its heading, if it has one.
  std::size_t body_width = 0;
  std::size_t longest_word = 0;
};

std::vector<Column> columns_of(std::span<const std::vector<Cell>> rows) {
  std::vector<Column> columns;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    columns.resize(std::max(columns.size(), rows[row].size()),
                   {.cells = std::vector<Cell>(rows.size())});
    for (std::size_t place = 0; place < rows[row].size(); ++place) {
      Column& column = columns[place];
      const Cell& cell = column.cells[row] = rows[row][place];
      const std::size_t length = length_of(cell.text);
      column.width = std::max(column.width, length);
      column.longest_word = std::max(column.longest_word, longest_word_of(cell.text));
      if (row > 0 || cell.tone != Tone::heading)
        column.body_width = std::max(column.body_width, length);
    }
  }
  return columns;
}

std::size_t total_width(std::span<const Column> columns, std::size_t gap = 1) {
  std::size_t total = 0;
  for (const Column& column : columns) total += column.width + gap;
  return total - std::min(total, gap);
}

/// Takes from the widest column that has more than its `least`, until all fit or none has.
void narrow(std::span<Column> columns, std::size_t width, const auto& least) {
  while (total_width(columns) > width) {
    Column& widest = *std::ranges::max_element(columns, {}, [&](const Column& column) {
      return std::pair(column.width > least(column), column.width);
    });
    if (widest.width <= least(widest)) return;
    --widest.width;
  }
}

Table folded(std::span<const Column> columns) {
  Table table;
  for (std::size_t row = 0; row < columns.front().cells.size(); ++row) {
    const std::size_t top = table.size();
    for (std::size_t place = 0; place < columns.size(); ++place) {
      const Cell& cell = columns[place].cells[row];
      const std::vector<std::string> lines = length_of(cell.text) <= columns[place].width
                                                 ? std::vector{cell.text}
                                                 : fold(cell.text, columns[place].width);
      table.resize(std::max(table.size(), top + lines.size()), std::vector<Cell>(columns.size()));
      for (std::size_t line = 0; line < lines.size(); ++line)
        table[top + line][place] = {
            .text = lines[line], .tone = cell.tone, .align_right = cell.align_right};
    }
  }
  return table;
}

}  // namespace

std::vector<std::string> fold(std::string_view text, std::size_t width) {
  std::vector<std::string> lines(1);
  for (const std::string& word : split(printable(text), ' ')) {
    if (lines.back().empty()) {
      lines.back() = word;
    } else if (length_of(lines.back()) + 1 + length_of(word) <= width) {
      lines.back() += ' ' + word;
    } else {
      lines.push_back(word);
    }
  }
  return lines;
}

std::size_t width_of(std::span<const std::vector<Cell>> rows, std::size_t gap) {
  return total_width(columns_of(rows), gap);
}

std::vector<Table> fit_table(std::span<const std::vector<Cell>> rows, std::size_t width) {
  std::vector<Column> columns = columns_of(rows);
  std::erase_if(columns, [&](const Column& column) {
    return rows.size() > 1 && column.width > 0 && column.body_width == 0;
  });
  if (columns.empty()) return {};
  // A vast word in the last column can run over without moving another.
  columns.back().longest_word = std::min(columns.back().longest_word, width / 2);
  narrow(columns, width,
         [](const Column& column) { return std::max(column.body_width, column.longest_word); });
  narrow(columns, width, [](const Column& column) { return column.longest_word; });

  // An empty first column is an indent.
  const std::size_t repeated = columns.front().width == 0 && columns.size() > 1 ? 2 : 1;
  const std::span<const Column> first = std::span(columns).first(repeated);
  std::vector<Table> tables;
  std::vector<Column> part(first.begin(), first.end());
  for (const Column& column : std::span(columns).subspan(repeated)) {
    if (part.size() > repeated && total_width(part) + 1 + column.width > width) {
      tables.push_back(folded(part));
      part.resize(repeated);
    }
    part.push_back(column);
  }
  tables.push_back(folded(part));
  return tables;
}

}  // namespace hotsoak
