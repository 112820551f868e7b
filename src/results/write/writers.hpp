#pragma once

#include <string>

#include "judge/judge.hpp"
#include "model/inventory.hpp"

namespace hotsoak {

/// All that is known of a run at one moment.
struct RunResult {
  Plan plan;
  Inventory system;
  Judgement judgement{};
  /// False while cases are still to come, and so in a file that a killed run left.
  bool finished = false;
  std::string journal{};
};

std::string json_text(const RunResult& result);

/// One row for each case.
std::string csv_text(const RunResult& result);

/// What `info --json` gives.
std::string inventory_json_text(const Inventory& system);

/// What `--dry-run --json` gives.
std::string plan_json_text(const Plan& plan);

}  // namespace hotsoak
