#pragma once

#include "base/units.hpp"

/// LibTorch frees each of a pass's arrays on the CPU to the kernel, and takes a fault for every
/// page of the next. This allocator keeps the large ones, on huge pages, and counts.
namespace hotsoak::aten::host_allocator {

void install();
/// Gives back what is kept.
void trim();
/// The most that was in use since the last call.
Bytes take_peak();

}  // namespace hotsoak::aten::host_allocator
