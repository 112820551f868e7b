#pragma once

/// The lives of the child processes that call into drivers on the supervisor's behalf, so that a
/// call that never returns costs only that child.
namespace hotsoak {

/// Is sent a Note with a back end's name. Sends a Heartbeat once the libraries have loaded, and
/// then a DriverReport.
void discover_gpus();

/// Is sent a Watch, and sends a GpuFacts for each of its GPUs and one LostGpus.
void describe_gpus();

/// Is sent a Watch, and sends Readings of its devices at its interval and whenever sent a Poll.
void monitor_devices();

}  // namespace hotsoak
