#pragma once

#include <map>
#include <vector>

#include "judge/judge.hpp"

namespace hotsoak {

/// For outputs that cannot take a line back. It holds each Record until its speed can be judged:
/// until its siblings have reported, or if it then looks slow, until the run is over.
class FinalResults {
 public:
  explicit FinalResults(const Plan& plan);

  /// Takes a Record as a Listener hears it, and returns those that it makes final.
  std::vector<Record> add(const Record& record);

  /// What is still to be said at the end: Records that were held, faults from before any load, and
  /// any whose outcome has changed since it was given out. Cases that never began are left out.
  [[nodiscard]] std::vector<Record> rest(const Judgement& judgement) const;

  [[nodiscard]] bool has_ended(std::size_t case_id) const { return ended_.at(case_id); }
  [[nodiscard]] bool is_final(std::size_t case_id) const { return given_.contains(case_id); }

 private:
  const Plan* plan_;
  std::vector<bool> ended_;
  std::map<std::size_t, std::size_t> cases_in_step_;
  std::vector<Record> step_;
  std::map<std::size_t, Outcome> given_;
};

}  // namespace hotsoak
