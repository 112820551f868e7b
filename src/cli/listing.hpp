#pragma once

#include <string>

#include "cli/terminal.hpp"
#include "workloads/workload.hpp"

/// The catalogue and the option tables as help and as pages of the manual.
namespace hotsoak {

std::string catalogue_text(Style style);

/// What the workload computes, counts and checks, and its options.
std::string workload_text(const Workload& workload, Style style);

/// docs/reference.md.
std::string reference_markdown();

/// An option's help with its default.
std::string help_of(const Option& option);

}  // namespace hotsoak
