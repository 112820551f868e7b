#pragma once

#include "run/recorder/recorder.hpp"

namespace hotsoak {

/// Judges a health check and writes its outputs. It writes a journal only if the GPUs or the
/// findings are not those of the host's last such journal in that folder. An output that fails is
/// in the Conclusion.
Conclusion record_health(Evidence evidence);

}  // namespace hotsoak
