#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "base/units.hpp"

namespace hotsoak {

/// Calls `work(first, last)` for consecutive pieces of [0, count), on a thread for each of `cpus`.
/// If pieces throw, the exception of the lowest is rethrown, so the error does not depend on
/// timing.
void for_each_piece(std::span<const int> cpus, std::size_t count, std::size_t piece,
                    const std::function<void(std::size_t, std::size_t)>& work);

/// How long the calling thread has run. Time that it waited for its core is not counted.
Seconds thread_cpu_time();

}  // namespace hotsoak
