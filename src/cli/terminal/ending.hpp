#pragma once

#include <functional>
#include <string>
#include <string_view>
#include "base/fields.hpp"
#include "cli/terminal/terminal.hpp"

namespace hotsoak {

struct Conclusion;
struct RunResult;
class OutputErrors;

/// Whether a run's JSON, CSV or metrics go there.
bool standard_output_is_taken(const Fields& settings);

/// Prints text for people. It goes to standard error if standard output is taken.
void show(const Fields& settings, const std::function<std::string(Style)>& text_in_style);

/// Prints the summary, or as much of it as `--quiet` or `--brief` leaves.
void show_result(const RunResult& result);

/// Prints the outputs that failed, and returns the run's exit code.
int conclude(const Conclusion& conclusion, const OutputErrors& more_errors);

/// Prints a message on standard error.
void complain(std::string_view problem);

}  // namespace hotsoak
