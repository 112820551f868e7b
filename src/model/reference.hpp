#pragma once

#include <string>
#include <vector>

/// What measured rates are held against.
namespace hotsoak {

/// A rate that a case should reach.
struct Reference {
  /// `baseline`, `siblings`, `table`, or `control` for an injected slowdown.
  std::string kind;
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
