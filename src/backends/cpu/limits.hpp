#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "base/units.hpp"

/// The most that the team's cores can do, from loops that do nothing else.
namespace hotsoak::cpu {

/// One thread's pass over its own array. Returns its work: operations or bytes.
using LimitLoop = std::function<double(std::span<float>)>;

/// `fp32`, `fp64` and `bf16` multiply and add in registers. `copy`, `update` and `read` sweep the
/// array, and have a loop for each way of doing so.
std::vector<LimitLoop> limit_loops(std::string_view name);

/// Each loop's rates in `passes` turns, in 10^9 a second, with `memory` shared among the `threads`.
std::vector<std::vector<double>> time_loops(std::span<const LimitLoop> loops, std::size_t threads,
                                            Bytes memory, int passes);

}  // namespace hotsoak::cpu
