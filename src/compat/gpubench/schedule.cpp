#include "compat/gpubench/schedule.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace hotsoak::compat::gpubench {
namespace {

std::vector<const Test*> chosen_tests(const Fields& values) {
  const auto is_named = [&](const Test& test) { return values.flag(test.selector.name); };
  const bool takes_all = values.flag("all") || std::ranges::none_of(tests(), is_named);
  std::vector<const Test*> chosen;
  for (const Test& test : tests()) {
    if (takes_all || is_named(test)) chosen.push_back(&test);
  }
  return chosen;
}

void note_idle_flags(std::span<const Test* const> chosen, Schedule& schedule) {
  const ToolSettings& settings = schedule.node.settings;
  const auto idle = [&](std::string_view flag, std::string_view why) {
    if (settings.was_given(flag))
      schedule.notices.push_back(fmt::format("{} has no effect: {}", flag_of(flag), why));
  };
  std::set<std::string_view> unused;
  for (const Test& test : tests()) unused.insert(test.flags.begin(), test.flags.end());
  for (const Test* test : chosen) {
    for (const std::string_view flag : test->flags) unused.erase(flag);
  }
  for (const std::string_view flag : unused) idle(flag, "no test that takes it is selected");
  for (const std::string_view flag : {"model_size", "output_size"}) {
    if (settings.values.text("gpu_inference_model") != "custom" && !unused.contains(flag))
      idle(flag, "it is for the custom model");
  }
  if (!settings.values.flag("log_gpu")) {
    for (const char* flag : {"gpu_log_file", "gpu_log_metrics"}) idle(flag, "add --log-gpu");
  }
  if (schedule.node.gpus.empty()) idle("log_gpu", "there is no GPU to log");
  if (const std::size_t cpus = schedule.node.cpu.cores;
      settings.was_given("cpu_num_threads") && settings.values.count("cpu_num_threads") > cpus)
    schedule.notices.push_back(fmt::format(
        "--cpu-num-threads is lowered to {}, since each thread takes a CPU of its own", cpus));
}

/// Returns why there is no GPU, if there is none.
std::string choose_devices(Request request, bool wants_gpus, Node& node, Selection& selection) {
  const bool names_gpus = node.settings.was_given("gpus");
  const std::string named = names_gpus ? gpu_numbers(node.settings, "gpus") : "gpu";
  const GpuInventory inventory = wants_gpus || names_gpus ? find_gpus(request) : GpuInventory{};
  const bool can_assume = node.settings.values.flag("dry_run") && !inventory.hardware.has_any();
  const bool has_gpus = names_gpus || (wants_gpus && (!inventory.problem || can_assume));
  request.flags["device"] = constant(has_gpus ? named + ",cpu" : "cpu");
  request.flags["cpu_list"] = constant("all");
  selection = select_devices(request, [&] { return GpuInventory(inventory); });
  node.cpu = selection.devices.back();
  node.gpus.assign(selection.devices.begin(), selection.devices.end() - 1);
  return inventory.problem.value_or(Notice{}).text;
}

/// None if the test cannot run, and the row then says why.
std::vector<Case> cases_for(Row& row, const Node& node, const std::string& no_gpu,
                            PlanBuilder& builder) {
  const Test& test = *row.test;
  if (test.needs_gpu() && node.gpus.empty()) {
    row.reason = split(no_gpu, '\n').front();
    return {};
  }
  if (test.misfit != nullptr) row.reason = test.misfit(node);
  if (!row.reason.empty()) {
    row.state = Row::State::not_applicable;
    return {};
  }
  try {
    return test.plan(node, builder);
  } catch (const InputError& error) {
    // A default that is too large for this node is no fault of the command line.
    if (std::ranges::any_of(test.flags, [&](std::string_view flag) {
          return flag != "precision" && node.settings.was_given(flag);
        }))
      throw InputError(fmt::format("{}: {}", test.task, error.what()));
    row.reason = error.what();
    return {};
  }
}

void fill_in(Row& row, const Plan& plan, const Judgement& judgement) {
  std::vector<CaseResult> records;
  std::map<std::size_t, Seconds> steps;
  for (const std::size_t id : row.case_ids) {
    records.push_back(judgement.results.at(id));
    Seconds& longest = steps[plan.cases[id].step];
    longest = std::max(longest, records.back().seconds);
  }
  for (const auto& [step, time] : steps) row.time += time;
  const CaseResult& worst = *std::ranges::max_element(
      records, {}, [](const CaseResult& record) { return verdict_of(record.outcome); });
  if (worst.outcome == Outcome::passed) {
    row.state = Row::State::scored;
    row.figures = row.test->figures(records);
    row.score = row.test->score_of(row.figures.fields);
    return;
  }
  if (verdict_of(worst.outcome) == Verdict::fail) row.state = Row::State::failed;
  row.reason = fmt::format("{} {}: {}", worst.device, name_of(worst.outcome), worst.reason);
}

}  // namespace

Schedule make_schedule(std::span<const std::string> arguments, const GivenOptions& flags) {
  Schedule schedule{.node = {.settings = resolve_flags(tool().all_flags(), {&flags})}};
  const Fields& values = schedule.node.settings.values;
  const std::vector<const Test*> chosen = chosen_tests(values);
  const Request request = request_for(tool(), arguments, flags, "gemm");
  Selection selection;
  const std::string no_gpu = choose_devices(
      request, std::ranges::any_of(chosen, &Test::needs_gpu) || values.flag("log_gpu"),
      schedule.node, selection);
  if (!no_gpu.empty()) schedule.notices.push_back(no_gpu);
  note_idle_flags(chosen, schedule);

  PlanBuilder builder(request, std::move(selection));
  std::vector<std::pair<Row, std::vector<Case>>> round;
  for (const Test* test : chosen) {
    Row row{.test = test, .input = test->input(schedule.node)};
    std::vector<Case> cases = cases_for(row, schedule.node, no_gpu, builder);
    round.emplace_back(std::move(row), std::move(cases));
  }
  for (std::size_t repeat = 1; repeat <= values.count("num_iterations"); ++repeat) {
    for (const auto& [row, cases] : round)
      schedule.rows.emplace_back(row).case_ids = builder.add(cases, repeat);
  }
  for (const auto& [row, cases] : round) {
    if (cases.empty()) builder.leave_out(fmt::format("{}: {}", row.test->task, row.reason));
  }
  schedule.plan = builder.finish();
  for (const auto& [row, cases] : round) {
    // As in `check`, what cannot apply is left out, unless it was asked for by name.
    if (cases.empty() &&
        (row.state != Row::State::not_applicable || values.flag(row.test->selector.name)))
      schedule.plan.notices.push_back({.kind = Notice::Kind::test_skipped,
                                       .text = fmt::format("{}: {}", row.test->task, row.reason)});
  }
  return schedule;
}

void fill_in(Schedule& schedule, const Judgement& judgement) {
  for (Row& row : schedule.rows) {
    if (!row.case_ids.empty()) fill_in(row, schedule.plan, judgement);
  }
}

}  // namespace hotsoak::compat::gpubench
