#include "compat/torch_hammer/narration.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "compat/torch_hammer/sensors.hpp"
#include "results/write/csv_cell.hpp"
#include "workloads/workload.hpp"

namespace hotsoak::compat::hammer {
namespace {

double in_mebibytes(Bytes bytes) { return bytes.real() / mebibytes(1).real(); }

double mebibytes_for(const Case& planned) {
  return in_mebibytes(find_workload(planned.workload).footprint(planned.params));
}

/// A case for each task.
std::vector<const Case*> first_round(const Plan& plan) {
  std::vector<const Case*> cases;
  for (const Case& planned : plan.cases) {
    if (planned.repeat == 1 && planned.device == plan.devices.front().name)
      cases.push_back(&planned);
  }
  return cases;
}

void log_device(const DeviceInfo& device, Log& log) {
  const auto say = [&](const std::string& text) { log.info(text, device.name); };
  if (!device.is_gpu()) say("CPU threading: " + counted(device.cores, "thread"));
  say("Using device " + device.name);
  say("Initial telemetry: " + model_of(device));
  say(fmt::format("  Device: {} (Serial: {})", model_of(device), serial_of(device)));
  std::vector<int> nodes;
  for (const NumaNode& node : device.numa_nodes) {
    if (std::ranges::find_first_of(node.cpus, device.cpus) != node.cpus.end())
      nodes.push_back(node.number);
  }
  say(fmt::format("  NUMA: node {}, CPUs: {}", nodes.empty() ? "N/A" : format_cpu_list(nodes),
                  format_cpu_list(device.cpus)));
}

/// Why the device did not pass; empty if it did.
std::string shortfall_of(const Results& results, const DeviceInfo& device) {
  std::size_t planned = 0;
  std::size_t passed = 0;
  for (const Case& any : results.plan().cases) {
    if (any.device != device.name) continue;
    ++planned;
    const auto result = results.cases.find(any.id);
    if (result != results.cases.end() && result->second.passed()) ++passed;
  }
  if (passed == planned) return "";
  return fmt::format("{} of {} did not pass on {}", planned - passed, counted(planned, "benchmark"),
                     label_of(device));
}

}  // namespace

void log_opening(const Translation& translation, Log& log) {
  const Plan& plan = translation.plan;
  std::vector<std::string> numbers;
  for (const DeviceInfo& device : plan.devices) numbers.push_back(index_of(device));
  log.info(plan.devices.front().is_gpu()
               ? fmt::format("Running on GPUs: [{}]", fmt::join(numbers, ", "))
               : "Running on CPU");
  for (const DeviceInfo& device : plan.devices) log_device(device, log);
  for (const std::string& notice : translation.notices) log.warning("[WARN] " + notice);
  if (!translation.stress_memory) return;
  const double available = in_mebibytes(*translation.stress_memory);
  log.info(fmt::format("[Stress Test] Available memory: {:.0f} MB", available));
  for (const Case* planned : first_round(plan)) {
    const Task& task = translation.task_of(planned->id);
    log.info(fmt::format("[Stress Test] {}: {} (est {:.0f}MB of {:.0f}MB available)",
                         task.benchmark->short_name, task.shape(), mebibytes_for(*planned),
                         available));
  }
}

void log_dry_run(const Translation& translation, Log& log) {
  log.info("=== DRY RUN MODE ===");
  for (const DeviceInfo& device : translation.plan.devices) {
    log.info("Device: " + device.name);
    log.info("GPU Model: " + model_of(device));
  }
  log.info("Selected Benchmarks:");
  for (const Case* planned : first_round(translation.plan)) {
    const Task& task = translation.task_of(planned->id);
    log.info(fmt::format("  - {}: {} ({}) ~{:.1f}MB", task.benchmark->running_name, task.shape(),
                         translation.wording_of(planned->id).dtype, mebibytes_for(*planned)));
  }
  log.info("=== END DRY RUN ===");
}

void log_closing(const Results& results, bool is_clean, Log& log) {
  for (const auto& [id, result] : results.cases) {
    if (result.record.details.has("settled") && !result.record.details.flag("settled"))
      log.error(fmt::format("[FAIL] Melt: {} did not settle", label_of(results.device_of(result))),
                result.record.device);
  }
  for (const DeviceInfo& device : results.plan().devices) {
    const std::string shortfall = shortfall_of(results, device);
    if (shortfall.empty() && results.translation->is_verbose()) continue;
    log.info("Final telemetry: " + model_of(device), device.name);
    log.rule(device.name);
    if (!shortfall.empty()) {
      log.error("[FAIL] " + shortfall, device.name);
    } else {
      log.info((is_clean ? "[OK] Benchmark run finished on " : "Every benchmark passed on ") +
                   label_of(device),
               device.name);
    }
    log.rule(device.name);
  }
}

void Progress::start(const Case& planned, bool is_second_try) {
  const Task& task = translation_->task_of(planned.id);
  const std::size_t repeats = translation_->settings.values.count("repeats");
  if (is_second_try) {
    say(task.benchmark->running_name, "Looked slow, so it is measured again");
  } else if (repeats > 1 && !task.benchmark->is_melt() &&
             std::exchange(repeat_, planned.repeat) != planned.repeat) {
    log_->info(fmt::format("REPEAT {}/{}", planned.repeat, repeats), device_->name);
  }
  say(task.benchmark->short_name, fmt::format("Allocating tensors ({})...", task.shape()));
  say(task.benchmark->short_name,
      fmt::format("Warmup ({} iterations)...", planned.stop.warmup_samples));
}

void Progress::add(const Case& planned, std::size_t number, double performance,
                   const Fields& telemetry) {
  const Benchmark& benchmark = *translation_->task_of(planned.id).benchmark;
  if (number == 1) say(benchmark.short_name, "Starting timed iterations...");
  constexpr std::size_t most_lines = 10;
  constexpr Seconds between_lines{10};
  const std::optional<std::size_t> total = planned.stop.max_samples;
  const std::string_view noun =
      benchmark.length_flag.ends_with("steps") ? "time steps" : "iterations";
  if (translation_->is_verbose()) {
    add_row(planned, number, performance, telemetry);
  } else if (total && number % std::max<std::size_t>(*total / most_lines, 1) == 0) {
    say(benchmark.running_name, fmt::format("Progress: {}/{} {}", number, *total, noun));
  } else if (since_said_.elapsed() >= between_lines) {
    say(benchmark.running_name,
        fmt::format("Progress: {} {}, now {:.2f} {}", number, noun, performance, benchmark.unit));
  }
}

void Progress::say(std::string_view name, std::string_view text) {
  log_->info(fmt::format("[{} {}] {}", label_of(*device_), name, text), device_->name);
  since_said_.restart();
}

void Progress::add_row(const Case& planned, std::size_t number, double performance,
                       const Fields& telemetry) {
  const Benchmark& benchmark = *translation_->task_of(planned.id).benchmark;
  const std::vector<std::string_view> columns = telemetry_columns(*device_);
  if (std::exchange(metric_, benchmark.metric) != benchmark.metric)
    log_->info(fmt::format("repeat, iter, test, dtype, {}, {}", metric_, fmt::join(columns, ", ")),
               device_->name);
  std::vector<std::string> cells;
  for (const std::string_view column : columns) {
    // These rows have no quoting.
    std::string cell = telemetry.text_or_empty(column);
    std::ranges::replace_if(cell, [](char letter) { return letter == ',' || letter == '"'; }, ' ');
    cells.push_back(csv_cell(cell));
  }
  log_->info(
      fmt::format("{}, {}, {}, {}, {:.2f}, {}", planned.repeat, number, benchmark.verbose_name,
                  translation_->wording_of(planned.id).dtype, performance, fmt::join(cells, ", ")),
      device_->name);
}

}  // namespace hotsoak::compat::hammer
