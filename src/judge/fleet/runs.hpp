#pragma once

#include "judge/fleet/fleet.hpp"
#include "model/evidence.hpp"

/// When each run was, and what it saw of its host.
namespace hotsoak::fleet {

/// Adds the run, with no sightings. `none` if its plan gives no time.
Id add_dated_run(Fleet& fleet, Id host, const Evidence& evidence);

/// Notes that the run had the device. `info` is null for a row of a CSV.
void add_sighting(Fleet& fleet, Id run, Id device, const DeviceInfo* info);

/// Notes how much the run could see. It must have a sighting of each device.
void note_judgement(Fleet& fleet, Id run, const Plan& plan, const Judgement& judgement);

/// Fills in the temperatures and the counters that only `history` needs. It must have a sighting of
/// each device, in the plan's order.
void add_history_of(Fleet& fleet, Id run, const Evidence& evidence);

}  // namespace hotsoak::fleet
