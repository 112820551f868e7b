#pragma once

#include "judge/fleet/fleet.hpp"
#include "model/evidence.hpp"
#include "model/inventory.hpp"

/// Picks the versions and sizes that like hardware should share.
namespace hotsoak::fleet {

void add_host_facts(Fleet& fleet, Id host, Id run, const Evidence& evidence);
/// `memory` is 0 if it cannot be compared with other GPUs'.
void add_gpu_facts(Fleet& fleet, Id device, Id run, const DeviceInfo& info, Bytes memory);

/// One of a device's, if it has a value.
void add_fact(Fleet& fleet, Id device, Id run, std::string_view name, std::string_view value);

}  // namespace hotsoak::fleet
