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
#include "results/write/journal.hpp"

namespace hotsoak {
namespace {

std::optional<Seconds> age_of(const std::filesystem::path& file) {
  std::error_code error;
  const auto written = std::filesystem::last_write_time(file, error);
  if (error) return std::nullopt;
  return std::max<Seconds>(std::filesystem::file_time_type::clock::now() - written, Seconds{});
}

}  // namespace

HealthMemory::HealthMemory(const std::filesystem::path& folder, std::string host, bool forgets)
    : folder_(folder), host_(std::move(host)) {
  if (folder.empty()) return;
  std::error_code error;
  if (std::filesystem::create_directories(folder, error); error) {
    errors_.add(fmt::format("cannot create the folder {}: {}; name another with --state",
                            folder.string(), error.message()));
    folder_.clear();
  } else if (forgets) {
    for (const char* extension : {"state", "silent"})
      std::filesystem::remove(file(extension), error);
  }
}

std::filesystem::path HealthMemory::file(std::string_view extension) const {
  return hidden_file_of(host_, folder_, extension);
}

std::string HealthMemory::note_question(const std::string& boot_id) {
  if (folder_.empty()) return "";
  // A probe that was killed leaves the file too. Long after that, it says nothing.
  constexpr Seconds longest_gap{120};
  const std::optional<Seconds> unanswered = age_of(file("silent"));
  const std::optional<Seconds> unwatched = age_of(watch_file_of(file("silent")));
  const bool goes_on =
      SystemFiles("/").text(file("silent")) == "boot " + boot_id + '.' && unanswered && unwatched &&
      (*unwatched < longest_gap || *unanswered - *unwatched >= longest_probe_stay - Seconds(10));
  // Not worth a wait for the disk: after a crash they are out of date anyway.
  if (!goes_on) std::ofstream(file("silent")) << "boot " << boot_id << ".\n";
  std::ofstream(watch_file_of(file("silent"))) << '\n';
  return file("silent");
}

Seconds HealthMemory::driver_silence() const {
  return folder_.empty() ? Seconds{} : age_of(file("silent")).value_or(Seconds{});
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
    notes_.push_back(fmt::format("cannot read {}: {:.200}; this check starts a new one",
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
  errors_.attempt([&] { replace_file(file("state"), dump(json) + '\n'); });
  return state;
}

}  // namespace hotsoak
