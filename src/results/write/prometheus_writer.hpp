#pragma once

#include "results/write/writers.hpp"

namespace hotsoak {

/// In the text format of node_exporter's textfile collector, with base units.
std::string prometheus_text(const RunResult& result);

}  // namespace hotsoak
