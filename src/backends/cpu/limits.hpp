#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "core/units.hpp"

/// The most that the team's cores can do, from loops that do nothing else.
namespace hotsoak::cpu {

/// One thread's pass over its own array. Returns its work: operations or bytes.
using LimitLoop = std::function<double(std::span<float>)>;

/// `fp32`, `fp64` and `bf16` multiply and add in registers. `copy`, `update` and `read` sweep the
/// array.
LimitLoop limit_loop(std::string_view name);

/// The rates of `passes` passes, in 10^9 a second, with `memory` shared among the `threads`.
std::vector<double> time_loop(const LimitLoop& loop, std::size_t threads, Bytes memory, int passes);

}  // namespace hotsoak::cpu
