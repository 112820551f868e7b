#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "judge/fleet/builder.hpp"
#include "model/stored/json.hpp"

namespace hotsoak::fleet {

/// A run as its journal or its JSON holds it.
struct StoredRun {
  Evidence evidence;
  SensorTraces traces{};
};

class JsonView;

/// Throws InputError unless the file's format is `newest` or older. Returns its version.
std::size_t version_of(const Json& json, int newest);

/// Throws InputError if its cases, records and windows refer to what the plan does not have.
void require_consistent(const Evidence& evidence);

/// Decodes one journal, line by line. It shares nothing with other readers, so many can work at
/// once. Throws InputError.
class JournalReader {
 public:
  JournalReader(const JsonView& plan, bool wants_traces);

  /// Takes a line whose type shows at its start without parsing it. Returns whether it did.
  bool take_unparsed(std::string_view line);
  /// `line` is the text of `json`.
  void take(const JsonView& json, std::string_view line);
  [[nodiscard]] bool has_ended() const { return run_.evidence.finished; }
  StoredRun finish() &&;

 private:
  void take_readings(const JsonView& json);
  void add_open_windows();

  bool is_version1_;
  bool wants_traces_;
  StoredRun run_;
  /// They are most of a journal, and a run that ended has the same errors in its other lines.
  std::vector<std::string> telemetry_lines_;
  /// For format 1, by device: the time of its latest telemetry line, and the events of all.
  std::map<std::string, SensorWindow> events_;
};

/// The run of a file that is one whole journal, as hotsoak wrote it. Nothing for any other file,
/// which is left to the reader that can name what is wrong with it.
std::optional<StoredRun> read_whole_journal(const std::filesystem::path& path, bool wants_traces);

}  // namespace hotsoak::fleet
