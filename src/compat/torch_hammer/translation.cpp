#include "compat/torch_hammer/translation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <set>

#include "base/text.hpp"
#include "cli/terminal/syslog.hpp"
#include "compat/torch_hammer/stress.hpp"
#include "platform/environment.hpp"
#include "workloads/workload.hpp"

namespace hotsoak::compat::hammer {
namespace {

class Translator {
 public:
  Translator(std::span<const std::string> arguments, const GivenOptions& flags,
             const Config& config)
      : flags_(&flags),
        config_(&config),
        result_{.settings = resolve_flags(tool().all_flags(), {&flags, &config.flags})},
        request_(request_for(tool(), arguments, result_.settings.given, "gemm")) {}

  Translation run() {
    require_syslog_for_dmesg(values());
    choose_tasks(*flags_, *config_, result_);
    pass_on_settings();
    Selection selection = choose_devices(*flags_, request_, result_);
    if (values().flag("stress_test"))
      size_for_stress(*flags_, *config_, available_memory(selection.devices), result_);
    PlanBuilder builder(request_, std::move(selection));
    add_tasks(builder);
    finish_plan(builder, result_);
    note_idle_flags();
    return std::move(result_);
  }

 private:
  [[nodiscard]] const Fields& values() const { return result_.settings.values; }

  void notice(std::string text) {
    if (std::ranges::count(result_.notices, text) == 0) result_.notices.push_back(std::move(text));
  }

  void idle(const ToolSettings& settings, std::string_view flag, std::string_view why) {
    if (settings.was_given(flag))
      notice(fmt::format("{} has no effect: {}", settings.origin_of(flag), why));
  }

  void pass_on_settings() {
    const ToolSettings& settings = result_.settings;
    GivenOptions& flags = request_.flags;
    // A limit that was chosen applies to memory and a junction too, and a default does not.
    if (settings.was_given("temp_warn_c")) flags["temp_warn"] = settings.pass_on("temp_warn_c");
    if (settings.was_given("temp_critical_c"))
      flags["temp_critical"] = settings.pass_on("temp_critical_c");
    if (settings.was_given("outlier_threshold_pct"))
      flags["slow_percent"] = constant(std::max(values().real("outlier_threshold_pct"), 1.0));
    constexpr double shortest_interval = 10;  // ms
    const double interval = values().real("telemetry_interval_ms");
    if (interval < shortest_interval) notice("the sensors are read at most every 10 ms");
    flags["telemetry_interval"] =
        settings.pass_on("telemetry_interval_ms", std::max(interval, shortest_interval) / 1000);
    for (const char* same : {"syslog", "syslog_dmesg"}) flags[same] = constant(values().flag(same));
    // Has the workers report each sample, which costs a CPU's threads a little of their time.
    flags["verbose"] = constant(result_.is_verbose() || values().has("json_output") ||
                                !(values().flag("compact") || values().flag("no_log")));
    const std::filesystem::path temporary =
        values().has("temp_dir") ? values().text("temp_dir")
                                 : environment_variable("TORCH_HAMMER_TEMP_DIR").value_or("");
    if (settings.was_given("results_dir")) {
      idle(settings, "temp_dir", "--results-dir places the journal");
    } else if (!temporary.empty()) {
      flags["results_dir"] = constant((temporary / "hotsoak-results").string());
    }
  }

  void note_idle_flags() {
    const ToolSettings& settings = result_.settings;
    if (values().flag("no_cpu_interleave"))
      idle(settings, "no_cpu_interleave", "each thread's memory is always on its own NUMA node");
    if (values().flag("no_telemetry_thread"))
      idle(settings, "no_telemetry_thread", "another process reads the sensors, outside the timer");
    if (!values().has("duration") && flags_->contains("min_iterations"))
      idle(settings, "min_iterations", "it is for --duration");
    if (values().count("repeats") == 1 && flags_->contains("repeat_delay"))
      idle(settings, "repeat_delay", "there is one repeat");
    if (values().flag("no_log")) {
      for (const char* flag : {"log_file", "log_dir"}) idle(settings, flag, "--no-log is given");
    } else if (values().flag("verbose_file_only") && !values().has("log_file") &&
               !values().has("log_dir")) {
      notice("--verbose-file-only has no file to write to; add --log-file or --log-dir");
    }
  }

  DType type_of(const Task& task, bool on_gpus) {
    const DType type = parse_dtype(task.precision());
    if (!task.settings.values.flag("batched_gemm_tf32_mode")) return type;
    if (!on_gpus) idle(task.settings, "batched_gemm_tf32_mode", "a CPU has no TF32");
    if (on_gpus && type != DType::fp32) idle(task.settings, "precision_gemm", "TF32 mode is on");
    return on_gpus ? DType::tf32 : type;
  }

  Entry entry_for(const Task& task, bool on_gpus) {
    const ToolSettings& own = task.settings;
    const DType type = type_of(task, on_gpus);
    Entry entry{.workload = &find_workload(task.benchmark->workload),
                .options = {{"dtype", constant(std::string(name_of(type)))}},
                .origin = task.origin};
    for (const Parameter& parameter : task.benchmark->parameters) {
      if (!parameter.option.empty() && own.values.has(parameter.flag.name))
        entry.options[std::string(parameter.option)] = own.pass_on(parameter.flag.name);
    }
    if (own.values.has("memory_size"))
      entry.options["size"] =
          own.pass_on("memory_size",
                      static_cast<std::int64_t>(own.values.count("memory_size") * size_of(type)));
    if (task.benchmark->is_melt()) {
      entry.options["burst"] =
          own.pass_on("melt_burst_ms", own.values.real("melt_burst_ms") / 1000);
      entry.options["idle"] = own.pass_on("melt_cool_ms", own.values.real("melt_cool_ms") / 1000);
      entry.options["until_settled"] = constant(true);
      // Long enough to settle in, which the workload insists on. end_melt gives the true one.
      entry.options["duration"] = constant("365d");
    }
    return entry;
  }

