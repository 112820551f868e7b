#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>

#include "workloads/screening/exact_answer.hpp"

namespace hotsoak::screen {

/// What a vote found wrong.
struct Dissent {
  /// For each unit that erred, in how many of its checksums.
  std::map<int, std::size_t> units{};
  /// The right answer, if that could be told.
  std::optional<Answer> right{};
  /// Whether enough units to vote all gave the same answer, which is not the exact one. No defect
  /// of one unit explains that.
  bool is_unanimous = false;
};

/// The answers of the blocks that ran one recipe, each with the SM or logical CPU that it ran on.
class Ballot {
 public:
  explicit Ballot(std::size_t lanes) : lanes_(lanes) {}

  /// Adds the records of a launch.
  void add(std::span<const std::uint32_t> records);

  [[nodiscard]] const std::set<int>& units() const { return units_; }
  [[nodiscard]] std::size_t results() const { return blocks_ * lanes_; }
  /// The units that gave any other answer.
  [[nodiscard]] std::map<int, std::size_t> wrong_units(const Answer& right) const;

  /// Nothing if all is well. `exact` is slow. It is asked only if blocks disagree, if there is just
  /// one unit, or if `always_asks`.
  [[nodiscard]] std::optional<Dissent> count(const std::function<std::optional<Answer>()>& exact,
                                             bool always_asks) const;

 private:
  struct Candidate {
    Answer answer;
    std::set<int> units{};
  };

  /// The answer that more than half of three or more units gave.
  [[nodiscard]] std::optional<Answer> majority() const;

  std::size_t lanes_;
  std::size_t blocks_ = 0;
  /// Whether some block left no valid header.
  bool has_broken_record_ = false;
  std::set<int> units_;
  std::vector<Candidate> candidates_;
};

}  // namespace hotsoak::screen
