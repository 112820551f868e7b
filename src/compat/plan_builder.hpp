#pragma once

#include <span>

#include "compat/flags.hpp"
#include "model/plan.hpp"
#include "plan/devices.hpp"

namespace hotsoak::compat {

/// Rows of our own settings that a tool takes as they are: `results_dir`, `timeout`, `seed`,
/// `inject`, `policy`, `strict` and the `more`.
std::vector<Option> own_settings(std::initializer_list<std::string_view> more = {});

/// A request for `run` with those of our settings that were given, and a folder for the journal.
/// `workload` stands for the tool's when devices are chosen.
Request request_for(const Tool& tool, std::span<const std::string> arguments,
                    const GivenOptions& given, std::string_view workload);

/// A tool's flags once they are resolved, and where each came from.
struct ToolSettings {
  Fields values;
  GivenOptions given{};

  [[nodiscard]] bool was_given(std::string_view flag) const { return given.contains(flag); }
  /// `--m`, or `config.yaml:12: m`.
  [[nodiscard]] std::string origin_of(std::string_view flag) const;
  /// The flag's value for an option of ours, whose errors then name the flag.
  [[nodiscard]] Given pass_on(std::string_view flag) const;
  [[nodiscard]] Given pass_on(std::string_view flag, const Value& converted) const;
};

/// Of several `layers`, the first that gives a flag wins.
ToolSettings resolve_flags(std::span<const Option> table,
                           std::initializer_list<const GivenOptions*> layers);

/// A flag's list of GPUs, for our `device`. Throws InputError unless it is all numbers.
std::string gpu_numbers(const ToolSettings& settings, std::string_view flag);

/// The node's GPUs, for a tool that must know of them before it can choose.
GpuInventory find_gpus(const Request& request);

/// A value that no flag chooses.
Given constant(const Value& value);

/// Puts a Plan together entry by entry, since another tool has its own order, and its own devices
/// for each test.
class PlanBuilder {
 public:
  PlanBuilder(Request request, Selection selection);

  [[nodiscard]] std::span<const DeviceInfo> devices() const { return selection_.devices; }

  /// Resolves an entry on some of the devices, and adds nothing. Throws InputError.
  std::vector<Case> cases_of(const Entry& entry, std::span<const DeviceInfo> devices);

  /// Adds them as the next steps, after a `rest`. Returns their ids.
  std::vector<std::size_t> add(std::span<const Case> cases, std::size_t repeat = 1,
                               Seconds rest = {});

  void leave_out(std::string what) { left_out_.push_back(std::move(what)); }

  /// With the references of the built-in table, or of a `baseline` in our own form.
  Plan finish(const std::string& baseline = "");

 private:
  Request request_;
  Selection selection_;
  Plan plan_;
  std::vector<std::string> left_out_;
};

}  // namespace hotsoak::compat
