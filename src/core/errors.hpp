#pragma once

#include <stdexcept>
#include <string>

#include "core/outcome.hpp"

namespace hotsoak {

/// A bad flag or file, or an output that cannot be written. The message names the cause and the
/// mend.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What the run was asked to test cannot be reached, so nothing is known about it.
class Unavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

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
