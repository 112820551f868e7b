#include "workloads/models/model_files.hpp"

#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "base/encoding.hpp"
#include "base/errors.hpp"
#include "base/units.hpp"

namespace hotsoak {

void refuse_file(const std::filesystem::path& path, const std::string& problem) {
  throw InputError(fmt::format("{} {}", path.string(), problem));
}

nlohmann::json read_model_json(const std::filesystem::path& path) {
  // The index of a model with 400 billion parameters takes 100 kB.
  constexpr Bytes largest = mebibytes(4);
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  std::ifstream file(path, std::ios::binary);
  if (error || !file)
    refuse_file(path, "cannot be read: " + (error ? error.message() : "no permission"));
  if (size > largest.count) refuse_file(path, "is over the limit of " + format_bytes(largest));
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  try {
    nlohmann::json json = nlohmann::json::parse(to_utf8(bytes, declared_encoding(bytes)));
    if (!json.is_object()) refuse_file(path, "is not a JSON object; fetch it again");
    return json;
  } catch (const nlohmann::json::exception& problem) {
    const std::string_view text = problem.what();
    refuse_file(path, fmt::format("is not valid JSON:{:.200}", text.substr(text.find(']') + 1)));
  }
}

}  // namespace hotsoak
