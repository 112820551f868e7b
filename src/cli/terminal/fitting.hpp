#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/terminal/terminal.hpp"

/// Makes text and tables fit a width. No word is ever cut, so a figure stays true and a path can be
/// copied.
namespace hotsoak {

using Table = std::vector<std::vector<Cell>>;

/// At least one line, and each as long as `width` allows.
std::vector<std::string> fold(std::string_view text, std::size_t width);

/// With `gap` blanks between its columns.
std::size_t width_of(std::span<const std::vector<Cell>> rows, std::size_t gap);

/// For one blank between columns. It leaves out those that have only a heading, folds the headings,
/// then the widest cells, and last divides the columns among several tables that repeat the first.
std::vector<Table> fit_table(std::span<const std::vector<Cell>> rows, std::size_t width);

}  // namespace hotsoak
