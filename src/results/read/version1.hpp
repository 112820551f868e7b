#pragma once

#include <string>
#include <vector>

#include "judge/fleet/builder.hpp"
#include "model/stored/json.hpp"

/// Decodes the files of format 1, which state their faults as sentences. No other code reads those.
namespace hotsoak::fleet::version1 {

/// Each of these gives what was read from one line of a journal the meaning of today's. `findings`
/// are those that the plan's line states.
void upgrade_plan(std::span<const Fields> findings, Plan& plan);
void upgrade_system(Inventory& system);
/// `ended_at` is the time of its device's latest readings.
void upgrade_record(Record& record, Seconds ended_at);

/// Completes a journal's evidence. `all_readings` has each device's telemetry lines added up.
void upgrade_sensors(const std::map<std::string, SensorWindow>& all_readings, Evidence& evidence);

/// A `--json` file.
StatedRun stated_run(const Json& document);

/// The codes of a result or a row of CSV, as far as its sentences give them.
std::vector<std::string> codes_of(Outcome outcome, std::string_view reason,
                                  std::string_view warnings);

}  // namespace hotsoak::fleet::version1
