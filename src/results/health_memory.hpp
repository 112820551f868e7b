#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/output_errors.hpp"
#include "model/health_state.hpp"

namespace hotsoak {

/// One host's files in the folder of `--state`. Several checks may use them at once. A file that
/// cannot be read or written costs the check its memory, and not its verdict.
class HealthMemory {
 public:
  /// With no folder it remembers nothing. `forgets` drops what earlier checks have left.
  HealthMemory(const std::filesystem::path& folder, std::string host, bool forgets);

  /// Notes that the driver owes an answer, unless it has since earlier in this boot. Returns the
  /// file that says so, or nothing.
  std::string note_question(const std::string& boot_id);
  /// How long ago the first question was asked that is still unanswered.
  [[nodiscard]] Seconds driver_silence() const;

  /// Adds what a check saw at `now`, and returns the new state.
  HealthState add(const Inventory& system, UtcTime now);

  /// What could not be written, and what could not be read and was replaced.
  [[nodiscard]] const OutputErrors& errors() const { return errors_; }
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

 private:
  [[nodiscard]] std::filesystem::path file(std::string_view extension) const;
  HealthState read();

  std::filesystem::path folder_;
  std::string host_;
  OutputErrors errors_;
  std::vector<std::string> notes_;
};

}  // namespace hotsoak
