#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "compat/gpubench/tests.hpp"

namespace hotsoak::compat::gpubench {
namespace {

constexpr std::int64_t fibonacci_steps = 500'000;
constexpr Bytes message_size = mebibytes(100);

/// GPUBench prints MiB as MB, and our rates are in MB/s.
double mebibytes_per_second(const CaseResult& record) {
  return median_rate(record) * 1e6 / mebibytes(1).real();
}

/// Each in a step of its own.
std::vector<Case> on_the_cpu(const Node& node, PlanBuilder& builder,
                             std::span<const Entry> entries) {
  std::vector<Case> cases;
  for (const Entry& entry : entries) {
    cases.push_back(builder.cases_of(entry, std::span(&node.cpu, 1)).front());
    cases.back().step = cases.size() - 1;
  }
  return cases;
}

std::size_t threads_of(const Node& node) {
  const Fields& values = node.settings.values;
  return values.has("cpu_num_threads") ? std::min(values.count("cpu_num_threads"), node.cpu.cores)
                                       : node.cpu.cores;
}

std::vector<Case> plan_cpu(const Node& node, PlanBuilder& builder, std::size_t threads) {
  const Given size = constant(static_cast<std::int64_t>(message_size.count));
  std::array entries{entry_of("bigint", {{"steps", constant(fibonacci_steps)}}),
                     entry_of("hash", {{"size", size}}),
                     entry_of("compress", {{"size", size}, {"data", constant("random")}})};
  // A sample takes seconds, and the launch that is verified has warmed it up.
  for (Entry& entry : entries) {
    entry.options.insert({{"threads", constant(static_cast<std::int64_t>(threads))},
                          {"warmup", constant(0)},
                          {"iterations", constant(1)}});
  }
  return on_the_cpu(node, builder, entries);
}

Figures cpu_figures(std::span<const CaseResult> records) {
  const double threads = records[0].params.real("threads");
  const double steps = median_rate(records[0]);
  const double hashed = mebibytes_per_second(records[1]);
  const double packed = mebibytes_per_second(records[2]);
  const double size = records[1].params.real("size") / mebibytes(1).real();
  return {.fields = {{"fib_number", *records[0].params.find("steps")},
                     {"comp_time_seconds", threads * records[0].params.real("steps") / steps},
                     {"comp_perf", steps},
                     {"crypto_data_size_mb", size},
                     {"crypto_time_seconds", threads * size / hashed},
                     {"crypto_perf_mb_per_sec", hashed},
                     {"data_proc_time_seconds", threads * size / packed},
                     {"data_proc_perf_mb_per_sec", packed}},
          .text = fmt::format(
              "Comp Perf: {:.2f} fib/sec, Crypto Perf: {:.2f} MB/s, Data Proc Perf: {:.2f} MB/s",
              steps, hashed, packed)};
}

Test single_thread() {
  return {
      .selector = switch_flag("cpu_single_thread", "Big integers, SHA-256 and gzip on one thread"),
      .task = "CPU Single-threaded Performance",
      .flags = {},
      .terms = {{"comp_perf", 175'000},
                {"crypto_perf_mb_per_sec", 200},
                {"data_proc_perf_mb_per_sec", 20}},
      .input = [](const Node&) { return std::string("Threads: 1"); },
      .plan = [](const Node& node, PlanBuilder& builder) { return plan_cpu(node, builder, 1); },
      .figures = cpu_figures};
}

Test multi_thread() {
  return {.selector = switch_flag("cpu_multi_thread", "The same on many threads at once"),
          .task = "CPU Multi-threaded Performance",
          .flags = {"cpu_num_threads"},
          .terms = {{"comp_perf", 600'000},
                    {"crypto_perf_mb_per_sec", 1000},
                    {"data_proc_perf_mb_per_sec", 100}},
          .input = [](const Node& node) { return fmt::format("Threads: {}", threads_of(node)); },
          .plan = [](const Node& node,
                     PlanBuilder& builder) { return plan_cpu(node, builder, threads_of(node)); },
          .figures = cpu_figures};
}

std::vector<Case> plan_memory(const Node& node, PlanBuilder& builder) {
  std::vector<Case> cases = on_the_cpu(
      node, builder,
      std::array{
          entry_of("memory", {{"pattern", constant("copy")},
                              {"size", bytes_from(node, "memory_size_mb_cpu", mebibytes(1).real())},
                              {"passes", constant(1)},
                              {"iterations", constant(3)}})});
  cases.front().cpus = {node.cpu.cpus.front()};
  return cases;
}

/// GPUBench counts a byte once, where we count its read and its write.
Figures memory_figures(std::span<const CaseResult> records) {
  const double size = records[0].params.real("size");
  const double bandwidth = median_rate(records[0]) / 2;
  return {.fields = {{"memory_size_mb", size / mebibytes(1).real()},
                     {"copy_time_seconds", size / 1e9 / bandwidth},
                     {"bandwidth_gb_per_sec", bandwidth}},
          .text = fmt::format("Bandwidth: {:.2f} GB/s", bandwidth)};
}

Test memory_bandwidth() {
  return {.selector = switch_flag("memory_bandwidth", "Copy in the host's memory on one thread"),
          .task = "Memory Bandwidth",
          .flags = {"memory_size_mb_cpu"},
          .terms = {{"bandwidth_gb_per_sec", 3}},
          .input =
              [](const Node& node) {
                return fmt::format("Memory Size: {} MB",
                                   node.settings.values.real("memory_size_mb_cpu"));
              },
          .plan = plan_memory,
          .figures = memory_figures};
}

/// The workload would take `local` for a word of its own.
Given disk_folder(const Node& node) {
  const std::string& path = node.settings.values.text("disk_path");
  return node.settings.pass_on("disk_path", path == "local" ? "./local" : path);
}

std::vector<Case> plan_write(const Node& node, PlanBuilder& builder) {
  const bool is_tiny = node.settings.values.real("data_size_gb_cpu") * 1e9 < mebibytes(16).real();
  return on_the_cpu(
      node, builder,
      std::array{entry_of("disk", {{"access", constant("fsync")},
                                   {"path", disk_folder(node)},
                                   {"size", bytes_from(node, "data_size_gb_cpu", 1e9)},
                                   {"block_size", constant(is_tiny ? "512" : "1MiB")},
                                   {"iterations", constant(1)}})});
}

Figures write_figures(std::span<const CaseResult> records) {
  const double size = records[0].params.real("size") / 1e9;
  const double bandwidth = median_rate(records[0]) / 1000;
  return {.fields = {{"data_size_gb", size},
                     {"time_seconds", size / bandwidth},
                     {"bandwidth_gb_per_second", bandwidth}},
          .text = fmt::format("Bandwidth: {:.2f} GB/s", bandwidth)};
}

Test disk_write() {
  return {.selector = switch_flag("cpu_to_disk_write", "Write a file, and wait for the disk"),
          .task = "CPU to Disk Write",
          .flags = {"data_size_gb_cpu", "disk_path"},
          .terms = {{"bandwidth_gb_per_second", 0.25}},
          .input =
              [](const Node& node) {
                return fmt::format("Data Size: {} GB",
                                   node.settings.values.real("data_size_gb_cpu"));
              },
          .plan = plan_write,
          .figures = write_figures};
}

constexpr std::array<std::pair<const char*, const char*>, 4> accesses{
    {{"read", "sequential_read"},
     {"write", "sequential_write"},
     {"randread", "random_read"},
     {"randwrite", "random_write"}}};

std::vector<Case> plan_fio(const Node& node, PlanBuilder& builder) {
  const ToolSettings& settings = node.settings;
  const Fields& values = settings.values;
  const double block = 1024 * values.real("disk_block_size");
  const double size =
      std::max(1e9 * values.real("disk_data_size"), block * values.real("disk_num_jobs"));
  std::vector<Entry> entries;
  for (const auto& [access, name] : accesses) {
    entries.push_back(
        entry_of("disk", {{"access", constant(access)},
                          {"path", disk_folder(node)},
                          {"size", settings.pass_on("disk_data_size", size)},
                          {"block_size", settings.pass_on("disk_block_size", block)},
                          {"depth", settings.pass_on("disk_io_depth")},
                          {"jobs", settings.pass_on("disk_num_jobs")},
                          {"sample_time", constant(std::min(values.real("disk_runtime"), 1.0))},
                          {"duration", settings.pass_on("disk_runtime")}}));
  }
  return on_the_cpu(node, builder, entries);
}

Figures fio_figures(std::span<const CaseResult> records) {
  Fields fields;
  for (std::size_t i = 0; i < accesses.size(); ++i) {
    const std::string name = accesses.at(i).second;
    fields.set(name + "_throughput_mb_per_sec", mebibytes_per_second(records[i]));
    fields.set(name + "_iops", records[i].metrics.at("iops").summary.median);
  }
  return {.fields = fields,
          .text = fmt::format(
              "Seq Read: {:.2f} MB/s, Seq Write: {:.2f} MB/s, Rand Read IOPS: {:.0f}, Rand Write "
              "IOPS: {:.0f}",
              fields.real("sequential_read_throughput_mb_per_sec"),
              fields.real("sequential_write_throughput_mb_per_sec"),
              fields.real("random_read_iops"), fields.real("random_write_iops"))};
}

Test disk_io() {
  return {.selector = switch_flag("disk_io", "Read and write with fio, in order and at random"),
          .task = "Disk I/O Performance",
          .flags = {"disk_data_size", "disk_block_size", "disk_io_depth", "disk_num_jobs",
                    "disk_path", "disk_runtime"},
          .terms = {{"sequential_read_throughput_mb_per_sec", 250},
                    {"sequential_write_throughput_mb_per_sec", 250},
                    {"random_read_iops", 10'000},
                    {"random_write_iops", 10'000}},
          .input =
              [](const Node& node) {
                const Fields& values = node.settings.values;
                return fmt::format(
                    "Data Size: {} GB, Block Size: {} KB, IO Depth: {}, Num Jobs: {}",
                    values.real("disk_data_size"), values.count("disk_block_size"),
                    values.count("disk_io_depth"), values.count("disk_num_jobs"));
              },
          .plan = plan_fio,
          .figures = fio_figures};
}

}  // namespace

std::vector<Test> system_tests() {
  return {single_thread(), multi_thread(), memory_bandwidth(), disk_write(), disk_io()};
}

}  // namespace hotsoak::compat::gpubench
