#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>

#include "base/errors.hpp"
#include "results/read/journal_reader.hpp"
#include "results/read/text_file.hpp"

/// What the readers of all formats share.
namespace hotsoak::fleet {

/// Where lines come from: a file, or one host's part of a capture.
struct Source {
  std::string file;
  /// For formats that do not name their host.
  std::string host{};
  /// Tells it from the file's other parts.
  std::string part{};

  [[nodiscard]] InputError error_at(std::size_t line, std::string_view problem) const;
  /// Throws InputError if it is over `longest_row`.
  void require_short(const Line& row) const;
};

/// Hands what the readers decode to the Builder, each run once, and notes what they pass over.
class Collector {
 public:
  explicit Collector(Criteria criteria) : builder_(std::move(criteria)) {}

  Builder& builder() { return builder_; }
  Fleet& fleet() { return builder_.fleet(); }

  /// `describe` is called only at the first sight of `key`.
  Id test_id(const std::string& key, const auto& describe) {
    const auto known = tests_.find(key);
    return known != tests_.end() ? known->second : tests_[key] = fleet().test_id(describe());
  }

  /// A run's journal, JSON and CSV can lie side by side. They are read in that order, and the first
  /// that is whole counts. Of those that are not whole, each can add a fault.
  enum class Format : std::uint8_t { csv, json, journal };
  enum class Use : std::uint8_t { all, faults_only, nothing };
  void add_run(StoredRun run, Format format);
  void add_run(StatedRun run);
  void add_whole_journal(JudgedRun& run, const SensorTraces& traces);
  Use use_of_rows(std::string_view host, std::string_view run_id);

  void lacks_results(const Source& source, std::string_view why);
  void pass_over_line(const Source& source, std::size_t line);
  void pass_over_file(const std::string& file) { other_files_.push_back(file); }

  /// With notes on all that was not read.
  Fleet finish() &&;

 private:
  /// Whether a whole run has been read in a fuller format.
  bool has_fuller(const std::string& key, Format format);
  void note_whole(const std::string& key, Format format);

  Builder builder_;
  std::unordered_map<std::string, Id> tests_;
  /// These two are by host and run.
  std::unordered_map<std::string, Format> whole_runs_;
  /// They wait in case another file has the whole run.
  std::map<std::string, StoredRun> unfinished_runs_;
  std::set<std::string> partly_read_runs_;
  std::set<std::string> repeated_runs_;
  std::vector<std::string> other_lines_;
  std::size_t other_line_count_ = 0;
  std::vector<std::string> other_files_;
};

/// The host that a result file's name gives; empty if the name has no form that holds one.
std::string host_in_file_name(const std::string& name);

}  // namespace hotsoak::fleet
