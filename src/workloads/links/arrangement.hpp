#pragma once

#include "workloads/workload.hpp"

/// Plans a link's case: which devices take part, where its worker runs, and what may run at the
/// same time.
namespace hotsoak::links {

/// For the cases within a node, and for those of two ranks.
void arrange_in_node(const DeviceInfo& device, Case& planned);
void arrange_across_ranks(const DeviceInfo& device, Case& planned);

}  // namespace hotsoak::links
