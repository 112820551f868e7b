#pragma once

#include "model/stored/json.hpp"
#include "results/read/collector.hpp"

namespace hotsoak::fleet {

/// A `--json-output` of torch-hammer, which starts on that line of the source.
void read_torch_hammer_json(const Json& json, const Source& source, std::size_t line,
                            Collector& collector);

}  // namespace hotsoak::fleet
