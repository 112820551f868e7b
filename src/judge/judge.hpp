#pragma once

#include <span>
#include <vector>

#include "judge/advice.hpp"
#include "judge/score.hpp"
#include "model/record.hpp"

namespace hotsoak {

/// Ends the reason of a suspect.
inline constexpr std::string_view not_measured_again = "; but it has not been measured again";

struct Judgement {
  Verdict verdict = Verdict::inconclusive;
  /// One for each case of the Plan, in its order, and then one for each fault that was found before
  /// any load.
  std::vector<Record> results;
  /// Cases that looked slow in their only measurement. Until there is a second they are `not_run`.
  std::vector<std::size_t> suspects{};
  std::vector<Action> actions{};
  Score score{};
};

/// A measured Record with its telemetry assessed, and its speed held against its references.
Record judge_case(const Plan& plan, Record record);

/// A pure function of the Plan and of the Records in the order of their arrival; a later one for a
/// case replaces an earlier. A case with none is `not_run`, and a Plan with no case is no pass.
Judgement judge(const Plan& plan, std::span<const Record> records);

}  // namespace hotsoak
