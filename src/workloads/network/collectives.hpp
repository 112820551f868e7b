#pragma once

#include "device/collective.hpp"
#include "workloads/workload.hpp"

/// What the workloads of the network share.
namespace hotsoak::network {

/// Chooses between this node and the launcher's ranks.
Option over_option(std::string_view help);
/// Gives `over` its default, and says whether it is `ranks`.
bool settle_over(Fields& params);
bool is_over_ranks(const Fields& params);
inline constexpr std::string_view one_rank_obstacle =
    "it has one rank; start several with srun or mpirun";

/// Over ranks this is what the plan expects. The ranks say what they have when they meet.
std::size_t count_members(const Fields& params, const DeviceInfo& device);
Option members_option();
/// Throws InputError if the user gave another number.
void settle_members(Fields& params, std::size_t members);
/// Whether this device's case over ranks does meet the other ranks.
bool joins_ranks(const DeviceInfo& device);

/// The workload that others build on.
Workload allreduce_base();

}  // namespace hotsoak::network
