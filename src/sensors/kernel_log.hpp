#pragma once

#include <optional>
#include <vector>

#include "base/fields.hpp"
#include "platform/system_files.hpp"

namespace hotsoak {

/// The errors that NVIDIA's drivers have logged since boot; nothing if the log is not readable.
/// One row for each `kind` (`Xid` of a GPU, `SXid` of an NVSwitch), `pci_address` and `code`, with
/// its `count`, and the `age_seconds` and `text` of the latest.
std::optional<std::vector<Fields>> logged_gpu_errors(const SystemFiles& files);

}  // namespace hotsoak
