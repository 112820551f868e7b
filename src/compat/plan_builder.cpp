#include "compat/plan_builder.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/text.hpp"
#include "plan/planner.hpp"
#include "plan/references.hpp"
#include "plan/settings.hpp"
#include "plan/sweep.hpp"
#include "platform/environment.hpp"
#include "workloads/workload.hpp"

namespace hotsoak::compat {
namespace {

const Option* find_setting(std::string_view name) {
  const Option* option = find_option(run_settings(), name);
  return option != nullptr ? option : find_option(case_settings(), name);
}

}  // namespace

std::vector<Option> own_settings(std::initializer_list<std::string_view> more) {
  std::vector<Option> options;
  for (const std::string_view name :
       {"results_dir", "timeout", "driver_timeout", "seed", "inject", "policy", "strict", "brief"})
    options.push_back(*find_setting(name));
  for (const std::string_view name : more) options.push_back(*find_setting(name));
  return options;
}

Request request_for(const Tool& tool, std::span<const std::string> arguments,
                    const GivenOptions& given, std::string_view workload) {
  Request request{.command = Command::run,
                  .command_line = std::string(
                      trim(fmt::format("hotsoak {} {}", tool.name, fmt::join(arguments, " ")))),
                  .suite = {.settings = {}, .entries = {{.workload = &find_workload(workload)}}}};
  for (const Option& option : tool.additions) {
    const auto found = given.find(option.name);
    if (found != given.end() && find_setting(option.name) != nullptr) request.flags.insert(*found);
  }
  // These tools write nothing where they are started, so scripts start them in read-only folders.
  if (access(".", W_OK) != 0) {
    const std::filesystem::path temporary = environment_variable("TMPDIR").value_or("/tmp");
    request.flags.emplace(
        "results_dir",
        constant((temporary / fmt::format("hotsoak-results-{}", getuid())).string()));
  }
  return request;
}

std::string ToolSettings::origin_of(std::string_view flag) const {
  const auto found = given.find(flag);
  return found == given.end() ? flag_of(flag) : found->second.origin;
}

Given ToolSettings::pass_on(std::string_view flag) const {
  return pass_on(flag, values.text_or_empty(flag));
}

Given ToolSettings::pass_on(std::string_view flag, const Value& converted) const {
  return {.values = {to_text(converted)}, .origin = origin_of(flag)};
}

ToolSettings resolve_flags(std::span<const Option> table,
                           std::initializer_list<const GivenOptions*> layers) {
  ToolSettings settings{.values = resolve_settings(table, {layers.begin(), layers.size()})};
  for (const GivenOptions* layer : layers) settings.given.insert(layer->begin(), layer->end());
  return settings;
}

std::string gpu_numbers(const ToolSettings& settings, std::string_view flag) {
  std::vector<std::string> numbers = split(settings.values.text_or_empty(flag), ',');
  for (std::string& number : numbers)
    number =
        to_text(parse_given(count_flag(flag, "", "", 0, 9999), number, settings.origin_of(flag)));
  return fmt::format("{}", fmt::join(numbers, ","));
}

GpuInventory find_gpus(const Request& request) { return take_gpu_inventory(settings_of(request)); }

Given constant(const Value& value) { return {.values = {to_text(value)}, .origin = "default"}; }

PlanBuilder::PlanBuilder(Request request, Selection selection)
    : request_(std::move(request)), selection_(std::move(selection)) {}

std::vector<Case> PlanBuilder::cases_of(const Entry& entry, std::span<const DeviceInfo> devices) {
  request_.suite.entries = {entry};
  Selection some{.devices = {devices.begin(), devices.end()}};
  for (DeviceInfo& device : some.devices) {
    std::erase_if(device.peers, [&](const Peer& peer) {
      return std::ranges::count(devices, peer.name, &DeviceInfo::name) == 0;
    });
  }
  Plan part = make_plan(request_, some);
  std::vector<Case> cases = std::exchange(part.cases, {});
  if (plan_.run_id.empty()) plan_ = std::move(part);
  return cases;
}

std::vector<std::size_t> PlanBuilder::add(std::span<const Case> cases, std::size_t repeat,
                                          Seconds rest) {
  require_few_enough(static_cast<double>(plan_.cases.size() + cases.size()));
  const std::size_t first_step = plan_.cases.empty() ? 0 : plan_.cases.back().step + 1;
  std::vector<std::size_t> ids;
  for (Case planned : cases) {
    if (planned.step == 0) planned.delay += rest;
    planned.id = ids.emplace_back(plan_.cases.size());
    planned.step += first_step;
    planned.repeat = repeat;
    planned.seed += repeat - 1;
    planned.references.clear();
    plan_.cases.push_back(std::move(planned));
  }
  return ids;
}

Plan PlanBuilder::finish(const std::string& baseline) {
  if (plan_.run_id.empty()) plan_ = start_plan(request_);
  if (!baseline.empty()) plan_.settings.set("baseline", baseline);
  plan_.devices = selection_.devices;
  plan_.notes = selection_.notes;
  plan_.notices = selection_.notices;
  plan_.score_terms.clear();
  plan_.left_out.insert(plan_.left_out.end(), left_out_.begin(), left_out_.end());
  add_references(plan_);
  add_score_terms(plan_);
  return std::move(plan_);
}

}  // namespace hotsoak::compat
