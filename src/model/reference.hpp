#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// What measured rates are held against.
namespace hotsoak {

/// `control` is the same case without an injected slowdown. A `guide` is a figure that some healthy
/// devices miss, so it only warns.
enum class ReferenceKind : std::uint8_t { baseline, siblings, table, control, guide };

inline std::span<const std::string_view> names_of(ReferenceKind /*any*/) {
  static constexpr std::array<std::string_view, 5> names{"baseline", "siblings", "table", "control",
                                                         "guide"};
  return names;
}

/// A rate that a case should reach.
struct Reference {
  ReferenceKind kind = ReferenceKind::baseline;
  /// For people: `its siblings' median`.
  std::string source{};
  /// It is held against the metric that has this unit, and no other.
  std::string unit{};
  double expected = 0;
  double floor = 0;
};

/// The most that the hardware could do, in the unit of the case's rate. It judges nothing.
struct Peak {
  std::string source;
  double rate = 0;
};

/// One term of the score.
struct ScoreTerm {
  std::string group;
  std::string name{};
  std::string unit{};
  /// The rate that scores 100.
  double reference = 0;
  /// For each device that counts, the cases that can give its rate.
  std::vector<std::vector<std::size_t>> cases{};
  /// Whether its group is one of those that the overall score is taken over.
  bool in_overall = false;
};

}  // namespace hotsoak
