#pragma once

#include <span>

#include "judge/node.hpp"
#include "model/baseline.hpp"

/// What each rate is compared with.
namespace hotsoak {

/// Gives each verified case the references that are fair to it: those of its plan, and the rate of
/// the same case on the node's other devices of its model.
void attach_references(const Node& node, const Policy& policy, std::span<NodeCase> cases);

/// Whether the case is the copy engine's, between a GPU and the host.
bool is_host_copy(const Case& planned);

/// Whether an administrator has fixed a GPU's clocks, perhaps below those of the built-in table.
bool has_fixed_clocks(const Record& record);

/// The baseline's rate for a case, in one of `units`. Throws InputError if it has another unit.
std::optional<Reference> baseline_reference(const ModelBaseline& model, const Case& planned,
                                            const DeviceInfo& device,
                                            std::span<const std::string> units,
                                            const Policy& policy);

/// The units of a record's rates, the headline first. Latencies are left out.
std::vector<std::string> rate_units_of(const Record& record);

/// Puts a baseline in the place of a stored run's own baseline and of the built-in table, wherever
/// it has a rate. Returns whether it has anything for the run.
bool replace_baseline(const Baseline& baseline, const Policy& policy, Evidence& evidence);

}  // namespace hotsoak
