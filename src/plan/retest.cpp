#include "plan/retest.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "judge/fleet/replacements.hpp"
#include "plan/settings.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

Given stored_value(const Plan& plan, std::string_view key, const Value& value) {
  return {.values = {to_text(value)},
          .origin = fmt::format("{} of run {}", flag_of(key), plan.run_id)};
}

/// A profile can stretch a case to fill its time.
Seconds length_of(const Evidence& run, const Case& planned) {
  Seconds longest = planned.stop.max_time;
  for (const Record& record : run.records) {
    if (record.case_id == planned.id && record.seconds > 1.5 * longest) longest = record.seconds;
  }
  return longest;
}

Seconds duration_in(const Entry& entry) {
  const auto found = entry.options.find("duration");
  return found == entry.options.end() ? Seconds{} : parse_duration(found->second.values.front());
}

std::string key_of(const Entry& entry) {
  std::string key = fmt::format("\n{} {}", entry.workload->name, entry.device);
  for (const auto& [name, given] : entry.options) {
    if (find_option(entry.workload->options, name) != nullptr)
      key += fmt::format(" {}={}", name, given.values.front());
  }
  return key;
}

/// A device that was outvoted would pass alone, so the devices that voted with it run again too.
std::set<std::size_t> with_witnesses(const Plan& plan, std::set<std::size_t> ids) {
  std::set<std::size_t> steps;
  for (const std::size_t id : ids) {
    const Case& planned = plan.cases.at(id);
    if (find_workload(planned.workload).compares_devices) steps.insert(planned.step);
  }
  for (const Case& planned : plan.cases) {
    if (steps.contains(planned.step) && !plan.device(planned.device).fault) ids.insert(planned.id);
  }
  return ids;
}

}  // namespace

GivenOptions options_to_repeat(const Evidence& run, const Case& planned) {
  const Plan& plan = run.plan;
  const Workload& workload = find_workload(planned.workload);
  GivenOptions options;
  const auto put = [&](const std::string& key, const Value& value) {
    options[key] = stored_value(plan, key, value);
  };
  for (const auto& [key, value] : planned.params) {
    if (find_option(workload.options, key) != nullptr) put(key, value);
  }
  const StopRule& stop = planned.stop;
  put("seed", static_cast<std::int64_t>(planned.seed));
  if (planned.new_data > Seconds{}) put("new_data", planned.new_data.count());
  put("warmup", static_cast<std::int64_t>(stop.warmup_samples));
  if (stop.max_samples) put("iterations", static_cast<std::int64_t>(*stop.max_samples));
  if (stop.has_duration()) {
    put("duration", length_of(run, planned).count());
  } else if (!stop.max_samples) {
    put("max_time", stop.max_time.count());
  }
  return options;
}

GivenOptions standards_of(const Plan& plan) {
  const Fields usual = resolve_settings(run_settings(), {});
  GivenOptions standards;
  std::vector<const char*> keys(standard_settings.begin(), standard_settings.end());
  keys.insert(keys.end(), {"backend", "state"});
  for (const char* key : keys) {
    const Value* value = plan.settings.find(key);
    if (value != nullptr && usual.text_or_empty(key) != to_text(*value))
      standards[key] = stored_value(plan, key, *value);
  }
  return standards;
}

const DeviceInfo* RetestSuite::successor_of(const DeviceInfo& old) const {
  const DeviceId before = old.id();
  const auto first = [&](const auto& fits) {
    const auto found = std::ranges::find_if(devices_, fits);
    return found == devices_.end() ? nullptr : &*found;
  };
  const DeviceInfo* same =
      first([&](const DeviceInfo& now) { return fleet::is_same_gpu(now.id(), before); });
  return same != nullptr ? same : first([&](const DeviceInfo& now) {
    return before.pci_address.empty() ? now.name == old.name
                                      : now.id().pci_address == before.pci_address;
  });
}

std::optional<Entry> RetestSuite::entry_for(const Evidence& run, const Case& planned) {
  if (planned.spans_ranks()) {
    obstacles_.insert(planned.workload +
                      " cannot be run again: it needs the other hosts, under a launcher");
    return std::nullopt;
  }
  std::vector<std::string> old_names{planned.device};
  std::ranges::copy(planned.partners(), std::back_inserter(old_names));
  std::vector<const DeviceInfo*> now;
  for (const std::string& name : old_names) {
    const DeviceInfo* successor = now.emplace_back(successor_of(run.plan.device(name)));
    if (successor == nullptr || successor->fault) {
      obstacles_.insert(
          fmt::format("the cases of what was {} cannot be run again: it is not here", name));
      return std::nullopt;
    }
  }
  Entry entry{.workload = &find_workload(planned.workload),
              .options = options_to_repeat(run, planned),
              .device = now.front()->name};
  if (entry.options.contains("dst_gpu") && now.size() > 1)
    entry.options["dst_gpu"].values = {std::to_string(now.back()->id().index.value_or(0))};
  return entry;
}

void RetestSuite::add(const Evidence& run, const std::set<std::size_t>& case_ids) {
  std::map<std::size_t, std::vector<Entry>> by_step;
  for (const std::size_t id : with_witnesses(run.plan, case_ids)) {
    const Case& planned = run.plan.cases.at(id);
    if (auto entry = entry_for(run, planned)) by_step[planned.step].push_back(std::move(*entry));
  }
  for (auto& [number, step] : by_step) {
    std::string key;
    for (Entry& entry : step) {
      entry.shares_step = &entry != &step.front();
      key += key_of(entry);
    }
    const auto [known, is_new] = steps_.try_emplace(key, entries_.size());
    if (is_new) {
      entries_.insert(entries_.end(), step.begin(), step.end());
    } else if (duration_in(step.front()) > duration_in(entries_[known->second])) {
      std::ranges::copy(step, entries_.begin() + static_cast<std::ptrdiff_t>(known->second));
    }
  }
}

}  // namespace hotsoak
