#pragma once

#include "compat/flags.hpp"

namespace hotsoak::compat {

/// The `gpu-benchmark` command, with every flag.
Tool training_tool();

}  // namespace hotsoak::compat
