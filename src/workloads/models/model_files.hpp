#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <string>

/// What the readers of a published model's files share.
namespace hotsoak {

/// Throws an InputError that names the file, and then the problem.
[[noreturn]] void refuse_file(const std::filesystem::path& path, const std::string& problem);

/// A JSON object, such as a config.json. Throws InputError.
nlohmann::json read_model_json(const std::filesystem::path& path);

}  // namespace hotsoak
