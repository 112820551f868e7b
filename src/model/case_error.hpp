#pragma once

#include <stdexcept>
#include <string>

#include "model/outcome.hpp"

namespace hotsoak {

/// Ends one case with an outcome other than `passed`.
class CaseError : public std::runtime_error {
 public:
  CaseError(Outcome outcome, const std::string& reason, std::size_t member = 0)
      : std::runtime_error(reason), outcome_(outcome), member_(member) {}

  [[nodiscard]] Outcome outcome() const { return outcome_; }
  /// Which of the case's devices met the error: 0 is its own, and 1 its first partner.
  [[nodiscard]] std::size_t member() const { return member_; }

 private:
  Outcome outcome_;
  std::size_t member_;
};

}  // namespace hotsoak
