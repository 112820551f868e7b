#pragma once

#include <functional>

#include "plan/request.hpp"

namespace hotsoak::compat {

/// Runs a drop-in command. If it finds no usable device, the run still leaves a journal that says
/// so.
int run_or_record(const Request& request, bool is_dry_run, const std::function<int()>& run);

}  // namespace hotsoak::compat
