#pragma once

#include <span>

#include "model/record.hpp"

namespace hotsoak {

/// Whether its launches were so short that they went as fast as the host could enqueue them.
bool is_paced_by_host(const Record& record);

/// Gives each measured Record the references that can fairly be held against it: those of its case,
/// and the median of the same case on the node's other devices of its model.
void attach_references(const Plan& plan, std::span<Record> records);

/// Makes a measured Record `slow` if its whole interval is below a floor.
void judge_speed(Record& record);

/// The reason of a `slow` result.
std::string shortfall_text(double rate, const Reference& reference);

/// Whether a long case was below the floor in two quarters of its time, which stand for two
/// measurements. Running it again would double the run, and on a device that has cooled.
bool was_slow_twice(const Record& record);

/// Makes a `slow` Record `not_run` if the shortfall could come of having only some of the host's
/// cores, or of waiting for them. That says nothing of its hardware.
void excuse_if_crowded(const DeviceInfo& device, Record& record);

/// Warns if the rate at the end of the timeline is well below that at its start.
void warn_of_sag(Record& record);

}  // namespace hotsoak
