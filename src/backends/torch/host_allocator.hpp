#pragma once

#include "base/units.hpp"

/// A caching allocator for LibTorch on the CPU. LibTorch returns each freed array to the kernel, so
/// every pass would take a page fault for every page. This allocator keeps large arrays for reuse,
/// on huge pages, and counts the bytes in use.
namespace hotsoak::aten::host_allocator {

void install();
/// Frees the cached arrays.
void trim();
/// The most that was in use since the last call.
Bytes take_peak();

}  // namespace hotsoak::aten::host_allocator
