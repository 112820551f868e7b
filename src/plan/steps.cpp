#include "plan/steps.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "plan/settings.hpp"
#include "plan/sweep.hpp"
#include "platform/launcher.hpp"
#include "workloads/compute/peak_shapes.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

/// Lowers the device's free memory to the least among devices of its model that have at least 90%
/// as much. Their cases then get the same sizes.
DeviceInfo with_common_free_memory(DeviceInfo device, std::span<const DeviceInfo> all) {
  const double least = 0.9 * device.free_memory.real();
  for (const DeviceInfo& other : all) {
    if (other.model == device.model && other.free_memory.real() >= least)
      device.free_memory = std::min(device.free_memory, other.free_memory);
  }
  return device;
}

bool is_stress(const Case& planned) {
  return find_workload(planned.workload).runs_on == RunsOn::whole_node;
}

/// Takes one core from the CPU's case for each GPU in the step, up to half of them. A GPU's worker
/// keeps a core busy, which would delay all of the CPU case's threads.
void leave_cores_to_gpus(const Plan& plan, Step& step) {
  const auto cpu = std::ranges::find(step, "cpu", &Case::device);
  if (cpu == step.end() || step.size() == 1 || find_workload(cpu->workload).compares_units) return;
  const CpuList& all = plan.device("cpu").cpus;
  cpu->cpus = all;
  for (const Case& planned : step) {
    const CpuList& near = plan.device(planned.device).cpus;
    const auto spare = std::ranges::find_first_of(std::views::reverse(cpu->cpus), near);
    if (planned.device != "cpu" && spare != cpu->cpus.rend() &&
        2 * (cpu->cpus.size() - 1) >= all.size())
      cpu->cpus.erase(std::prev(spare.base()));
  }
}

/// Stress loads every hardware thread of its cores.
void add_other_threads(const Plan& plan, Step& step) {
  const auto cpu = std::ranges::find(step, "cpu", &Case::device);
  if (cpu == step.end() || !is_stress(*cpu)) return;
  const DeviceInfo& device = plan.device("cpu");
  const CpuList cores = cpu->cpus.empty() ? device.cpus : cpu->cpus;
  CpuList all = cores;
  for (const CpuList& threads : device.core_threads) {
    if (std::ranges::count(cores, threads.front()) > 0)
      all.insert(all.end(), threads.begin() + 1, threads.end());
  }
  std::ranges::sort(all);
  if (all.size() > cores.size()) cpu->cpus = std::move(all);
}

/// Cases that use the same partner GPU share its links, so they are not held to an expected rate.
void excuse_shared_ends(Step& step) {
  std::map<std::string, int> users;
  for (const Case& planned : step) {
    for (const std::string& partner : planned.partners()) ++users[partner];
  }
  for (Case& planned : step) {
    if (!planned.data_path || std::ranges::none_of(planned.partners(), [&](const std::string& gpu) {
          return users[gpu] > 1;
        }))
      continue;
    planned.data_path->peer_group.clear();
    planned.data_path->nvlinks = 0;
  }
}

/// The back end that runs the case. Empty if it is the device's own.
std::string other_backend(const Workload& workload, const Fields& params,
                          const DeviceInfo& device) {
  const bool is_host_code =
      workload.runs_on == RunsOn::host || params.text_or_empty("pattern") == "chase";
  const std::string_view backend =
      is_host_code && !device.is_gpu() ? "cpu" : backend_for(workload, params);
  return std::string(backend == device.backend ? "" : backend);
}

/// `--find-peak` chooses the sizes that were not given, so their defaults are removed from the
/// case.
void leave_sizes_to_search(const Entry& entry, const GivenOptions& given, Case& planned) {
  if (std::ranges::all_of(searched_sizes, [&](auto key) { return given.contains(key); }))
    throw InputError(entry.origin + "--find-peak has nothing to search; leave out --m, --n or --k");
  for (const std::string_view key : searched_sizes) {
    if (!given.contains(key)) planned.params.erase(key);
  }
  planned.label = entry.workload->label(planned.params);
}

/// In exclusive compute mode a GPU cannot be the near end of one copy and the far end of another.
void take_turns_if_exclusive(Command command, const Workload& workload, const DeviceInfo& device,
                             std::span<Variant> variants) {
  // `run` does what it was asked, or says why it cannot.
  if (command != Command::check) return;
  for (Variant& variant : variants) {
    if (!device.identity.flag("one_process") || !variant.params.has("dst_gpu") ||
        !variant.params.has("mode"))
      continue;
    variant.params.set("mode", "alone");
    variant.label = workload.label(variant.params);
  }
}

class StepMaker {
 public:
  StepMaker(const Request& request, const Selection& selection, Plan& plan)
      : request_(&request), selection_(&selection), plan_(&plan) {}

  std::vector<Step> make() {
    for (const Round round : {Round::gpus, Round::cpu, Round::together}) {
      for (const Entry& entry : request_->suite.entries) add_entry(entry, round);
    }
    std::erase_if(steps_, [](const Step& step) { return step.empty(); });
    account_for_ports();
    for (Step& step : steps_) {
      leave_cores_to_gpus(*plan_, step);
      add_other_threads(*plan_, step);
      excuse_shared_ends(step);
    }
    return std::move(steps_);
  }

