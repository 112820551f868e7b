#pragma once

#include <map>
#include <vector>

#include "model/evidence.hpp"
#include "model/judgement.hpp"

namespace hotsoak {

/// Decides when a result can go to an output that cannot take a line back.
class SettledResults {
 public:
  explicit SettledResults(const Plan& plan);

  /// To be called after each record is added. Returns the results that it settles.
  std::vector<CaseResult> after_record(const Evidence& evidence);

  /// What is still to be said at the end: results that were held back, faults that no case shows,
  /// and any whose outcome has changed.
  [[nodiscard]] std::vector<CaseResult> rest(const Judgement& judgement) const;

 private:
  std::vector<bool> has_ended_;
  std::map<std::size_t, std::size_t> cases_left_in_step_;
  /// Where the evidence of the current step begins.
  std::size_t first_record_ = 0;
  std::size_t first_window_ = 0;
  std::map<std::size_t, Outcome> given_;
};

}  // namespace hotsoak
