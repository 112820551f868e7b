#pragma once

#include "results/write/writers.hpp"

namespace hotsoak {

/// In the text format of node_exporter's textfile collector, with base units.
std::string prometheus_text(const RunResult& result);

/// Whether the text has the metrics of a run that failed, and not those of `health`.
bool holds_failed_check(std::string_view metrics);

}  // namespace hotsoak
