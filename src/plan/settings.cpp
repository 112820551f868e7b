#include "plan/settings.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/errors.hpp"
#include "plan/policy.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

constexpr double year = 365 * 86400;

Option flag(std::string_view name, std::string_view help) {
  return {.name = name, .kind = OptionKind::flag, .help = help};
}

Option text(std::string_view name, std::string_view form, std::string_view help,
            std::vector<std::string_view> defaults = {}) {
  return {.name = name,
          .kind = OptionKind::text,
          .help = help,
          .defaults = std::move(defaults),
          .choices = {form}};
}

Option duration(std::string_view name, std::string_view help, double least,
                std::vector<std::string_view> defaults = {}) {
  return {.name = name,
          .kind = OptionKind::duration,
          .help = help,
          .defaults = std::move(defaults),
          .least = least,
          .most = year};
}

StopRule stop_rule_of(const Fields& settings, const Fields& length) {
  StopRule stop{.warmup_samples = settings.count("warmup"),
                .max_time = settings.duration("max_time")};
  stop.min_time = std::min(stop.min_time, stop.max_time);
  if (length.has("iterations"))
    stop.min_samples = stop.max_samples.emplace(length.count("iterations"));
  if (length.has("duration")) {
    stop.min_samples = 1;
    stop.min_time = stop.max_time = length.duration("duration");
  }
  return stop;
}

}  // namespace

std::span<const Option> case_settings() {
  static const std::vector<Option> table{
      {.name = "warmup",
       .help = "Number of warm-up samples, which are checked but not timed",
       .defaults = {"1"},
       .least = 0},
      {.name = "iterations", .help = "Take exactly this many samples"},
      duration("duration",
               "Sample each case for this long; with --iterations, stop at whichever comes first",
               0.001),
      duration("max_time",
               "Without --iterations or --duration, the longest wait for a stable median", 0.001,
               {"5s"}),
      duration("timeout", "How long a worker may be silent; large cases get extra time", 0.5,
               {"60s"}),
      {.name = "seed",
       .help = "Seed of the inputs; fresh picks a random one, which all ranks of a job share",
       .defaults = {"1"},
       .least = 0,
       .most = unbounded,
       .choices = {"fresh"}},
      duration("new_data", "Give matrix multiplications new inputs this often (default: never)",
               0.001),
      flag("fill_memory", "Size the case to 80% of the device's free memory"),
      {.name = "inject",
       .kind = OptionKind::choice,
       .help = "Inject a fault, to prove that it is caught on this hardware",
       .choices = {"wrong", "nan", "slow", "hang", "crash"}}};
  return table;
}

std::span<const Option> run_settings() {
  static const std::vector<Option> table{
      text("device", "LIST", "cpu, gpu (all of them), cuda:0,cuda:2, serials or UUIDs"),
      {.name = "backend",
       .kind = OptionKind::choice,
       .help = "Which kernels to run: hotsoak's own or LibTorch's",
       .defaults = {"native"},
       .choices =
           {
               "native",
#define BACKEND(name) #name,
#include "plan/backends.inc"
#undef BACKEND
           }},
      text("cpu_list", "LIST",
           "CPUs for the CPU's cases, one thread on each: 0-3,8 or all (default: one per core, or "
           "all for stress workloads)"),
      {.name = "expect_gpus",
       .help = "Fail unless at least this many whole GPUs are available to the job",
       .least = 0},
      text("expect_model", "WORDS",
           "Fail unless each GPU's name has these words, such as H100; with no GPU, checks the "
           "CPU's name"),
      {.name = "expect_memory",
       .kind = OptionKind::bytes,
       .help = "Fail unless each GPU has about this much memory, such as 80GB; with no GPU, checks "
               "the host's memory",
       // A bare 80 is 80 bytes, which every device would pass.
       .least = 1e6,
       .most = unbounded},
      text("expect", "FILE",
           "Fail if this node has less of anything than a good node; FILE is that node's 'hotsoak "
           "info --json'"),
      duration("driver_timeout", "Longest wait for the GPU driver to start", 0.5, {"3m"}),
      duration("join_timeout", "Longest wait for the other ranks, in network tests", 0.5, {"3m"}),
      text("node_map", "FILE",
           "A CSV of hostname,location, to test within and between racks (default: Slurm's "
           "topology)"),
      text("waive", "LIST",
           "Only warn of these problems if found before the load: remap, ecc, reset, kernel-log, "
           "fabric, pci, ports, counters, a port such as mlx5_2:1, or a PCI address"),
      text("baseline", "FILE", "Compare speed with this file, instead of the built-in table"),
      {.name = "price_per_hour",
       .kind = OptionKind::real,
       .help = "The node's price per hour, to show its score per unit of cost",
       .least = 1e-9,
       .most = 1e12},
      duration("time_limit", "Shorten sampling as needed to finish within this time", 1),
      duration("total_time",
               "Scale the cases that have a duration so that the run takes this long; if the suite "
               "sets this, --duration overrides it",
               1),
      duration("deadline", "Stop and give a verdict within this time, even if something hangs", 3),
      flag("with_health",
           "Also check the health of the whole node; check then skips the CPU of a GPU node by "
           "default"),
      text("state", "DIR", "Folder that saves error counters and the list of parts between checks"),
      text("cpu_gpu_map", "MAP",
           "CPUs for each GPU's worker: 0:0-15,1:16-31 (default: the CPUs near the GPU)"),
      flag("no_cpu_affinity", "Let GPUs' workers run on any CPU"),
      duration("stagger", "Start each GPU's cases this long after the previous GPU's", 0, {"0s"}),
      duration("telemetry_interval", "Time between readings of the sensors", 0.01, {"100ms"}),
      threshold_option(
          "temp_warn",
          "Warn at this temperature in C, or at the device's own limit if that is lower"),
      threshold_option(
          "temp_critical",
          "Fail at this temperature in C, or at the device's own limit if that is lower; without "
          "this option, memory and junction sensors use their own limits"),
      threshold_option(
          "slow_percent",
          "A device is slow if it is this many percent below its siblings or its baseline"),
      text("policy", "FILE", "A file of your site's severities and thresholds, by finding code"),
      flag("strict", "Fail on warnings too"),
      {.name = "repeats", .help = "Run all the cases this many times", .defaults = {"1"}},
      duration("repeat_delay", "Idle time between repeats", 0, {"0s"}),
      flag("shuffle", "Run the cases in a random order, which the seed determines"),
      text("json", "FILE", "Write the results as JSON; - is standard output"),
      text("csv", "FILE", "Write the results as CSV; - is standard output"),
      text("prometheus", "FILE", "Write the results for node_exporter's textfile collector"),
      text("junit", "FILE", "Write the results as JUnit XML; - is standard output"),
      flag("syslog", "Send the start, each result and the end to the system log"),
      flag("syslog_dmesg", "With --syslog, copy those lines to the kernel's log"),
      text("results_dir", "DIR", "Folder for the journal", {"hotsoak-results"}),
      text("log_file", "FILE", "Append progress and the table to this file too"),
      flag("verbose", "Show a row for each case, and log a line for each sample"),
      flag("quiet", "Print only the verdict and what to do"),
      flag("brief", "Print one line: the verdict, the worst code, its part and its action"),
      flag("dry_run", "Show the cases and run nothing")};
  return table;
}

