#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "cli/terminal/terminal.hpp"
#include "judge/fleet/builder.hpp"
#include "results/write/fleet_writers.hpp"

/// What the commands that read stored results share.
namespace hotsoak {

/// Throws InputError.
fleet::Fleet read_stored(std::span<const std::string> paths, const fleet::Criteria& criteria,
                         std::span<const std::filesystem::path> ignored);

/// The command's other files, which may lie among the results. Throws InputError if an output would
/// replace results.
std::vector<std::filesystem::path> files_named_in(const Fields& settings);

/// To standard output, a stream, or a file that it replaces.
void write_to(const std::string& place, std::string_view text);

/// `--json`, the page of `-o`, and the text for people.
class StoredOutputs {
 public:
  /// `frame` is the page's file among the report's parts. Throws InputError before any work.
  StoredOutputs(const Fields& settings, std::string_view frame);

  [[nodiscard]] bool has_page() const { return page_.has_value(); }
  void write_json(const auto& text) const {
    if (!json_place_.empty()) write_to(json_place_, text());
  }
  void write_page(const auto& data) const {
    if (page_) write_to(page_place_, page_->with(data()));
  }

  /// These are for standard error if another output has standard output.
  [[nodiscard]] Style style() const;
  void say(std::string_view text) const;

 private:
  [[nodiscard]] bool takes_standard_output() const;

  std::string json_place_;
  std::string page_place_;
  std::optional<fleet::Page> page_;
};

}  // namespace hotsoak
