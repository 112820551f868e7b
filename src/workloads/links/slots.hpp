#pragma once

#include "workloads/job.hpp"

namespace hotsoak::links {

/// How many passes can each have `each` bytes of their own, up to `wanted`. Every process of the
/// case calls it, and gets the same number, which is at least 1.
std::size_t agree_on_slots(const JobContext& context, std::size_t wanted, Bytes each);

}  // namespace hotsoak::links
