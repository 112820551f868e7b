#pragma once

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

/// Throws InputError unless the file's format is `newest` or older. Returns its version.
std::size_t version_of(const Json& json, int newest);

/// Throws InputError if its cases, records and windows refer to what the plan does not have.
void require_consistent(const Evidence& evidence);

/// Decodes one journal, line by line. It shares nothing with other readers, so many can work at
/// once. Throws InputError.
class JournalReader {
 public:
  JournalReader(Json plan, bool wants_traces);

  /// Takes a line whose type shows at its start without parsing it. Returns whether it did.
  bool take_unparsed(std::string_view line);
  void take(const std::string& type, Json& json);
  StoredRun finish() &&;

 private:
  void take_readings(const Json& line);

  bool is_version1_;
  bool wants_traces_;
  StoredRun run_;
  /// They are most of a journal, and a run that ended has the same errors in its other lines.
  std::vector<std::string> unparsed_readings_;
  std::vector<SensorWindow> readings_;
  std::map<std::string, Seconds> latest_reading_;
};

}  // namespace hotsoak::fleet
