#pragma once

#include <string>

#include "model/evidence.hpp"
#include "model/judgement.hpp"

namespace hotsoak {

/// All that is known of a run at one moment.
struct RunResult {
  Evidence evidence;
  Judgement judgement{};
  std::string journal{};
};

std::string json_text(const RunResult& result);

/// One row for each case.
std::string csv_text(const RunResult& result);

/// What `info --json` gives.
std::string inventory_json_text(const Inventory& system);

/// What `--dry-run --json` gives.
std::string plan_json_text(const Plan& plan, const std::vector<Finding>& findings);

}  // namespace hotsoak
