#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/record.hpp"

namespace hotsoak {

struct GroupScore {
  std::string group;
  /// Nothing unless every term has a figure: a mean of the rest would not compare.
  std::optional<double> score{};
  std::vector<std::string> missing_terms{};
};

/// Geometric means, in which 100 is the fixed references.
struct Score {
  std::vector<GroupScore> groups;
  /// Nothing unless all of its groups have one: leaving a weak one out would raise it.
  std::optional<double> overall{};
  std::optional<double> price_per_hour{};

  [[nodiscard]] std::optional<double> per_price() const {
    return overall && price_per_hour ? std::optional(*overall / *price_per_hour) : std::nullopt;
  }
};

/// `results` are in the order of the Plan's cases.
Score score_of(const Plan& plan, std::span<const Record> results);

}  // namespace hotsoak
