#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/commands/command_table.hpp"
#include "workloads/workload.hpp"

/// What someone may have meant by a word that is not understood.
namespace hotsoak {

using Workloads = std::vector<const Workload*>;

/// The workloads that these words name, alone, by their group or in comma lists. Throws InputError.
Workloads workloads_named(std::span<const std::string> words);

/// A note for each word of a comma list that names both a workload and a group.
std::vector<std::string> ambiguities_in(const std::string& list);

std::string hint_for_command(const std::string& word);

/// For a flag or another word that `command` does not take. `operands` are the words that it took.
std::string hint_for_argument(const CommandRow& command, const std::string& word,
                              std::span<const std::string> operands);

}  // namespace hotsoak
