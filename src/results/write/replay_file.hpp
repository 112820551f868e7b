#pragma once

#include <filesystem>

#include "model/record.hpp"

namespace hotsoak {

/// Writes a suite of the one test that the record names in CaseFacts::replay, beside the journal,
/// and returns its path. Throws InputError.
std::filesystem::path write_replay(const std::filesystem::path& journal, const Record& record);

}  // namespace hotsoak
