#pragma once

#include <memory>

#include "device/wire.hpp"
#include "worker/link.hpp"

/// How the processes of a case find each other.
namespace hotsoak {

/// Starts a process for each of these GPUs. They end with the result.
std::unique_ptr<Wire> start_partners(std::span<const DeviceInfo> gpus);

/// Joins the launcher's ranks, which a process can do once. Throws CaseError or Unavailable.
std::unique_ptr<Ranks> join_ranks(const Link& link);

/// A CPU's rank has one thread in MPI, which spins. Ranks that the launcher has not bound would all
/// pin theirs to the first core.
DeviceInfo on_own_core(DeviceInfo device);

/// The life of one of start_partners's processes.
void serve_as_partner();

/// The life of the worker of a rank other than 0. It is sent a Watch with that rank's devices.
void serve_as_rank();

}  // namespace hotsoak
