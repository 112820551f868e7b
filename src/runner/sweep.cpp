#include "runner/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

/// A value, or a share of free memory that can be sized only once the other values are known.
struct Choice {
  Value value;
  std::optional<double> share{};
};

struct Axis {
  const Option* option;
  std::vector<Choice> choices;
};

Choice parse_choice(const Option& option, const std::string& text, const std::string& origin) {
  if (option.kind != OptionKind::bytes || !trim(text).ends_with('%')) {
    return {.value = parse_given(option, text, origin)};
  }
  try {
    return {.value = static_cast<std::int64_t>(option.least), .share = parse_share(text)};
  } catch (const InputError& error) {
    throw InputError(origin + ": " + error.what());
  }
}

std::vector<Axis> axes_of(const Workload& workload, const GivenOptions& given, std::size_t rung) {
  std::vector<Axis> axes;
  for (const Option& option : workload.options) {
    Axis axis{.option = &option, .choices = {}};
    if (const auto found = given.find(option.name); found != given.end()) {
      for (const std::string& text : found->second.values) {
        axis.choices.push_back(parse_choice(
            option, text, fmt::format("{} ({})", found->second.origin, workload.name)));
      }
    } else if (!option.defaults.empty()) {
      axis.choices.push_back({.value = parse_value(option, default_of(option, rung))});
    }
    if (!axis.choices.empty()) axes.push_back(std::move(axis));
  }
  return axes;
}

/// Makes `option` the largest size at which the whole problem fits in `budget`.
void size_to(const Workload& workload, const Option& option, Bytes budget, Fields& params) {
  auto fits = static_cast<std::int64_t>(option.least);
  auto too_large = static_cast<std::int64_t>(budget.count) + 1;
  while (too_large - fits > 1) {
    const std::int64_t middle = fits + ((too_large - fits) / 2);
    params.set(option.name, middle);
    (workload.footprint(params) <= budget ? fits : too_large) = middle;
  }
  // Whole mebibytes read better, and like devices then seldom differ by their last few pages.
  const auto mebibyte = static_cast<std::int64_t>(mebibytes(1).count);
  params.set(option.name, fits > 16 * mebibyte ? fits / mebibyte * mebibyte : fits);
}

/// The workload's label, and after it any swept value that it does not show.
std::string label_of(const Workload& workload, std::span<const Axis> axes, const Fields& params) {
  const std::string own = workload.label(params);
  std::string label = own;
  for (const Axis& axis : axes) {
    const std::string_view name = axis.option->name;
    const auto shows = [&](const Choice& choice) {
      Fields other = params;
      other.set(name, choice.value);
      return workload.label(other) != own;
    };
    if (axis.choices.size() > 1 && name != "dtype" && std::ranges::none_of(axis.choices, shows)) {
      label += fmt::format(" {}={}", name, format_value(*axis.option, *params.find(name)));
    }
  }
  return label;
}

void validate(const Entry& entry, const Variant& variant, const DeviceInfo& device,
              bool size_was_given) {
  const Workload& workload = *entry.workload;
  try {
    if (workload.validate != nullptr) workload.validate(variant.params);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}{}: {}", entry.origin, workload.name, error.what()));
  }
  // A default that does not fit is the doing of the node's other jobs: the case will say so.
  const Bytes needed = workload.footprint(variant.params);
  if (size_was_given && !device.fault && needed > device.free_memory) {
    throw InputError(fmt::format(
        "{}{} {} needs {}{} of memory and {} has {} free; choose a smaller size", entry.origin,
        workload.name, variant.label, needed == Bytes::from(HUGE_VAL) ? "over " : "",
        format_bytes(needed), device.name, format_bytes(device.free_memory)));
  }
}

}  // namespace

void require_few_enough(double cases) {
  if (cases > most_cases) {
    throw InputError(
        fmt::format("that is at least {:.0f} cases and the limit is {}; sweep or repeat less",
                    cases, most_cases));
  }
}

std::vector<Variant> expand(const Entry& entry, const GivenOptions& given,
                            const DeviceInfo& device) {
  const Workload& workload = *entry.workload;
  const std::vector<Axis> axes = axes_of(workload, given, rung_of(device, workload.sized_by));
  double combinations = 1;
  for (const Axis& axis : axes) combinations *= static_cast<double>(axis.choices.size());
  require_few_enough(combinations);
  const bool size_was_given = std::ranges::any_of(axes, [&](const Axis& axis) {
    const OptionKind kind = axis.option->kind;
    return (kind == OptionKind::count || kind == OptionKind::bytes) &&
           given.contains(axis.option->name) && axis.option->name != workload.launches_option;
  });

  std::vector<Variant> variants(static_cast<std::size_t>(combinations));
  for (std::size_t index = 0; index < variants.size(); ++index) {
    Fields& params = variants[index].params;
    std::vector<std::pair<const Option*, double>> shares;
    std::size_t stride = variants.size();
    for (const Axis& axis : axes) {
      stride /= axis.choices.size();
      const Choice& choice = axis.choices[index / stride % axis.choices.size()];
      params.set(axis.option->name, choice.value);
      if (choice.share) shares.emplace_back(axis.option, *choice.share);
    }
    for (const auto& [option, share] : shares) {
      size_to(workload, *option, Bytes::from(share * device.free_memory.real()), params);
    }
    variants[index].label = label_of(workload, axes, params);
    validate(entry, variants[index], device, size_was_given);
  }
  return variants;
}

}  // namespace hotsoak
