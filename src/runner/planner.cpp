#include "runner/planner.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "runner/settings.hpp"
#include "runner/sweep.hpp"
#include "system/host.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

/// Cases that start together.
using Step = std::vector<Case>;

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

class StepMaker {
 public:
  StepMaker(const Request& request, Plan& plan) : request_(&request), plan_(&plan) {}

  /// GPUs share their steps. The CPU has its own, since driving a GPU takes a core from it.
  std::vector<Step> make() {
    for (const bool gpus : {true, false}) {
      for (const Entry& entry : request_->suite.entries) add_entry(entry, gpus);
    }
    std::erase_if(steps_, [](const Step& step) { return step.empty(); });
    return std::move(steps_);
  }

 private:
  void add_entry(const Entry& entry, bool gpus) {
    const Case pattern = case_template(*request_, entry);
    const std::string only =
        resolve_settings(entry_settings(), std::array{&entry.options}).text_or_empty("only");
    if (only == (gpus ? "cpu" : "gpu")) return;
    GivenOptions given = request_->flags;
    given.insert(entry.options.begin(), entry.options.end());
    if (request_->command == Command::check && !drop_foreign_types(*entry.workload, given)) return;

    const std::size_t first_step = steps_.size();
    for (const DeviceInfo& device : plan_->devices) {
      if (device.is_gpu() != gpus) continue;
      const std::vector<Variant> variants = expand(entry, given, device);
      steps_.resize(first_step + variants.size());
      require_few_enough(static_cast<double>(steps_.size()));
      for (std::size_t i = 0; i < variants.size(); ++i) {
        if (is_left_out(*entry.workload, variants[i].params.text_or_empty("dtype"), device))
          continue;
        Step& step = steps_[first_step + i];
        Case& planned = step.emplace_back(pattern);
        planned.delay = static_cast<double>(step.size() - 1) * plan_->settings.duration("stagger");
        planned.workload = entry.workload->name;
        planned.device = device.name;
        planned.params = variants[i].params;
        planned.label = variants[i].label;
      }
    }
  }

  /// `check --dtype c64` means the workloads that have it. Returns whether any type remains.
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

  bool is_left_out(const Workload& workload, const std::string& type, const DeviceInfo& device) {
    if (request_->command != Command::check || std::ranges::count(device.missing_types, type) == 0)
      return false;
    leave_out(fmt::format("{} {}: {} has no such arithmetic", workload.name, type, device.model));
    return true;
  }

  void leave_out(const std::string& what) {
    if (std::ranges::count(plan_->left_out, what) == 0) plan_->left_out.push_back(what);
  }

  const Request* request_;
  Plan* plan_;
  std::vector<Step> steps_;
};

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

}  // namespace

Plan make_plan(const Request& request, const Selection& selection) {
  require_flags_used(request);
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  Plan plan{
      .run_id = fmt::format("{:08x}", std::random_device()()),
      .host = host_name(),
      .started = fmt::format("{:%FT%TZ}", fmt::gmtime(std::chrono::system_clock::to_time_t(now))),
      .command = request.command_line,
      .settings = settings_of(request),
      .devices = selection.devices,
      .notes = selection.notes};
  std::vector<Step> steps = StepMaker(request, plan).make();
  if (steps.empty()) {
    throw Unavailable(fmt::format("none of the cases applies to the chosen devices{}",
                                  plan.left_out.empty() ? "" : " (" + plan.left_out.front() + ")"));
  }
  add_repeats(request, std::move(steps), plan);

  // A device that the suite passes over must not share in the verdict.
  std::erase_if(plan.devices, [&](const DeviceInfo& device) {
    const bool idle = std::ranges::count(plan.cases, device.name, &Case::device) == 0;
    if (idle)
      plan.notes.push_back(device.name + " was not tested: none of the cases applies to it");
    return idle;
  });
  return plan;
}

}  // namespace hotsoak
