#pragma once

#include "model/health_state.hpp"
#include "plan/devices.hpp"
#include "sensors/health_survey.hpp"

/// The Plans of a health check, and of a run that includes one.
namespace hotsoak {

/// The devices of a health check, and what is wrong with GPUs that are not among them. `gpus` come
/// from `survey`.
Plan plan_health(const Request& request, const GpuInventory& gpus, const HealthSurvey& survey);

/// What the state says of the parts that `plan` can judge.
LookBack look_back_from(const HealthState& state, const Plan& plan, const GpuInventory& gpus);

/// Gives GPUs that no longer answer the serials that they had.
void name_absent_gpus(const LookBack& past, Plan& plan);

/// Gives a run the look-back of a health check, as far as the run's devices let it be judged.
void adopt_look_back(const Plan& health, Plan& plan);

/// The request's cases on the GPUs of this job, in a run that watches all the devices of `health`.
/// If those GPUs cannot be used, it is `health` with the reason.
Plan plan_with_health(Request request, Plan health, Selection& selection);

}  // namespace hotsoak
