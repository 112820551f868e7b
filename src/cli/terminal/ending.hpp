#pragma once

#include <string_view>

namespace hotsoak {

struct Conclusion;
class OutputErrors;

/// Prints the outputs that failed, and returns the run's exit code.
int conclude(const Conclusion& conclusion, const OutputErrors& more_errors);

/// Prints a message on standard error.
void complain(std::string_view problem);

}  // namespace hotsoak
