#pragma once

#include <array>
#include <functional>

#include "base/options.hpp"
#include "model/policy.hpp"
#include "plan/request.hpp"

namespace hotsoak {

/// The checks that `--waive` can name.
inline constexpr std::array<std::string_view, 8> waivable_checks{
    "remap", "ecc", "pci", "reset", "kernel-log", "fabric", "ports", "counters"};

/// What `--policy` and `--strict` ask for. Throws InputError with the file and the line.
Policy site_policy(const Fields& settings);

/// That, with the thresholds, waivers and expectations of a run's other settings. A threshold from
/// a flag or a suite outranks the file's. Throws InputError.
Policy policy_of(const Request& request);

/// The row of a setting that gives a rule's threshold, with that threshold's default and range.
Option threshold_option(std::string_view name, std::string_view help);

/// Sets each threshold whose setting `is_given`, and leaves the others at their defaults.
void take_thresholds(const Fields& settings, const std::function<bool(std::string_view)>& is_given,
                     Policy& policy);

}  // namespace hotsoak
