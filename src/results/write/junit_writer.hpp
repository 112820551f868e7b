#pragma once

#include "results/write/writers.hpp"

namespace hotsoak {

/// A suite for each device and a test for each case. A case that says nothing of the node is an
/// error and not skipped, since CI systems take what is skipped for a pass.
std::string junit_text(const RunResult& result);

}  // namespace hotsoak
