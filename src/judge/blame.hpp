#pragma once

#include <span>

#include "model/record.hpp"

namespace hotsoak {

/// A case that failed between GPUs is not the fault of the one that happened to measure it. Each
/// such Record moves to a GPU that has failed by itself or is common to several bad links, and
/// otherwise gets the name of its link as `details.link`.
void blame_links(const Plan& plan, std::span<Record> results);

}  // namespace hotsoak
