#pragma once

namespace hotsoak {

/// The life of a worker process: measures the cases that arrive on its channel, all on one device,
/// until the channel closes.
void serve_cases();

}  // namespace hotsoak