 private:
  enum class Round : std::uint8_t { gpus, cpu, together };

  [[nodiscard]] bool takes(const Entry& entry, Round round, const DeviceInfo& device) const {
    if (!entry.device.empty() && entry.device != device.name) return false;
    const RunsOn runs_on = entry.workload->runs_on;
    const std::string only =
        resolve_settings(entry_settings(), std::array{&entry.options}).text_or_empty("only");
    if (only == (device.is_gpu() ? "cpu" : "gpu")) return false;
    if (only == "cpu-node" && std::ranges::any_of(plan_->devices, &DeviceInfo::is_gpu))
      return false;
    if (runs_on == RunsOn::whole_node) return round == Round::together;
    if (round != (device.is_gpu() ? Round::gpus : Round::cpu)) return false;
    // If the run has no CPU device, a GPU gets the case and reports why it cannot run it.
    if (runs_on == RunsOn::host) return !device.is_gpu() || plan_->find_device("cpu") == nullptr;
    return device.is_gpu() || runs_on == RunsOn::ports || !selection_->cpu_only_where_needed;
  }

  void add_entry(const Entry& entry, Round round) {
    const Workload& workload = *entry.workload;
    if (!entry.shares_step) first_step_ = steps_.size();
    const Case pattern = scaled(case_template(*request_, entry));
    GivenOptions given = request_->flags;
    given.insert(entry.options.begin(), entry.options.end());
    if (request_->command == Command::check && !drop_foreign_types(workload, given)) return;
    if (fills_memory(*request_, entry)) ask_for_free_memory(workload, given);

    const bool is_beyond_one_gpu = workload.group == "links" || workload.runs_on == RunsOn::host;
    for (const DeviceInfo& device : plan_->devices) {
      // A faulty GPU skips link and host cases if it has other cases, which report the fault.
      if (!takes(entry, round, device) ||
          (device.fault && is_beyond_one_gpu && has_other_cases(device)))
        continue;
      std::vector<Variant> variants =
          expand(entry, given, with_common_free_memory(device, plan_->devices));
      if (workload.runs_on == RunsOn::ports) note_ports(entry, variants);
      take_turns_if_exclusive(request_->command, workload, device, variants);
      steps_.resize(std::max(steps_.size(), first_step_ + variants.size()));
      require_few_enough(static_cast<double>(steps_.size()));
      for (std::size_t i = 0; i < variants.size(); ++i) {
        if (is_left_out(workload, variants[i].params, device)) continue;
        Step& step = steps_[first_step_ + i];
        Case& planned = step.emplace_back(pattern);
        planned.delay = static_cast<double>(step.size() - 1) * plan_->settings.duration("stagger");
        fill_in(entry, given, variants[i], device, planned);
      }
    }
    separate_lone_cases();
  }

  /// A GPU has cases only for the ports that are near it. Where the run has no CPU to take the
  /// others, a request to test them must not vanish from a run that passes.
  void account_for_ports() {
    // Rank 0 chooses the ports, from all of its host's devices.
    if (selection_->is_one_ranks_share || find_launch().rank > 0) return;
    for (const auto& [entry, ports] : ports_with_cases_) {
      const GivenOptions& given =
          request_->flags.contains("port") ? request_->flags : entry->options;
      std::vector<std::string> missing;
      if (given.contains("port")) missing = split(given.at("port").values.front(), ',');
      std::erase_if(missing,
                    [&found = ports](const std::string& name) { return found.contains(name); });
      if (!ports.empty() && missing.empty()) continue;
      const std::string problem = fmt::format(
          "{}: no chosen GPU can test {}; add the CPU to --device", entry->workload->name,
          missing.empty() ? "a port" : fmt::format("{}", fmt::join(missing, ", ")));
      // Someone who names a whole group, and no port, wants whatever of it applies.
      if (request_->command == Command::run &&
          (!missing.empty() || !has_whole_group(entry->workload->group)))
        throw Unavailable(problem);
      leave_out(problem);
    }
  }

  [[nodiscard]] bool has_whole_group(std::string_view group) const {
    return std::ranges::all_of(catalogue(), [&](const Workload& workload) {
      return workload.group != group ||
             std::ranges::count(request_->suite.entries, &workload, &Entry::workload) > 0;
    });
  }

  void note_ports(const Entry& entry, std::span<const Variant> variants) {
    std::set<std::string>& ports = ports_with_cases_[&entry];
    for (const Variant& variant : variants) ports.insert(variant.params.text_or_empty("port"));
  }

