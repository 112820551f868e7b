#pragma once

namespace hotsoak {

/// The main function of the child process that reads everything for a health check. It starts no
/// compute runtime, so it makes no context on any GPU.
///
/// It receives a Watch of the CPU. It sends the inventory as a HostReading, a DriverReport, each
/// GPU's GpuFacts, each device's Readings, LostGpus and GpuFiles. Finish follows all of them but
/// the inventory.
void probe_health();

}  // namespace hotsoak