std::span<const Option> entry_settings() {
  static const std::vector<Option> table{{.name = "only",
                                          .kind = OptionKind::choice,
                                          .help = "Run this entry on one kind of device; cpu-node "
                                                  "means the CPU, but only if the run has no GPU",
                                          .choices = {"cpu", "gpu", "cpu-node"}}};
  return table;
}

Fields resolve_settings(std::span<const Option> table,
                        std::span<const GivenOptions* const> layers) {
  Fields fields;
  for (const Option& option : table) {
    if (!option.defaults.empty())
      fields.set(option.name, parse_value(option, option.defaults.front()));
    // From the last, so that a value that is overridden is still checked.
    for (const GivenOptions* layer : std::views::reverse(layers)) {
      const auto found = layer->find(option.name);
      if (found == layer->end()) continue;
      const Given& given = found->second;
      if (given.values.size() != 1) throw InputError(given.origin + ": give one value, not a list");
      fields.set(option.name, parse_given(option, given.values.front(), given.origin));
    }
  }
  return fields;
}

Fields settings_of(const Request& request) {
  return resolve_settings(run_settings(), std::array{&request.flags, &request.suite.settings});
}

bool fills_memory(const Request& request, const Entry& entry) {
  return resolve_settings(case_settings(),
                          std::array{&request.flags, &entry.options, &request.suite.settings})
      .flag("fill_memory");
}

Request with_time_settled(Request request) {
  GivenOptions& flags = request.flags;
  GivenOptions& suite = request.suite.settings;
  if (suite.contains("total_time") && flags.contains("duration") && !flags.contains("total_time") &&
      !flags.contains("iterations")) {
    auto given = flags.extract("duration");
    given.key() = "total_time";
    flags.insert(std::move(given));
  }
  if (flags.contains("duration") || flags.contains("iterations") || flags.contains("max_time") ||
      flags.contains("repeats")) {
    suite.erase("time_limit");
    if (!flags.contains("total_time")) suite.erase("total_time");
  }
  if (flags.contains("time_limit") && !flags.contains("total_time")) suite.erase("total_time");
  return request;
}

Case case_template(const Request& request, const Entry& entry) {
  const std::array layers{&request.flags, &entry.options, &request.suite.settings};
  const Fields settings = resolve_settings(case_settings(), layers);
  // The two ways to give a length come from one layer, or a suite's would cut the user's short.
  const auto* const* nearest = std::ranges::find_if(layers, [](const GivenOptions* layer) {
    return layer->contains("iterations") || layer->contains("duration");
  });
  Fields length =
      nearest == layers.end() ? Fields() : resolve_settings(case_settings(), {nearest, 1});
  if (nearest == layers.end() && entry.workload->default_duration > Seconds{})
    length.set("duration", entry.workload->default_duration.count());
  return {.seed = settings.text_or_empty("seed") == "fresh" ? request.fresh_seed
                                                            : settings.count("seed"),
          .stop = stop_rule_of(settings, length),
          .timeout = settings.duration("timeout"),
          .new_data = settings.has("new_data") ? settings.duration("new_data") : Seconds{},
          .inject = settings.text_or_empty("inject")};
}

}  // namespace hotsoak