  void fill_in(const Entry& entry, const GivenOptions& given, const Variant& variant,
               const DeviceInfo& device, Case& planned) {
    const Workload& workload = *entry.workload;
    planned.workload = workload.name;
    planned.device = device.name;
    planned.params = variant.params;
    planned.label = variant.label;
    if (planned.params.flag("find_peak")) leave_sizes_to_search(entry, given, planned);
    planned.backend = other_backend(workload, planned.params, device);
    if (is_stress(planned) && !entry.options.contains("seed")) vary_seed(entry, planned);
    if (workload.arrange != nullptr) workload.arrange(device, planned);
    // A missing GPU has no memory, so its label must not show a share of memory.
    if (device.fault && device.memory == Bytes{}) planned.label = variant.label;
  }

  /// A suite that comes back to a stress workload must not give it the same data again. Repeats
  /// take the seeds in between.
  void vary_seed(const Entry& entry, Case& planned) {
    const std::string key = fmt::format("{} {} {}", planned.workload,
                                        planned.params.text_or_empty("dtype"), planned.device);
    std::set<const Entry*>& entries = stress_entries_[key];
    entries.insert(&entry);
    planned.seed += 1000 * (entries.size() - 1);
  }

  [[nodiscard]] bool has_other_cases(const DeviceInfo& device) const {
    return std::ranges::any_of(steps_, [&](const Step& step) {
      return std::ranges::count(step, device.name, &Case::device) > 0;
    });
  }

  /// Gives each case that must run alone a step of its own. They are sorted by device, so that each
  /// device's worker is reused.
  void separate_lone_cases() {
    std::vector<Case> lone;
    for (Step& step : std::span(steps_).subspan(first_step_)) {
      const auto moved = std::ranges::stable_partition(step, [](const Case& planned) {
        return !planned.data_path || !planned.data_path->alone;
      });
      lone.insert(lone.end(), moved.begin(), moved.end());
      step.erase(moved.begin(), moved.end());
    }
    std::ranges::stable_sort(
        lone, {}, [&](const Case& planned) { return plan_->find_device(planned.device); });
    for (Case& planned : lone) {
      planned.delay = {};
      steps_.push_back({std::move(planned)});
    }
  }

  /// Scales a suite's durations by the run's `total_time` divided by the suite's own.
  [[nodiscard]] Case scaled(Case pattern) const {
    const Fields own = resolve_settings(run_settings(), std::array{&request_->suite.settings});
    if (own.has("total_time") && pattern.stop.has_duration())
      pattern.stop.min_time = pattern.stop.max_time *=
          plan_->settings.real("total_time") / own.real("total_time");
    return pattern;
  }

  void ask_for_free_memory(const Workload& workload, GivenOptions& given) {
    const std::string key(workload.fills_memory_by);
    if (key.empty()) {
      const std::string note =
          fmt::format("{} has no memory size that --fill-memory can increase", workload.name);
      if (std::ranges::count(plan_->notes, note) == 0) plan_->notes.push_back(note);
      return;
    }
    if (request_->flags.contains(key))
      throw InputError(fmt::format("--fill-memory and {} both set the size of {}; drop one",
                                   flag_of(key), workload.name));
    given[key] = {.values = {"80%"}, .origin = "--fill-memory"};
    if (!request_->flags.contains("fit_time")) given.erase("fit_time");
  }

  /// Removes the types that this workload lacks, so `check --dtype c64` runs only the workloads
  /// that have c64. Returns whether any type remains.
  bool drop_foreign_types(const Workload& workload, GivenOptions& given) {
    const Option* option = find_option(workload.options, "dtype");
    if (option == nullptr || !request_->flags.contains("dtype")) return true;
    std::erase_if(given.at("dtype").values, [&](const std::string& text) {
      const std::string_view type = name_of(parse_dtype(text));
      const bool foreign = std::ranges::count(option->choices, type) == 0;
      if (foreign)
        leave_out(fmt::format("{} {}: the workload has no such type", workload.name, type));
      return foreign;
    });
    return !given.at("dtype").values.empty();
  }

  bool is_left_out(const Workload& workload, const Fields& params, const DeviceInfo& device) {
    if (request_->command == Command::run) return false;
    if (const std::string type = params.text_or_empty("dtype");
        !params.flag("precision_fallback") && std::ranges::count(device.missing_types, type) > 0) {
      leave_out(fmt::format("{} {}: {} has no such arithmetic", workload.name, type, device.model));
      return true;
    }
    const std::string obstacle = device.fault ? "" : obstacle_to(workload, params, device);
    if (!obstacle.empty()) leave_out(fmt::format("{}: {}", workload.name, obstacle));
    return !obstacle.empty();
  }

  void leave_out(const std::string& what) {
    if (std::ranges::count(plan_->left_out, what) == 0) plan_->left_out.push_back(what);
  }

  const Request* request_;
  const Selection* selection_;
  Plan* plan_;
  std::vector<Step> steps_;
  std::map<std::string, std::set<const Entry*>> stress_entries_;
  std::map<const Entry*, std::set<std::string>> ports_with_cases_;
  /// Where the steps of the current entry begin.
  std::size_t first_step_ = 0;
};

}  // namespace

std::vector<Step> make_steps(const Request& request, const Selection& selection, Plan& plan) {
  return StepMaker(request, selection, plan).make();
}

}  // namespace hotsoak
