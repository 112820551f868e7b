#pragma once

#include "workloads/workload.hpp"

/// The `chase` pattern of `memory`: one thread follows a random cycle through the array, so that
/// each load waits for the one before.
namespace hotsoak {

/// A sample goes round the cycle once, split among its passes, so no cache line is read twice.
std::vector<Work> chase_work(const Fields& params);
std::unique_ptr<Job> make_chase_job(const JobContext& context);

}  // namespace hotsoak
