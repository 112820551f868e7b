#pragma once

#include <span>
#include <string>

#include "cli/terminal/terminal.hpp"
#include "judge/history/history.hpp"

namespace hotsoak {

/// One part: a row for each of its latest runs, then its findings, repairs and trends.
std::string history_text(const fleet::Fleet& all, const fleet::PartHistory& part, Style style);

/// The parts that have a trend. `of` is how many were looked at.
std::string trends_text(const fleet::Fleet& all, std::span<const fleet::PartHistory> parts,
                        std::size_t of);

}  // namespace hotsoak
