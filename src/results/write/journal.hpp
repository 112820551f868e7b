#pragma once

#include <filesystem>
#include <optional>

#include "model/inventory.hpp"
#include "model/record.hpp"
#include "model/repair.hpp"
#include "platform/files.hpp"
#include "results/write/time_series.hpp"

namespace hotsoak {

/// A run's own record, one JSON object to a line, each on disk before the run goes on. It holds
/// what was measured and no judgement, so that it can be judged again.
///
/// A file that fails or is removed is written anew as soon as it can be. Until then the journal is
/// kept in the temporary folder.
class Journal {
 public:
  /// Creates `folder`/HOST-TIME-RUNID.jsonl with the Plan and the system, or throws InputError.
  Journal(const std::filesystem::path& folder, const Plan& plan, const Inventory& system);

  /// Returns the point of the time series that the reading completes, if it does.
  std::optional<SensorWindow> add_reading(const Reading& reading);
  /// Only what the Plan does not already say, since a long case has thousands.
  void add_partial(const Record& record, const TimelinePoint& latest);
  void add(const Record& record);
  void add(const SensorWindow& window);
  void add(const HostWindow& window);
  /// A journal without this line is of a run that was killed, or is still going.
  void close(const std::string& interrupted_by);

  /// Where it is whole, or else where it should be.
  [[nodiscard]] const std::filesystem::path& path() const {
    return spare_.file ? spare_.path : own_.path;
  }
  /// Why it is not whole where it should be; empty if it is.
  [[nodiscard]] std::string problem() const;

 private:
  struct Copy {
    std::filesystem::path path;
    /// Open only while it has every line.
    std::optional<OutputFile> file{};
    std::string error{};
  };

  void append(const std::string& line);
  /// Returns whether the copy is whole.
  bool update(Copy& copy, const std::string& latest_line);
  void drop_spare();

  std::string text_;
  Copy own_;
  Copy spare_;
  TimeSeries series_;
};

std::string as_in_file_name(const std::string& text);

/// .HOST.EXTENSION, as an absolute path. `report` passes over such a file in a folder of results.
std::filesystem::path hidden_file_of(const std::string& host, const std::filesystem::path& folder,
                                     std::string_view extension);

/// HOST-TIME-RUNID.jsonl.
std::string journal_name(const Plan& plan);

/// The journal of a run that is over, without its readings second by second.
std::string journal_text(const Evidence& run);

/// Whether `write_repair` gave the file its name.
bool is_name_of_repair(const std::string& name);

/// These write a new file in the folder, and return its path. They throw InputError.
std::filesystem::path write_journal(const std::filesystem::path& folder, const Evidence& run);
std::filesystem::path write_repair(const std::filesystem::path& folder, const Repair& repair);

}  // namespace hotsoak
