#include "runner/planner.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "judge/preflight.hpp"
#include "runner/references.hpp"
#include "runner/settings.hpp"
#include "runner/steps.hpp"
#include "runner/sweep.hpp"
#include "system/host.hpp"
#include "system/launcher.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

void require_flags_used(const Request& request) {
  for (const auto& [key, given] : request.flags) {
    const auto takes_it = [&](const Entry& entry) {
      return find_option(entry.workload->options, key) != nullptr;
    };
    if (find_option(case_settings(), key) == nullptr &&
        find_option(run_settings(), key) == nullptr &&
        std::ranges::none_of(request.suite.entries, takes_it)) {
      throw InputError(
          fmt::format("{} is not an option of the chosen workloads; see 'hotsoak list {}'",
                      given.origin, request.suite.entries.front().workload->name));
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

/// A rank can join the others only once, so their cases come last, in one worker. Only rank 0 has
/// them in its Plan.
void set_ranks_cases_apart(Plan& plan) {
  const auto spanning = std::ranges::stable_partition(
      plan.cases, [](const Case& planned) { return !planned.spans_ranks(); });
  if (spanning.empty()) return;
  for (const Case& planned : spanning) {
    if (planned.device != spanning.front().device ||
        planned.memory_node != spanning.front().memory_node)
      throw InputError(
          "the cases that span ranks share one worker; give them one device, one --src-gpu and one "
          "--src-numa");
  }
  if (find_launch().rank > 0) {
    plan.cases.erase(spanning.begin(), spanning.end());
    plan.serves_rank_zero = true;
    // Those files are rank 0's.
    for (const char* key : {"json", "csv"}) plan.settings.erase(key);
  }
  std::size_t step = 0;
  std::optional<std::size_t> previous;
  for (Case& planned : plan.cases) {
    if (std::exchange(previous, planned.step).value_or(planned.step) != planned.step) ++step;
    planned.step = step;
    planned.id = static_cast<std::size_t>(&planned - plan.cases.data());
  }
}

}  // namespace

Plan make_plan(const Request& request, const Selection& selection) {
  const Request settled = with_time_settled(request);
  require_flags_used(settled);
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  Plan plan{
      .run_id = fmt::format("{:08x}", std::random_device()()),
      .host = host_name(),
      .started = fmt::format("{:%FT%TZ}", fmt::gmtime(std::chrono::system_clock::to_time_t(now))),
      .command = request.command_line,
      .settings = settings_of(settled),
      .devices = selection.devices,
      .notes = selection.notes};
  std::vector<Step> steps = make_steps(settled, selection, plan);
  if (steps.empty()) {
    throw Unavailable(fmt::format("none of the cases applies to the chosen devices{}",
                                  plan.left_out.empty() ? "" : " (" + plan.left_out.front() + ")"));
  }
  add_repeats(settled, std::move(steps), plan);
  set_ranks_cases_apart(plan);

  // A device that the suite passes over must not share in the verdict.
  std::erase_if(plan.devices, [&](const DeviceInfo& device) {
    const bool idle =
        !plan.serves_rank_zero && std::ranges::none_of(plan.cases, [&](const Case& planned) {
          return planned.device == device.name ||
                 std::ranges::count(planned.partners(), device.name) > 0;
        });
    if (idle)
      plan.notes.push_back(device.name + " was not tested: none of the cases applies to it");
    return idle;
  });
  add_references(plan);
  add_score_terms(plan);
  return plan;
}

void add_findings(Command command, const Inventory& system, Plan& plan) {
  for (const std::string& word : split(plan.settings.text_or_empty("waive"), ',')) {
    // A port that this node lacks is no error, so that one command serves a whole fleet.
    if (word.empty() || word.find(':') != std::string::npos ||
        std::ranges::count(waivable_checks, word) > 0)
      continue;
    throw InputError(fmt::format(
        "--waive: '{}' is neither a port, such as mlx5_2:1, nor a check; {}", word,
        suggest(word, std::vector<std::string>(waivable_checks.begin(), waivable_checks.end()))));
  }
  std::ranges::copy(unmet_expectations(plan), std::back_inserter(plan.findings));
  if (command != Command::check) return;
  std::ranges::copy(standing_faults(plan, system), std::back_inserter(plan.findings));
  if (!system.table("gpus").empty() && !system.tables.contains("logged_gpu_errors"))
    plan.left_out.emplace_back("earlier Xids: the kernel log is not readable by this user");
}

}  // namespace hotsoak
