#pragma once

#include <stdexcept>
#include <string>

#include "model/outcome.hpp"

namespace hotsoak {

/// Ends one case with an outcome other than `passed`.
class CaseError : public std::runtime_error {
 public:
  CaseError(Outcome outcome, const std::string& reason)
      : std::runtime_error(reason), outcome_(outcome) {}

  [[nodiscard]] Outcome outcome() const { return outcome_; }

 private:
  Outcome outcome_;
};

}  // namespace hotsoak
