#include "plan/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "plan/largest_array.hpp"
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

Choice parse_choice(const Workload& workload, const Option& option, const std::string& text,
                    const std::string& origin) {
  const bool takes_shares = option.name == workload.fills_memory_by;
  if (!takes_shares || !trim(text).ends_with('%'))
    return {.value = parse_given(option, text, origin)};
  try {
    return {.value = static_cast<std::int64_t>(option.least), .share = parse_share(text)};
  } catch (const InputError& error) {
    throw InputError(origin + ": " + error.what());
  }
}

std::vector<Axis> axes_of(const Workload& workload, const GivenOptions& given, std::size_t rung) {
  std::vector<Axis> axes;
  for (const Option& option : workload.options) {
    const auto found = given.find(option.name);
    if (found == given.end() && option.defaults.empty()) continue;
    const Given values =
        found != given.end()
            ? found->second
            : Given{.values = split(default_of(option, rung), ','), .origin = "default"};
    Axis& axis = axes.emplace_back(Axis{.option = &option, .choices = {}});
    for (const std::string& text : values.values)
      axis.choices.push_back(parse_choice(workload, option, text,
                                          fmt::format("{} ({})", values.origin, workload.name)));
  }
  return axes;
}

/// The bytes that a problem's arrays may take, if the whole case is to use `share` of the free
/// memory.
Bytes budget_for(const Workload& workload, const Fields& params, const DeviceInfo& device,
                 double share) {
  const double free = device.free_memory.real();
  // A GPU's free memory is read before our context and libraries are on it.
  const double reserve = device.is_gpu() ? std::min(mebibytes(1536).real(), free / 6) : 0;
  // A CPU's libraries may work on fp32 copies of half types.
  const bool widens = !device.is_gpu() && params.has("dtype") && is_half(params.dtype()) &&
                      workload.limit != nullptr && workload.limit(params).name != "memory";
  // ATen makes its results in arrays of its own.
  const bool copies = device.backend == "torch" && workload.group == "compute";
  const Bytes budget = Bytes::from(std::min(share * free, free - reserve) /
                                   (1 + workload.workspace + (widens || copies ? 2 : 0)));
  return within_largest_array(budget, device);
}

/// Makes `option` the largest size at which the whole problem fits in `budget`.
void size_to(const Workload& workload, const Option& option, Bytes budget, Fields& params) {
  auto fits = static_cast<std::int64_t>(option.least);
  auto too_large = static_cast<std::int64_t>(std::min(budget.real(), option.most)) + 1;
  while (too_large - fits > 1) {
    const std::int64_t middle = fits + ((too_large - fits) / 2);
    params.set(option.name, middle);
    (workload.footprint(params) <= budget ? fits : too_large) = middle;
  }
  // Round sizes read better, and keep rows aligned.
  const auto unit =
      static_cast<std::int64_t>(option.kind == OptionKind::bytes ? mebibytes(1).count : 64);
  params.set(option.name, fits > 16 * unit ? fits / unit * unit : fits);
}

std::vector<Fields> resolved(const Entry& entry, const Fields& params, const DeviceInfo& device) {
  if (entry.workload->resolve == nullptr) return {params};
  try {
    return entry.workload->resolve(params, device);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}{}: {}", entry.origin, entry.workload->name, error.what()));
  }
}

/// Sorts the parameters back into the option table's order, which resolving does not keep.
Fields in_order(const Workload& workload, const Fields& params) {
  Fields ordered;
  for (const Option& option : workload.options) {
    if (const Value* value = params.find(option.name)) ordered.set(option.name, *value);
  }
  return ordered;
}

/// The workload's label, and after it any swept value that it does not show.
std::string label_of(const Workload& workload, std::span<const Axis> axes, const Fields& params) {
  const std::string own = workload.label(params);
  std::string label = own;
  for (const Axis& axis : axes) {
    const std::string_view name = axis.option->name;
    const auto shows = [&](const Choice& choice) {
      // A word such as `all` is resolved to values that the label does show.
      if (!params.has(name) || choice.value.index() != params.find(name)->index()) return true;
      Fields other = params;
      other.set(name, choice.value);
      return workload.label(other) != own;
    };
    // A few values are enough to tell. Trying all values of a long sweep would take quadratic time.
    const auto tried =
        std::span(axis.choices).first(std::min<std::size_t>(axis.choices.size(), 16));
    if (tried.size() > 1 && name != "dtype" && std::ranges::none_of(tried, shows)) {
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
  // If a default size does not fit, other jobs are using the memory. The case reports that when it
  // runs. A case that cannot run here anyway must not stop the others.
  const Bytes needed = workload.footprint(variant.params);
  if (size_was_given && !device.fault && needed > device.free_memory &&
      obstacle_to(workload, variant.params, device).empty()) {
    throw InputError(fmt::format(
        "{}{} {} needs {}{} of memory and {} has {} free, {} too little; choose a smaller size",
        entry.origin, workload.name, variant.label, needed == Bytes::from(HUGE_VAL) ? "over " : "",
        format_bytes(needed), device.name, format_bytes(device.free_memory),
        format_bytes({needed.count - device.free_memory.count})));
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

  const auto count = static_cast<std::size_t>(combinations);
  std::vector<Variant> variants;
  std::set<std::string> seen;
  for (std::size_t index = 0; index < count; ++index) {
    Fields chosen;
    std::optional<double> share;
    std::size_t stride = count;
    for (const Axis& axis : axes) {
      stride /= axis.choices.size();
      const Choice& choice = axis.choices[index / stride % axis.choices.size()];
      chosen.set(axis.option->name, choice.value);
      if (choice.share) share = choice.share;
    }
    for (Fields& params : resolved(entry, chosen, device)) {
      if (share) {
        size_to(workload, *find_option(workload.options, workload.fills_memory_by),
                budget_for(workload, params, device, *share), params);
      }
      const Variant variant{.params = in_order(workload, params),
                            .label = label_of(workload, axes, params)};
      validate(entry, variant, device, size_was_given);
      // Drop duplicates: on one core, for example, `all` threads and 1 thread are the same case.
      if (seen.insert(to_text(variant.params)).second || params == chosen)
        variants.push_back(variant);
      require_few_enough(static_cast<double>(variants.size()));
    }
  }
  return variants;
}

}  // namespace hotsoak
