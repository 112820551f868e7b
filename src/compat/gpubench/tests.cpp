#include "compat/gpubench/tests.hpp"

#include <cmath>

#include "workloads/workload.hpp"

namespace hotsoak::compat::gpubench {
namespace {

Option size_flag(std::string_view name, std::string_view help, std::string_view by_default) {
  return real_flag(name, help, by_default, 1e-9, 1e7);
}

std::vector<Option> flags() {
  return {switch_flag("json", "Print the results as JSON after the tables"),
          switch_flag("detailed_output", "Print every field of the results and of the system"),
          count_flag("num_iterations", "Run the tests this many times", "1", 1, 20000),
          text_flag("gpus", "LIST", "The GPUs to use, such as 0,1 (default: all)"),
          choice_flag("precision", "Type of the GPU tests' data", "fp16",
                      {"fp16", "fp32", "fp64", "bf16"}),
          switch_flag("log_gpu", "Log each GPU's sensors once a second"),
          text_flag("gpu_log_file", "FILE", "Where to log them", "gpu_log.csv"),
          text_flag("gpu_log_metrics", "LIST", "Which, by nvidia-smi's names",
                    "timestamp, pstate, temperature.gpu, utilization.gpu, clocks.current.graphics, "
                    "clocks.max.graphics, power.draw, clocks_throttle_reasons.active"),
          size_flag("gpu_data_size_gb", "GB to generate and to transfer", "5.0"),
          size_flag("gpu_memory_size_gb", "GiB to copy within a GPU", "5.0"),
          count_flag("gpu_tensor_matrix_size", "Side of the matrices", "4096"),
          count_flag("gpu_tensor_iterations", "Timed samples of their product", "1000"),
          count_flag("gpu_comp_epochs", "Training steps", "200"),
          count_flag("gpu_comp_batch_size", "Samples in a step, over all the GPUs", "2048"),
          count_flag("gpu_comp_input_size", "Inputs of the trained network", "4096"),
          count_flag("gpu_comp_hidden_size", "Width of its hidden layer", "4096"),
          count_flag("gpu_comp_output_size", "Its outputs", "2000"),
          choice_flag("gpu_inference_model", "The network for inference", "custom",
                      {"custom", "resnet50", "bert", "gpt2"}),
          count_flag("model_size", "Stages of the custom network", "5"),
          count_flag("batch_size", "Samples in a pass, over all the GPUs", "256"),
          count_flag("input_size", "Side of an image, or tokens in a sequence", "224"),
          count_flag("output_size", "Outputs of the custom network", "1000"),
          count_flag("iterations", "Timed passes", "100"),
          count_flag("cpu_num_threads", "Threads of the multi-threaded test (default: all)", ""),
          size_flag("data_size_gb_cpu", "GB to write to the disk", "5.0"),
          size_flag("memory_size_mb_cpu", "MiB to copy in the host's memory", "1024"),
          size_flag("disk_data_size", "GB in fio's file", "2.0"),
          count_flag("disk_block_size", "KiB in one of fio's operations", "4", 1, 1048576),
          count_flag("disk_io_depth", "Operations that each job keeps in flight", "16"),
          count_flag("disk_num_jobs", "fio's jobs", "8"),
          text_flag("disk_path", "DIR", "Folder for the disk tests' files", ".")};
}

}  // namespace

double Test::score_of(const Fields& fields) const {
  double sum = 0;
  for (const Term& term : terms) sum += 100 * fields.real(term.field) / term.reference;
  return sum / static_cast<double>(terms.size());
}

std::span<const Test> tests() {
  static const std::vector<Test> table = [] {
    std::vector<Test> all = gpu_tests();
    std::ranges::copy(system_tests(), std::back_inserter(all));
    return all;
  }();
  return table;
}

Tool tool() {
  Tool tool{.name = "gpubench",
            .summary =
                "Takes GPUBench's flags and gives its table, scores and JSON, for work whose "
                "answers are checked.",
            .flags = {switch_flag("all", "Run all twelve tests, as giving none of them does")},
            .additions = own_settings({"dry_run"})};
  for (const Test& test : tests()) tool.flags.push_back(test.selector);
  std::ranges::copy(flags(), std::back_inserter(tool.flags));
  tool.additions.push_back(
      seconds_flag("disk_runtime", "Length of each of fio's four runs", "30s", 0.01));
  return tool;
}

Entry entry_of(std::string_view workload, GivenOptions options) {
  return {.workload = &find_workload(workload), .options = std::move(options)};
}

Given bytes_from(const Node& node, std::string_view flag, double unit, std::size_t parts) {
  return node.settings.pass_on(flag, std::int64_t{std::llround(node.settings.values.real(flag) *
                                                               unit / static_cast<double>(parts))});
}

double median_rate(const CaseResult& record) { return record.metrics.at("rate").summary.median; }

}  // namespace hotsoak::compat::gpubench
