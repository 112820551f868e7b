#pragma once

#include <gmock/gmock.h>

#include "platform/installation.hpp"
#include "support/program.hpp"

namespace hotsoak::test {

/// A Program's prefix that puts it on a simulated node.
inline std::string simulator(const std::string& options) {
  // A whole machine brings its own system files.
  const std::string own_root =
      options.starts_with("--machine") ? "env -u HOTSOAK_SYSTEM_ROOT " : "";
  return own_root + "'" + (installed_folder("bin") / "gpusim").string() + "' " + options;
}

}  // namespace hotsoak::test
