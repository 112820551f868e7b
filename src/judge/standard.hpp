#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "judge/norm.hpp"

namespace hotsoak {

/// What is known of a group of like devices or links.
struct Peers {
  bool are_links = false;
  /// Whether they ran side by side in one node, so that chance cannot set one far apart.
  bool share_a_node = false;
  /// The least share by which a rate must trail to be slow.
  double least_margin = 0;
  /// How many deviations of the group a rate must trail by too. It grows with a fleet's size.
  double deviations = 0;
};

/// What links are compared with, as a finding says it.
inline constexpr std::string_view source_for_links = "the upper quartile of similar links";

/// The rate that every member of the group should reach.
struct Standard {
  double expected = 0;
  double floor = 0;
  /// Where the group is tight, a rate below this stands out though it is above the floor. Else 0.
  double usual_least = 0;
  /// Set if the rates fall into two clusters.
  std::optional<Split> split{};
  /// Whether `expected` is the median of the faster cluster.
  bool is_faster_group = false;
};

/// For a node's siblings and a fleet's peers alike. `sorted` has at least two rates.
Standard standard_of(std::span<const double> sorted, const Peers& peers);

}  // namespace hotsoak
