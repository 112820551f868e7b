#pragma once

#include <filesystem>

#include "core/inventory.hpp"
#include "core/record.hpp"
#include "report/files.hpp"
#include "report/time_series.hpp"

namespace hotsoak {

/// A run's own record, one JSON object to a line, each on disk before the run goes on. It holds
/// what was measured and no judgement, so that it can be judged again.
class Journal {
 public:
  /// Creates `folder`/HOST-TIME-RUNID.jsonl and writes the Plan and the system to it.
  Journal(const std::filesystem::path& folder, const Plan& plan, const Inventory& system);

  void add_reading(const Reading& reading);
  /// Only what the Plan does not already say, since a long case has thousands.
  void add_partial(const Record& record, const Moment& latest);
  void add(const Record& record);
  /// A journal without this line is of a run that was killed, or is still going.
  void close(const std::string& interrupted_by);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  OutputFile file_;
  TimeSeries series_;
};

}  // namespace hotsoak
