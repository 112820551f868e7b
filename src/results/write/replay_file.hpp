#pragma once

#include <filesystem>
#include <string_view>

#include "model/record.hpp"

namespace hotsoak {

inline constexpr std::string_view replay_suffix = ".replay.yaml";

/// Writes a suite of the one test that the record names in CaseFacts::replay, beside the journal,
/// and returns its path. Throws InputError.
std::filesystem::path write_replay(const std::filesystem::path& journal, const Record& record);

}  // namespace hotsoak
