#pragma once

#include <stdexcept>

namespace hotsoak {

/// A bad flag or file, or an output that cannot be written. The message names the cause and how
/// to fix it.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The hardware or library to be tested cannot be used, so the run can say nothing about it.
class Unavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace hotsoak
