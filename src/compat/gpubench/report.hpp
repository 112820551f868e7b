#pragma once

#include <map>

#include "compat/gpubench/schedule.hpp"
#include "model/stored/json.hpp"

namespace hotsoak::compat::gpubench {

/// GPUBench's `system_info`. `before` has each GPU's reading from before the tests.
Json system_info(const Inventory& system, std::span<const DeviceInfo> gpus,
                 const std::map<std::string, Reading>& before);

struct Report {
  const Schedule* schedule;
  const Inventory* system;
  std::map<std::string, Reading> readings_before{};
  Judgement judgement{};
  std::string journal{};
};

/// The table, the system overview, the verdict, and with `--json` the JSON.
std::string report_text(const Report& report);

}  // namespace hotsoak::compat::gpubench
