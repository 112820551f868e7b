#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>

#include "base/units.hpp"

namespace hotsoak {

/// Runs `work`, and returns the logical CPU of the thread that changes `watched`. It works for any
/// library's threads. Each thread is held when it first writes to that page, and they are then let
/// go one at a time. `patience` must be longer than `work` takes.
///
/// The memory must be writable, and no system call may write to its page.
std::optional<int> cpu_that_writes(std::span<std::byte> watched, const std::function<void()>& work,
                                   Seconds patience);

}  // namespace hotsoak
