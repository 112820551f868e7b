#pragma once

#include <string>

namespace hotsoak {

/// A case's label can end in a remark on one run of it: `(rank 0 to 1)`, `(HOST to HOST)`, or a
/// share of memory such as `(82%)`. Stored results have only the whole label.
inline std::string without_remark(const std::string& label) {
  return label.ends_with(')') ? label.substr(0, label.rfind(" (")) : label;
}

}  // namespace hotsoak
