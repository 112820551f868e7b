#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

/// Slurm's host lists: `node[001-004,007],login1`.
namespace hotsoak {

inline constexpr std::size_t most_listed_hosts = 1'000'000;

/// Equal for the spellings of one host's name: any letter case, with or without DNS's final dot.
std::string host_key(std::string_view name);

/// Commas and blanks separate entries, and an entry may have several ranges. Throws InputError,
/// also for more than `most_listed_hosts`.
std::vector<std::string> expand_host_list(std::string_view list);

/// In order, each once.
std::string host_list_of(std::vector<std::string> names);

/// The same for a sentence: cut short, with the number of hosts, if it is long.
std::string brief_host_list(std::vector<std::string> names);

/// From a map by host_key, with or without their domains. Empty if it has none.
std::string location_of(std::string_view host, const std::map<std::string, std::string>& locations);

/// `node9` before `node10`.
bool in_host_order(std::string_view one, std::string_view other);

}  // namespace hotsoak
