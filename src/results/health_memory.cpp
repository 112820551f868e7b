#include "results/health_memory.hpp"

#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "base/errors.hpp"
#include "model/stored/json.hpp"
#include "platform/file_lock.hpp"
#include "platform/files.hpp"
#include "platform/system_files.hpp"
#include "results/read/journal_reader.hpp"

namespace hotsoak {

HealthMemory::HealthMemory(const std::filesystem::path& folder, std::string host, bool forgets)
    : folder_(folder), host_(std::move(host)) {
  if (folder.empty()) return;
  std::ranges::replace(host_, '/', '_');
  std::error_code error;
  if (std::filesystem::create_directories(folder, error); error) {
    problems_.push_back(fmt::format("cannot create the folder {}: {}; name another with --state",
                                    folder.string(), error.message()));
    folder_.clear();
  } else if (forgets) {
    for (const char* extension : {"state", "silent"})
      std::filesystem::remove(file(extension), error);
  }
}

/// Hidden, so that `report` passes over it in a folder of results.
std::filesystem::path HealthMemory::file(std::string_view extension) const {
  return std::filesystem::absolute(folder_) / fmt::format(".{}.{}", host_, extension);
}

std::string HealthMemory::note_question(const std::string& boot_id) {
  if (folder_.empty()) return "";
  // Not worth a wait for the disk: after a crash it is out of date anyway.
  if (SystemFiles("/").text(file("silent")) != "boot " + boot_id + '.')
    std::ofstream(file("silent")) << "boot " << boot_id << ".\n";
  return file("silent");
}

Seconds HealthMemory::driver_silence() const {
  if (folder_.empty()) return {};
  std::error_code error;
  const auto asked = std::filesystem::last_write_time(file("silent"), error);
  const Seconds silence = std::filesystem::file_time_type::clock::now() - asked;
  return error ? Seconds{} : std::max(silence, Seconds{});
}

HealthState HealthMemory::read() {
  std::ifstream stored(file("state"));
  if (std::error_code ignored; !stored && !std::filesystem::exists(file("state"), ignored))
    return {};
  try {
    const Json json = Json::parse(stored);
    fleet::version_of(json, schema_version);
    return json;
  } catch (const std::exception& error) {
    problems_.push_back(fmt::format("cannot read {}: {:.200}; this check starts a new one",
                                    file("state").string(), error.what()));
    return {};
  }
}

HealthState HealthMemory::add(const Inventory& system, UtcTime now) {
  if (folder_.empty()) return {};
  const FileLock lock(file("lock"), Seconds(0.5));
  HealthState state = read();
  // Another check has read the counters since this one did, so they would seem to have fallen.
  if (lock.is_busy() || (state.time > now && state.time <= utc_now())) return state;
  state = state_after(std::move(state), system, now);
  Json json{{"schema_version", schema_version}};
  json.update(state);
  try {
    replace_file(file("state"), dump(json) + '\n');
  } catch (const InputError& error) {
    problems_.emplace_back(error.what());
  }
  return state;
}

}  // namespace hotsoak
