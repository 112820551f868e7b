#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "base/errors.hpp"

namespace hotsoak {

/// Outputs that failed along the way, each once. A run goes on without them, and then exits 2.
class OutputErrors {
 public:
  /// Returns whether it worked.
  bool attempt(const auto& write) {
    try {
      write();
      return true;
    } catch (const InputError& error) {
      add(error.what());
      return false;
    }
  }

  void add(const std::string& error) {
    if (std::ranges::count(errors_, error) == 0) errors_.push_back(error);
  }

  [[nodiscard]] const std::vector<std::string>& all() const { return errors_; }

 private:
  std::vector<std::string> errors_;
};

}  // namespace hotsoak
