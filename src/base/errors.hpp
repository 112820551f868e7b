#pragma once

#include <stdexcept>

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

}  // namespace hotsoak
