#pragma once

#include <span>
#include <string_view>

#include "device/backend.hpp"
#include "run/worker/cpu_limit.hpp"

namespace hotsoak::test {

/// The planner and the workers ask questions of a child that runs the same program.
/// Returns whether this process is such a child, and has answered.
inline bool answered_as_child(std::span<char*> words) {
  const std::string_view role = words.size() == 1 ? words.front() : "";
  if (role == "__backend") {
    report_backend_obstacle();
  } else if (role == "__cpu-limit") {
    report_cpu_limit();
  } else {
    return false;
  }
  return true;
}

}  // namespace hotsoak::test
