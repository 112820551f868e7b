#include "results/write/csv_cell.hpp"

#include "base/text.hpp"

namespace hotsoak {

std::string csv_cell(std::string_view content) {
  std::string cell = printable(content);
  // A spreadsheet would run such a cell as a formula.
  if (trim(cell).find_first_of("=+-@") == 0) cell.insert(0, "'");
  if (cell.find_first_of(",;\"") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char letter : cell) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace hotsoak
