#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "judge/fleet/changes.hpp"
#include "judge/fleet/fleet.hpp"

namespace hotsoak::fleet {

/// All that `hotsoak report` has found.
struct Report {
  Fleet fleet;
  std::optional<Changes> changes{};
  std::string system_name{};
  std::string job_name{};
  /// Whether the page first shows each device as a dot, however many there are.
  bool dot_plot = false;
};

/// What follows the verdict: `2 failed, 62 passed of 64 hosts - 1 warning`.
std::string tally_text(const Fleet& fleet);

std::string report_json_text(const Report& report);

/// What the page draws, as JSON. It is bounded, however large the fleet.
std::string page_data(const Report& report);

/// The page around its data. Throws InputError if `parts`, the folder of its script, style and
/// charting library, lacks one.
class Page {
 public:
  /// `frame_name` is the file there that names the other parts.
  Page(const std::filesystem::path& parts, std::string_view frame_name);
  [[nodiscard]] std::string with(std::string_view data) const;

 private:
  std::string before_;
  std::string after_;
};

struct BaselineText {
  std::string text;
  std::size_t rates = 0;
  std::size_t hosts = 0;
  /// What was left out, and why.
  std::vector<std::string> notes{};
};

/// From the hosts that did not fail, as YAML or JSON. `threshold` is the floor that a rate has if
/// it names none. Throws InputError if there is nothing to make it of.
BaselineText baseline_of(const Fleet& fleet, double threshold, bool as_json);

}  // namespace hotsoak::fleet