  void end_melt(const Task& task, StopRule& stop, SettleRule& settle) {
    const Seconds longest = task.settings.values.duration("melt_max_duration");
    if (!task.settings.was_given("melt_min_duration"))
      settle.min_time = std::min(settle.min_time, longest);
    if (const Seconds least = std::max(settle.min_time, settle.window); least > longest)
      notice(fmt::format("Melt cannot settle before {}, which is after --melt-max-duration",
                         format_duration(least)));
    // Settling is judged as a bin ends, and by default the two durations are one.
    const bool is_tight = settle.min_time <= longest && settle.min_time + 2 * settle.bin > longest;
    stop.min_time = stop.max_time =
        is_tight && settle.window <= longest ? settle.min_time + 2 * settle.bin : longest;
  }

  StopRule stop_rule(const Task& task) {
    const std::string_view length = task.benchmark->length_flag;
    StopRule stop{.warmup_samples = values().count("warmup")};
    if (values().has("max_iterations")) stop.max_samples = values().count("max_iterations");
    if (flags_->contains(length) && (stop.max_samples || values().has("duration")))
      idle(task.settings, length, "--duration or --max-iterations ends the benchmark");
    if (values().has("duration")) {
      stop.min_samples = std::max<std::size_t>(values().count("min_iterations"), 1);
      stop.min_time = stop.max_time = values().duration("duration");
    } else {
      stop.min_samples = stop.max_samples.value_or(task.settings.values.count(length));
      stop.max_samples = stop.min_samples;
    }
    return stop;
  }

  std::vector<Case> cases_of(const Task& task, PlanBuilder& builder) {
    std::vector<Case> cases =
        builder.cases_of(entry_for(task, builder.devices().front().is_gpu()), builder.devices());
    for (Case& planned : cases) {
      if (planned.stop.settle) {
        end_melt(task, planned.stop, *planned.stop.settle);
      } else {
        planned.stop = stop_rule(task);
      }
    }
    return cases;
  }

  void add_step(PlanBuilder& builder, std::size_t task, std::vector<Case> cases, std::size_t repeat,
                Seconds rest) {
    for (Case& planned : cases) {
      const int number = parse_device_name(planned.device).value_or(DeviceId{}).index.value_or(0);
      if (result_.task_numbers.empty())
        planned.delay = number * values().duration("startup_delay_per_gpu");
    }
    result_.task_numbers.resize(builder.add(cases, repeat, rest).back() + 1, task);
  }

  /// Melt runs once, before the repeats.
  void add_tasks(PlanBuilder& builder) {
    std::vector<std::vector<Case>> cases;
    std::vector<std::size_t> order;
    for (const Task& task : result_.tasks) cases.push_back(cases_of(task, builder));
    for (std::size_t task = 0; task < cases.size(); ++task) {
      if (result_.tasks[task].benchmark->is_melt()) {
        add_step(builder, task, cases[task], 1, {});
      } else {
        order.push_back(task);
      }
    }
    std::mt19937_64 dice(result_.settings.was_given("seed") ? values().count("seed")
                                                            : std::random_device()());
    for (std::size_t repeat = 1; repeat <= values().count("repeats") && !order.empty(); ++repeat) {
      if (values().flag("shuffle")) std::ranges::shuffle(order, dice);
      Seconds rest = repeat > 1 ? values().duration("repeat_delay") : Seconds{};
      for (const std::size_t task : order)
        add_step(builder, task, cases[task], repeat, std::exchange(rest, {}));
    }
  }

  const GivenOptions* flags_;
  const Config* config_;
  Translation result_;
  Request request_;
};

/// How much of the figure that is printed one of the workload's own rate is.
double printed_per_rate(const Case& planned, bool legacy_counts) {
  const Fields& params = planned.params;
  const double giga_operations = find_workload(planned.workload).work(params).front().count / 1e9;
  if (planned.workload == "conv")
    return (legacy_counts ? 1000 : 1) * params.real("batch") / giga_operations;
  if (legacy_counts && planned.workload == "fft") {
    const double points =
        params.real("batch") * params.real("nx") * params.real("ny") * params.real("nz");
    // An axis of one point would count as no work at all.
    return 5 * points * std::max(std::floor(std::log2(params.real("nx"))), 1.0) / 1e9 /
           giga_operations;
  }
  return legacy_counts && planned.workload == "attention" && is_complex(params.dtype()) ? 0.25 : 1;
}

}  // namespace

Wording Translation::wording_of(std::size_t case_id) const {
  const Case& planned = plan.cases.at(case_id);
  const DeviceInfo& device = plan.device(planned.device);
  const Task& task = task_of(case_id);
  return {.gpu = index_of(device),
          .model = model_of(device),
          .benchmark = std::string(task.benchmark->name),
          .dtype = planned.params.dtype() == DType::tf32 ? "TF32" : task.precision(),
          .unit = std::string(task.benchmark->unit),
          .per_rate = printed_per_rate(planned, settings.values.flag("legacy_counts"))};
}

Translation translate(std::span<const std::string> arguments, const GivenOptions& flags,
                      const Config& config) {
  return Translator(arguments, flags, config).run();
}

}  // namespace hotsoak::compat::hammer
