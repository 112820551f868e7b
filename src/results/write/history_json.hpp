#pragma once

#include <span>
#include <string>

#include "judge/history/history.hpp"

namespace hotsoak::fleet {

/// What `history --json` gives, and what its page draws. `of` is how many parts the results have.
/// `with_visits` adds each part's runs to its trends.
std::string history_json_text(const Fleet& fleet, std::span<const PartHistory> parts,
                              std::size_t of, bool with_visits, int indent);

/// The repairs of the hosts that have had the part, from its first run there on.
std::vector<Repair> repairs_of(const Fleet& fleet, const PartHistory& part);

}  // namespace hotsoak::fleet
