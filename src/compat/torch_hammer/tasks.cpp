#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "compat/torch_hammer/stress.hpp"
#include "compat/torch_hammer/translation.hpp"

namespace hotsoak::compat::hammer {
namespace {

Task task_for(const ConfigEntry& entry, const GivenOptions& flags, const Config& config) {
  const Benchmark& benchmark = *entry.benchmark;
  std::vector<Option> table = benchmark.flags();
  if (!entry.origin.empty()) table.front().defaults = {benchmark.entry_precision};
  return {.benchmark = &benchmark,
          .settings = resolve_flags(table, {&flags, &entry.flags, &config.flags}),
          .origin = entry.origin};
}

bool has_task(const Translation& translation, const Benchmark& benchmark) {
  return std::ranges::count(translation.tasks, &benchmark, &Task::benchmark) > 0;
}

void note_idle_flags(const GivenOptions& flags, Translation& translation) {
  for (const Benchmark& benchmark : benchmarks()) {
    if (has_task(translation, benchmark)) continue;
    for (const Option& flag : benchmark.flags()) {
      if (const auto given = flags.find(flag.name); given != flags.end())
        translation.notices.push_back(fmt::format("{} has no effect: {} is not selected",
                                                  given->second.origin, benchmark.name));
    }
  }
}

}  // namespace

void choose_tasks(const GivenOptions& flags, const Config& config, Translation& translation) {
  const Fields& values = translation.settings.values;
  std::vector<Task>& tasks = translation.tasks;
  for (const ConfigEntry& entry : config.entries) {
    if (entry.enabled) tasks.push_back(task_for(entry, flags, config));
  }
  for (const Benchmark& benchmark : benchmarks()) {
    const bool is_switched_on =
        values.flag(benchmark.selector.name) || (benchmark.is_melt() && values.flag("melt_only"));
    if (is_switched_on && !has_task(translation, benchmark))
      tasks.push_back(task_for({.benchmark = &benchmark}, flags, config));
  }
  const auto rest = std::ranges::stable_partition(
      tasks, [](const Task& task) { return task.benchmark->is_melt(); });
  if (values.flag("melt_only") && !rest.empty()) {
    translation.notices.emplace_back("--melt-only leaves the other benchmarks out");
    tasks.erase(rest.begin(), rest.end());
  }
  if (tasks.empty()) {
    throw InputError(
        "no benchmark is selected; give a switch such as --batched-gemm, or a --config that lists "
        "one");
  }
  note_idle_flags(flags, translation);
}

void size_for_stress(const GivenOptions& flags, const Config& config, Bytes available,
                     Translation& translation) {
  translation.stress_memory = available;
  for (Task& task : translation.tasks) {
    const Fields sizes = stress_sizes(task, available);
    std::string own_size;
    for (const auto& [flag, size] : sizes) {
      if (task.settings.was_given(flag)) own_size = flag;
    }
    if (!own_size.empty()) {
      // An entry's size, or the command line's, outranks a switch for the whole file.
      const std::string origin = task.settings.origin_of(own_size);
      const auto in_file = config.flags.find(own_size);
      const bool stands = !flags.contains("stress_test") &&
                          (in_file == config.flags.end() || in_file->second.origin != origin);
      translation.notices.push_back(
          stands ? fmt::format("{} outranks stress_test, so {} keeps its sizes", origin,
                               task.benchmark->name)
                 : fmt::format("{} has no effect: --stress-test sizes {}", origin,
                               task.benchmark->name));
      if (stands) continue;
    }
    task.settings.values.merge(sizes);
  }
}

}  // namespace hotsoak::compat::hammer
