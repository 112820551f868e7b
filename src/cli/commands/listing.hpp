#pragma once

#include <string>

#include "cli/commands/command_table.hpp"
#include "cli/terminal/terminal.hpp"
#include "workloads/workload.hpp"

/// The commands, the catalogue and the option tables as help.
namespace hotsoak {

std::string program_help(Style style);
std::string command_help(const CommandRow& command, Style style);
std::string catalogue_text(Style style);

/// What the workload computes, counts and checks, and its options.
std::string workload_text(const Workload& workload, Style style);

inline constexpr std::string_view sweeps_help =
    "A comma list sweeps a workload's option (--dtype fp32,bf16), and a range of sizes or counts "
    "doubles (--size 1MiB..1GiB). Sizes are like 4096, 64MiB or 1.5GB, and times like 90s or 8h.";

}  // namespace hotsoak
