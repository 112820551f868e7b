#include "results/write/replay_file.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "model/stored/json.hpp"
#include "platform/files.hpp"

namespace hotsoak {

std::filesystem::path write_replay(const std::filesystem::path& journal, const Record& record) {
  Fields entry{{"workload", record.workload}};
  entry.merge(record.facts().replay);
  entry.merge({{"seed", static_cast<std::int64_t>(record.seed)}, {"duration", "10s"}});
  const std::string description =
      fmt::format("{} ({}): {}", record.device, record.model, record.reason);
  std::filesystem::path path = journal;
  path.replace_filename(
      fmt::format("{}-case{}{}", journal.stem().string(), record.case_id, replay_suffix));
  // JSON is YAML too, and quotes any text.
  replace_file(path, fmt::format("version: {}\ndescription: {}\ncases:\n  - {}\n", schema_version,
                                 dump(description), dump(entry)));
  return path;
}

}  // namespace hotsoak
