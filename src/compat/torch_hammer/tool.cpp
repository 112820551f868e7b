#include "compat/torch_hammer/benchmarks.hpp"

namespace hotsoak::compat::hammer {
namespace {

std::vector<Option> general_flags() {
  return {
      switch_flag("no_log", "Write no log; warnings and failures go to standard error"),
      text_flag("log_file", "FILE", "Append the log to this file too"),
      text_flag("log_dir", "DIR", "Append each device's log to a file in this folder too"),
      switch_flag("verbose", "Log a row for each iteration, in place of the Performance lines"),
      switch_flag("verbose_file_only", "The same, and log nothing to standard output"),
      switch_flag("compact", "Print only CSV, a row for each benchmark, device and repeat"),
      text_flag("csv_output", "FILE", "Write those rows to STEM_HOST_TIME.EXT"),
      text_flag("json_output", "FILE", "Write the results as JSON to STEM_HOST_TIME.EXT"),
      text_flag("summary_csv", "FILE", "Write the summary to STEM_HOST_TIME.EXT"),
      switch_flag("syslog", "Send the start, each result and the end to the system log"),
      switch_flag("syslog_dmesg", "With --syslog, copy those lines to the kernel's log"),
      switch_flag("banner", "Print a banner", "forge"),

      text_flag("config", "FILE", "Take flags and benchmarks from YAML; the command line wins"),
      switch_flag("list_profiles", "Describe the --config file and run nothing"),
      switch_flag("dry_run", "Show what would run"),

      switch_flag("all_gpus", "Use every GPU"),
      text_flag("gpu_list", "LIST", "Otherwise these GPUs: 0,2"),
      count_flag("device_index", "Otherwise this one (default: 0, or the CPU if there is no GPU)",
                 "", 0, 9999),
      switch_flag("cpu_affinity", "Keep each GPU's worker on the CPUs near it", "no_cpu_affinity"),
      text_flag("cpu_gpu_map", "MAP", "CPUs for each GPU's worker: 0:0-15,1:16-31"),
      text_flag("cpu_list", "LIST", "CPUs for a run on the CPU, a thread on each: 0-3,8 or all"),
      count_flag("parent_cpu", "CPU for the parent and the sensors; -1 is any", "-1", -1, 65535),
      switch_flag("no_cpu_interleave", "No meaning here: memory is never interleaved"),

      count_flag("warmup", "Iterations that are checked but not timed", "10", 0),
      seconds_flag("duration", "Run each benchmark for this many seconds", "", 0.001),
      count_flag("min_iterations", "With --duration, go on for at least this many", "10", 0),
      count_flag("max_iterations", "Stop each benchmark after this many", ""),
      count_flag("repeats", "Run all the benchmarks this many times", "1"),
      seconds_flag("repeat_delay", "Idle seconds between repeats", "0"),
      switch_flag("shuffle", "Run the benchmarks in a random order"),
      switch_flag("stress_test", "Size the benchmarks to the device's memory"),
      seconds_flag("startup_delay_per_gpu", "Start GPU N after N times this many seconds", "0"),
      switch_flag("melt_only", "Run --melt and nothing else"),

      real_flag("telemetry_interval_ms", "Time between readings of the sensors", "100", 1),
      count_flag("skip_telemetry_first_n", "Leave this many readings out of the means", "10", 0),
      switch_flag("no_telemetry_thread", "No meaning here: another process reads the sensors"),

      real_flag("temp_warn_c", "Warn at this temperature", "90"),
      real_flag("temp_critical_c", "Fail at this temperature", "95"),
      real_flag("power_warn_pct", "Warn at this share of the power limit", "98"),
      real_flag("outlier_threshold_pct", "Mark a GPU this far from the mean; fail a slow one", "15",
                0, 100),
      real_flag("efficiency_warn_pct", "Fail below this share of the baseline", "70", 0, 100),
      text_flag("baseline_file", "FILE", "Targets or peaks for each model, as YAML or JSON"),
      switch_flag("no_validation", "Do not compare speed with a baseline or a reference"),
      text_flag("temp_dir", "DIR", "Make the journal's folder here (or in TORCH_HAMMER_TEMP_DIR)")};
}

}  // namespace

Tool tool() {
  Tool tool{.name = "torch-hammer",
            .summary =
                "Takes torch-hammer's flags and files and gives its outputs, for work whose "
                "answers are checked. A benchmark's own flags follow its switch.",
            .flags = general_flags(),
            .additions = own_settings({"backend"})};
  for (const Benchmark& benchmark : benchmarks()) {
    tool.flags.push_back(benchmark.selector);
    for (Option& flag : benchmark.flags()) tool.flags.push_back(std::move(flag));
  }
  tool.additions.push_back(switch_flag(
      "legacy_counts", "Count convolution, FFT and complex einsum as torch-hammer does, wrongly"));
  return tool;
}

}  // namespace hotsoak::compat::hammer
