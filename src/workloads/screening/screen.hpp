#pragma once

#include "device/screen/recipe.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {

/// The workload `screen`.
const Workload& screen_of_units();

/// The recipes that the parameters choose, with no seeds yet. A device may lack some of them.
std::vector<screen::Recipe> chosen_recipes(const Fields& params);

std::unique_ptr<Job> make_screen_job(const JobContext& context);

}  // namespace hotsoak
