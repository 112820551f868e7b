#pragma once

#include <gmock/gmock.h>

#include "platform/installation.hpp"
#include "support/program.hpp"

namespace hotsoak::test {

/// A Program's prefix that puts it on a simulated node.
inline std::string simulator(const std::string& options) {
  return "'" + (installed_folder("bin") / "gpusim").string() + "' " + options;
}

}  // namespace hotsoak::test
