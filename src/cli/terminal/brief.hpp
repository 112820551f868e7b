#pragma once

#include <span>
#include <string>

#include "results/write/fleet_writers.hpp"
#include "results/write/writers.hpp"

/// What `--brief` prints: `FAIL: CODE PART ACTION - text` or `PASS: text`. The code, the part and
/// the action have no spaces, and end within the 80 bytes that node-problem-detector keeps.
namespace hotsoak {

/// The finding in words, without its part and its code.
std::string case_and_message(const Finding& finding);

/// Of the worst finding that keeps the verdict from passing. `otherwise` is the text of a pass.
std::string brief_line(std::span<const Finding> findings, const std::string& otherwise);

std::string brief_line(const RunResult& result);

/// Its part is `HOST/PART`.
std::string brief_line(const fleet::Fleet& all);

}  // namespace hotsoak
