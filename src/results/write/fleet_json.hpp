#pragma once

#include "model/stored/json.hpp"
#include "results/write/fleet_writers.hpp"

/// What the page's data shares with `report --json`.
namespace hotsoak::fleet {

Json json_of(const Test& test);
Json json_of(const Changes& changes);

}  // namespace hotsoak::fleet
