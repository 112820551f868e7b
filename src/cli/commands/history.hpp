#pragma once

#include <span>
#include <string>

#include "base/options.hpp"
#include "judge/fleet/builder.hpp"
#include "judge/history/history.hpp"
#include "plan/request.hpp"

namespace hotsoak {

std::span<const Option> history_options();

/// Stored results, judged, with the history of each part.
struct Histories {
  fleet::Fleet fleet;
  std::vector<fleet::PartHistory> parts;

  /// Throws InputError if no result gives its time.
  Histories(std::span<const std::string> paths, fleet::Criteria criteria,
            std::span<const std::filesystem::path> ignored);

  /// Throws InputError if `--device` names none.
  [[nodiscard]] std::vector<fleet::PartHistory> named(const std::string& device) const;
};

/// `history`. Returns the exit code.
int show_history(std::span<const std::string> paths, const GivenOptions& flags);

}  // namespace hotsoak
