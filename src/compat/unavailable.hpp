#pragma once

#include <functional>
#include <optional>

#include "base/output_errors.hpp"
#include "plan/request.hpp"
#include "run/recorder/recorder.hpp"

namespace hotsoak::compat {

/// A drop-in command's work. It gives nothing for a dry run.
using ToolRun = std::function<std::optional<Conclusion>(OutputErrors&)>;

/// Runs a drop-in command, and returns its exit code. If it finds no usable device, the run still
/// leaves a journal that says so. With `--brief`, one line stands for all its standard output.
int run_or_record(const Request& request, bool is_dry_run, const ToolRun& run);

}  // namespace hotsoak::compat
