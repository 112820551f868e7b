#pragma once

namespace hotsoak {

/// From now on, an allocation that fails ends the process with a message and the exit code of bad
/// input. An exception would not do, since freeing a large JSON value takes memory too.
void exit_when_out_of_memory();

}  // namespace hotsoak
