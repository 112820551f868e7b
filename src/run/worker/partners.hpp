#pragma once

#include <memory>

#include "device/world.hpp"
#include "platform/channel.hpp"
#include "run/worker/supervisor_connection.hpp"

/// How the processes of a case find each other.
namespace hotsoak {

/// Starts a process for each of these GPUs. They end when the returned Wire is destroyed.
std::unique_ptr<Wire> start_partners(std::span<const DeviceInfo> gpus);

/// Joins the launcher's ranks, which a process can do once. Throws CaseError or Unavailable.
std::unique_ptr<World> join_ranks(const SupervisorConnection& supervisor);

/// This rank's devices of the same kind as `first`, rank 0's device. It prefers the rank's own
/// share of them.
std::vector<DeviceInfo> devices_like(const DeviceInfo& first, std::span<const DeviceInfo> devices);

/// Gives this rank a core of its own for its MPI thread, which spins. Ranks that the launcher has
/// not bound would otherwise all choose the first core.
DeviceInfo on_own_core(DeviceInfo device);
/// The same, but for a model each rank takes an equal share of the cores.
DeviceInfo on_own_cores(const Case& planned, DeviceInfo device);

/// The main function of a process from start_partners, or of a GPU's end of a pair.
void serve_as_partner();

/// The main function of the worker of a rank other than 0. It receives a Watch with that rank's
/// devices.
void serve_as_rank();

}  // namespace hotsoak
