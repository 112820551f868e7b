#pragma once

#include <memory>

#include "device/world.hpp"
#include "platform/channel.hpp"
#include "run/worker/link.hpp"

/// How the processes of a case find each other.
namespace hotsoak {

/// Starts a process for each of these GPUs. They end with the result.
std::unique_ptr<Wire> start_partners(std::span<const DeviceInfo> gpus);

/// Joins the launcher's ranks, which a process can do once. Throws CaseError or Unavailable.
std::unique_ptr<World> join_ranks(const Link& link);

/// Those of a rank's devices that are of the kind of rank 0's: its own share, if it has any.
std::vector<DeviceInfo> devices_like(const DeviceInfo& first, std::span<const DeviceInfo> devices);

/// Waits for a moment at most.
std::optional<std::string> note_from_parent(Channel& channel);

/// A CPU's rank has one thread in MPI, which spins. Ranks that the launcher has not bound would all
/// pin theirs to the first core.
DeviceInfo on_own_core(DeviceInfo device);

/// The life of one of start_partners's processes, or of a GPU's end of a pair.
void serve_as_partner();

/// The life of the worker of a rank other than 0. It is sent a Watch with that rank's devices.
void serve_as_rank();

}  // namespace hotsoak
