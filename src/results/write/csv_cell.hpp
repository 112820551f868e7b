#pragma once

#include <string>
#include <string_view>

namespace hotsoak {

/// Text as a cell that stays one cell, and stays text in a spreadsheet.
std::string csv_cell(std::string_view content);

}  // namespace hotsoak
