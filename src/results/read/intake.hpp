#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>

#include "base/errors.hpp"
#include "judge/fleet/fleet.hpp"
#include "judge/fleet/rejudge.hpp"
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

class Intake {
 public:
  Intake(std::optional<Rejudge> baseline, bool wants_traces)
      : baseline_(std::move(baseline)), wants_traces_(wants_traces) {}

  Fleet& fleet() { return fleet_; }
  Rejudge* baseline() { return baseline_ ? &*baseline_ : nullptr; }
  [[nodiscard]] bool wants_traces() const { return wants_traces_; }

  /// A passed figure that is no positive number becomes `wrong`.
  void add(Measurement measured);
  /// The same for a result that is only a rate, which the baseline has yet to see.
  void add_row(Measurement measured, RowContext context);

  /// `describe` is called only at the first sight of `key`.
  Id test_id(const std::string& key, const auto& describe) {
    const auto known = tests_.find(key);
    return known != tests_.end() ? known->second : tests_[key] = fleet_.test_id(describe());
  }

  /// A run's journal, JSON and CSV can lie side by side. The fullest is read first, and counts.
  enum class Detail : std::uint8_t { csv, json, journal };
  bool is_news(std::string_view host, std::string_view run_id, Detail detail);

  void lacks_results(const Source& source, std::string_view why);
  void pass_over_line(const Source& source, std::size_t line);
  void pass_over_file(const std::string& file) { other_files_.push_back(file); }

  /// With notes on all that was not read.
  Fleet finish() &&;

 private:
  Fleet fleet_;
  std::optional<Rejudge> baseline_;
  bool wants_traces_;
  std::unordered_map<std::string, Id> tests_;
  std::map<Id, std::optional<Reference>> references_;
  std::unordered_map<std::string, Detail> runs_;
  std::set<std::string> repeated_runs_;
  std::vector<std::string> other_lines_;
  std::size_t other_line_count_ = 0;
  std::vector<std::string> other_files_;
};

/// The host that a result file's name gives; empty if the name has no form that holds one.
std::string host_in_file_name(const std::string& name);

}  // namespace hotsoak::fleet
