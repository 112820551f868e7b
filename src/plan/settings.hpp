#pragma once

#include <array>
#include <span>

#include "model/plan.hpp"
#include "plan/request.hpp"

/// The options that do not belong to a workload.
namespace hotsoak {

/// How a case is measured. A suite may set these for all its cases or for one.
std::span<const Option> case_settings();

/// Where a run goes on and where its results go.
std::span<const Option> run_settings();

/// Those of them that say what a node is held to.
inline constexpr std::array standard_settings{
    "expect_gpus", "expect_model", "expect_memory", "expect",        "baseline",    "policy",
    "strict",      "waive",        "temp_warn",     "temp_critical", "slow_percent"};

/// Keys that only a suite's entry takes.
std::span<const Option> entry_settings();

/// Each option's value from the first of `layers` that gives it, or else its default.
Fields resolve_settings(std::span<const Option> table, std::span<const GivenOptions* const> layers);

/// The values of run_settings for a request.
Fields settings_of(const Request& request);

bool fills_memory(const Request& request, const Entry& entry);

/// Makes `--duration` the whole run's where the suite has a `total_time`. Otherwise a length or
/// repeats on the command line free the run from the suite's time.
Request with_time_settled(Request request);

/// A case with only the effects of case_settings filled in.
Case case_template(const Request& request, const Entry& entry);

}  // namespace hotsoak
