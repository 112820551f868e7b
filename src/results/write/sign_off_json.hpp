#pragma once

#include "judge/fleet/fleet.hpp"
#include "model/stored/json.hpp"

/// What a report needs in order to be signed, for its JSON and its page.
namespace hotsoak::fleet {

/// `first_run` and `last_run` of these runs, which are null if there is none.
Json dates_json(const Fleet& fleet, std::span<const Id> runs);

/// The host's GPUs, those that were taken out included.
Json gpus_json(const Fleet& fleet, const Host& host);

Json closed_faults_json(const Fleet& fleet);

/// The oldest first.
Json repairs_json(const Fleet& fleet);

/// `, from 2026-03-01 14:05 to 2026-03-02 09:00 UTC`. Empty if no run gives its time.
std::string period_text(const Fleet& fleet);

/// `replaced by 1652...`, `repaired: new fan`, or both.
std::string mending_text(const ClosedFault& fault);

}  // namespace hotsoak::fleet
