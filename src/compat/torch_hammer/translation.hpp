#pragma once

#include <map>

#include "cli/terminal/result_columns.hpp"
#include "compat/torch_hammer/config.hpp"

namespace hotsoak::compat::hammer {

/// What a baseline in one of torch-hammer's forms says of a case.
struct Expectation {
  /// Otherwise it is the hardware's peak.
  bool is_target = false;
  /// In the unit of the case's own rate.
  double rate = 0;
  double least_percent = 0;
};

/// A Plan, and all that it takes to speak of its results in torch-hammer's terms.
struct Translation {
  ToolSettings settings;
  std::vector<Task> tasks{};
  Plan plan{};
  /// For each case, its place among the tasks.
  std::vector<std::size_t> task_numbers{};
  std::map<std::size_t, Expectation> expectations{};
  /// What `--stress-test` sized the tasks to.
  std::optional<Bytes> stress_memory{};
  /// Why flags that were given change nothing, and the like.
  std::vector<std::string> notices{};

  [[nodiscard]] const Task& task_of(std::size_t case_id) const {
    return tasks.at(task_numbers.at(case_id));
  }
  [[nodiscard]] Wording wording_of(std::size_t case_id) const;
  [[nodiscard]] bool is_verbose() const {
    return settings.values.flag("verbose") || settings.values.flag("verbose_file_only");
  }
};

/// Throws InputError, or Unavailable for a GPU that cannot be had.
Translation translate(std::span<const std::string> arguments, const GivenOptions& flags,
                      const Config& config);

/// Fills in `tasks`. The command line outranks an entry, and that the rest of the file.
void choose_tasks(const GivenOptions& flags, const Config& config, Translation& translation);
void size_for_stress(const GivenOptions& flags, const Config& config, Bytes available,
                     Translation& translation);

/// Also gives the request the settings that place its workers.
Selection choose_devices(const GivenOptions& flags, Request& request, Translation& translation);

/// Ends the builder's work, with the references that the flags ask for.
void finish_plan(PlanBuilder& builder, Translation& translation);

/// `GPU0`, `CPU`.
std::string label_of(const DeviceInfo& device);
/// Its number, as text.
std::string index_of(const DeviceInfo& device);
/// For a CPU, its architecture.
std::string model_of(const DeviceInfo& device);
/// `N/A` if unknown.
std::string serial_of(const DeviceInfo& device);

}  // namespace hotsoak::compat::hammer
