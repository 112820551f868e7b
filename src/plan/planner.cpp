#include "plan/planner.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <random>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "plan/host_share.hpp"
#include "plan/output_names.hpp"
#include "plan/policy.hpp"
#include "plan/rank_cases.hpp"
#include "plan/references.hpp"
#include "plan/settings.hpp"
#include "plan/steps.hpp"
#include "plan/sweep.hpp"
#include "platform/files.hpp"
#include "platform/launcher.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

std::string hint_for_unused(std::string_view key, const Suite& suite) {
  if (key == "gpus") return "--device chooses GPUs, and --expect-gpus counts them";
  if (suite.entries.size() > 1) return "see 'hotsoak list WORKLOAD'";
  const Workload& workload = *suite.entries.front().workload;
  std::vector<std::string> flags = names_in(workload.options);
  std::ranges::transform(flags, flags.begin(), flag_of);
  return fmt::format("{} has {}", workload.name, fmt::join(flags, ", "));
}

void require_flags_used(const Request& request) {
  for (const auto& [key, given] : request.flags) {
    const auto takes_it = [&](const Entry& entry) {
      return find_option(entry.workload->options, key) != nullptr;
    };
    if (find_option(case_settings(), key) == nullptr &&
        find_option(run_settings(), key) == nullptr &&
        std::ranges::none_of(request.suite.entries, takes_it)) {
      throw InputError(fmt::format("{} is not an option of the chosen workloads; {}", given.origin,
                                   hint_for_unused(key, request.suite)));
    }
  }
}

void add_repeats(const Request& request, std::vector<Step> steps, Plan& plan) {
  const std::size_t repeats = plan.settings.count("repeats");
  double cases = 0;
  for (const Step& step : steps) cases += static_cast<double>(step.size() * repeats);
  require_few_enough(cases);

  const bool seeded = request.flags.contains("seed") || request.suite.settings.contains("seed");
  std::mt19937_64 order(seeded ? steps.front().front().seed : std::random_device()());
  std::size_t step_number = 0;
  for (std::size_t repeat = 1; repeat <= repeats; ++repeat) {
    if (plan.settings.flag("shuffle")) std::ranges::shuffle(steps, order);
    for (const Step& step : steps) {
      const bool rests = repeat > 1 && &step == &steps.front();
      for (Case planned : step) {
        planned.id = plan.cases.size();
        planned.step = step_number;
        planned.repeat = repeat;
        planned.seed += repeat - 1;
        if (rests) planned.delay += plan.settings.duration("repeat_delay");
        plan.cases.push_back(std::move(planned));
      }
      ++step_number;
    }
  }
}

/// Cases with `pairs` take each rank's own GPUs. The others that span ranks can name any.
bool takes_any_device(const Step& step) {
  return step.front().spans_ranks() && !step.front().params.has("pairs");
}

/// The steps of a rank that has only a share of its host.
std::vector<Step> make_own_steps(const Request& request, const Selection& whole,
                                 const Launch& launch, Plan& plan) {
  Plan undivided = plan;
  std::vector<Step> common = make_steps(request, whole, undivided);
  if (std::ranges::all_of(common, takes_any_device)) {
    plan = std::move(undivided);
    return common;
  }
  Selection share = share_of(whole, launch, find_shared_grants(whole, plan.settings));
  share.is_one_ranks_share = true;
  plan.devices = share.devices;
  plan.notes = share.notes;
  std::vector<Step> steps = make_steps(request, share, plan);
  if (std::ranges::none_of(share.devices, &DeviceInfo::is_gpu) &&
      std::ranges::any_of(whole.devices, &DeviceInfo::is_gpu)) {
    // They are expected of the GPUs, and must not fall to the CPU.
    plan.policy.expect_model.clear();
    plan.policy.expect_memory = {};
  }

  std::erase_if(steps, takes_any_device);
  // Every other rank must join rank 0, if only with a neighbour's device.
  std::erase_if(common, [&](const Step& step) {
    return launch.rank == 0 ? !takes_any_device(step) : !step.front().spans_ranks();
  });
  for (DeviceInfo device : whole.devices) {
    if (common.empty() || plan.find_device(device.name) != nullptr) continue;
    device.identity.set("other_rank", true);
    plan.devices.push_back(std::move(device));
  }
  steps.insert(steps.end(), common.begin(), common.end());
  if (steps.empty()) plan.devices.clear();
  return steps;
}

/// A device that the suite passes over must not share in the verdict.
void drop_idle_devices(Plan& plan) {
  std::erase_if(plan.devices, [&](const DeviceInfo& device) {
    const bool idle = std::ranges::none_of(plan.cases, [&](const Case& planned) {
      const bool is_member =
          planned.runs_in_groups() && (planned.device != "cpu") == device.is_gpu();
      return is_member || planned.device == device.name ||
             std::ranges::count(planned.partners(), device.name) > 0;
    });
    if (idle && !device.identity.flag("other_rank"))
      plan.notes.push_back(device.name + " was not tested: none of the cases applies to it");
    return idle;
  });
}

}  // namespace

Plan make_plan(const Request& request, const Selection& selection) {
  const Request settled = with_time_settled(request);
  require_flags_used(settled);
  Plan plan = start_plan(settled);
  plan.devices = selection.devices;
  plan.notes = selection.notes;
  plan.notices = selection.notices;
  plan.tests_ports = std::ranges::any_of(request.suite.entries, [](const Entry& entry) {
    return entry.workload->runs_on == RunsOn::ports;
  });
  const Launch launch = find_launch();
  std::vector<Step> steps = launch.local_ranks > 1
                                ? make_own_steps(settled, selection, launch, plan)
                                : make_steps(settled, selection, plan);
  if (plan.devices.empty() && launch.local_ranks > 1) {
    // No error, at which a launcher would end the ranks that do have work.
    write_standard_error(
        fmt::format("hotsoak: rank {} tests nothing: the other ranks of {} have all its devices\n",
                    launch.rank, printable(plan.host)));
    return plan;
  }
  if (steps.empty()) {
    throw Unavailable(fmt::format("none of the cases applies to the chosen devices{}",
                                  plan.left_out.empty() ? "" : " (" + plan.left_out.front() + ")"));
  }
  add_repeats(settled, std::move(steps), plan);
  if (std::ranges::count(plan.cases, request.fresh_seed, &Case::seed) > 0)
    plan.notes.push_back(
        fmt::format("its input data is new; use --seed {} to repeat it", request.fresh_seed));
  set_ranks_cases_apart(launch, plan);
  name_outputs(launch, plan);
  plan.rendezvous.folder = plan.settings.text("results_dir");
  if (!plan.serves_rank_zero) drop_idle_devices(plan);
  add_references(plan, launch.local_ranks > 1);
  add_score_terms(plan);
  return plan;
}

Plan plan_without_cases(const Request& request, const std::string& problem) {
  Plan plan = start_plan(request);
  if (!problem.empty()) plan.notices.push_back({.kind = Notice::Kind::no_device, .text = problem});
  name_outputs(find_launch(), plan);
  return plan;
}

Plan start_plan(const Request& request) {
  const UtcTime now = utc_now();
  Plan plan{.run_id = fmt::format("{:08x}", std::random_device()()),
            .host = node_name(),
            .started = utc_text(now),
            .started_fraction = fraction_of(now),
            .command = request.command_line,
            .settings = settings_of(request),
            .policy = policy_of(request)};
  if (plan.settings.has("price_per_hour"))
    plan.price_per_hour = plan.settings.real("price_per_hour");
  return plan;
}

}  // namespace hotsoak
