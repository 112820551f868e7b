#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "base/units.hpp"

/// The most that the team's cores can do, from loops that do nothing else.
namespace hotsoak::cpu {

/// One thread's pass over its own array. Returns the operations or bytes that it did.
using LimitLoop = std::function<double(std::span<float>)>;

/// `fp32`, `fp64` and `bf16` multiply and add in registers. `gather` does so in fp32 with a vector
/// from the first-level cache each time, as a sparse product must. `copy`, `update` and `write`
/// stream through the array, with one loop for each AccessMode.
std::vector<LimitLoop> limit_loops(std::string_view name);

/// Times each loop `passes` times, and returns the rates in 10^9 a second. The `threads` divide
/// `memory` among them.
std::vector<std::vector<double>> time_loops(std::span<const LimitLoop> loops, std::size_t threads,
                                            Bytes memory, int passes);

}  // namespace hotsoak::cpu
