#pragma once

#include <span>
#include <string>

#include "runner/request.hpp"

/// What each command does once its arguments are parsed. Each returns the exit code.
namespace hotsoak {

/// `check` and `run`.
int run_request(const Request& request);

int list_workloads(std::span<const std::string> names, bool as_markdown);

/// One line on standard error.
void complain(std::string_view problem);

}  // namespace hotsoak
