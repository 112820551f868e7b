#pragma once

#include "compat/gpubench/tests.hpp"
#include "judge/judge.hpp"

namespace hotsoak::compat::gpubench {

/// One test in one iteration: a row of the table.
struct Row {
  enum class State : std::uint8_t { scored, not_applicable, not_run, failed };

  const Test* test;
  std::string input{};
  std::vector<std::size_t> case_ids{};
  State state = State::not_run;
  /// Why it is not scored.
  std::string reason{};
  Figures figures{};
  double score = 0;
  Seconds time{};
};

struct Schedule {
  Node node;
  std::vector<Row> rows{};
  /// It has no cases if no test can run.
  Plan plan{};
  /// Why flags that were given change nothing, and the like.
  std::vector<std::string> notices{};
};

/// Throws InputError, or Unavailable for a GPU that was named and cannot be had.
Schedule make_schedule(std::span<const std::string> arguments, const GivenOptions& flags);

/// Scores the rows whose cases all passed.
void fill_in(Schedule& schedule, const Judgement& judgement);

}  // namespace hotsoak::compat::gpubench
