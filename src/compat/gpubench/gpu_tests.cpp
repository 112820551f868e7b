#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "compat/gpubench/tests.hpp"

namespace hotsoak::compat::gpubench {
namespace {

/// Where GPUBench times one copy: the fewest by which a GPU can be judged against its siblings.
Given few_samples() { return constant(6); }

std::span<const DeviceInfo> first_gpus(const Node& node, std::size_t count) {
  return std::span(node.gpus).first(count);
}

/// The mean time of a launch, since GPUBench divides all the work by all the time.
Seconds launch_time(const CaseResult& record) {
  return record.details.duration("timed_seconds") / static_cast<double>(record.check.launches_run);
}

Figures bandwidth(double gigabytes_per_second, Fields fields = {}) {
  fields.set("bandwidth_gb_per_second", gigabytes_per_second);
  return {.fields = std::move(fields),
          .text = fmt::format("Bandwidth: {:.2f} GB/s", gigabytes_per_second)};
}

/// `data_size_gb`, and the slowest GPU's `time_seconds`.
Fields size_and_time(std::span<const CaseResult> records) {
  double size = 0;
  double longest = 0;
  for (const CaseResult& record : records) {
    size += record.params.real("size") / 1e9;
    longest = std::max(longest, record.params.real("size") / 1e9 / median_rate(record));
  }
  return {{"data_size_gb", size}, {"time_seconds", longest}};
}

std::string data_input(const Node& node) {
  const Fields& values = node.settings.values;
  return fmt::format("Data Size: {} GB, Precision: {}", values.real("gpu_data_size_gb"),
                     values.text("precision"));
}

Test data_generation() {
  return {.selector = switch_flag("gpu_data_gen", "Fill the GPUs' memory with random numbers"),
          .task = "GPU Data Generation",
          .flags = {"gpu_data_size_gb", "precision"},
          .terms = {{"bandwidth_gb_per_second", 20}},
          .input = data_input,
          .plan =
              [](const Node& node, PlanBuilder& builder) {
                return builder.cases_of(
                    entry_of("fill",
                             {{"dtype", node.settings.pass_on("precision")},
                              {"size", bytes_from(node, "gpu_data_size_gb", 1e9, node.gpus.size())},
                              {"iterations", few_samples()}}),
                    node.gpus);
              },
          .figures =
              [](std::span<const CaseResult> records) {
                double sum = 0;
                for (const CaseResult& record : records) sum += median_rate(record);
                return bandwidth(sum, size_and_time(records));
              }};
}

Test to_host() {
  return {.selector = switch_flag("gpu_to_cpu_transfer", "Copy from all the GPUs to the host"),
          .task = "GPU to CPU Transfer",
          .flags = {"gpu_data_size_gb", "precision"},
          .terms = {{"bandwidth_gb_per_second", 2.5}},
          .input = data_input,
          .plan =
              [](const Node& node, PlanBuilder& builder) {
                return builder.cases_of(
                    entry_of("transfer",
                             {{"to", constant("host")},
                              {"direction", constant("write")},
                              {"host_memory", constant("pageable")},
                              {"mode", constant("together")},
                              {"size", bytes_from(node, "gpu_data_size_gb", 1e9, node.gpus.size())},
                              {"passes", constant(1)},
                              {"iterations", few_samples()}}),
                    node.gpus);
              },
          .figures =
              [](std::span<const CaseResult> records) {
                const Fields moved = size_and_time(records);
                return bandwidth(moved.real("data_size_gb") / moved.real("time_seconds"), moved);
              }};
}

Test to_peer() {
  return {
      .selector = switch_flag("gpu_to_gpu_transfer", "Copy from the first GPU to the second"),
      .task = "GPU to GPU Transfer",
      .flags = {"gpu_data_size_gb", "precision"},
      .terms = {{"bandwidth_gb_per_second", 5}},
      .input = data_input,
      .plan =
          [](const Node& node, PlanBuilder& builder) {
            std::vector<Case> both_ways = builder.cases_of(
                entry_of("transfer", {{"to", constant("peer")},
                                      {"direction", constant("write")},
                                      {"size", bytes_from(node, "gpu_data_size_gb", 1e9)},
                                      {"passes", constant(1)},
                                      {"iterations", constant(10)}}),
                first_gpus(node, 2));
            both_ways.resize(1);
            return both_ways;
          },
      .figures =
          [](std::span<const CaseResult> records) { return bandwidth(median_rate(records[0])); },
      .misfit = [](const Node& node) -> std::string {
        if (node.gpus.size() < 2) return "it needs a second GPU";
        const std::vector<Peer>& peers = node.gpus[0].peers;
        const auto second = std::ranges::find(peers, node.gpus[1].name, &Peer::name);
        if (second == peers.end() || second->accessible) return "";
        return fmt::format("{} has no peer access to {}", node.gpus[0].name, second->name);
      }};
}

Test tensor() {
  return {
      .selector = switch_flag("gpu_tensor", "Multiply matrices on the first GPU"),
      .task = "GPU Tensor Core Performance",
      .flags = {"gpu_tensor_matrix_size", "gpu_tensor_iterations", "precision"},
      .terms = {{"gflops", 5000}},
      .input =
          [](const Node& node) {
            const Fields& values = node.settings.values;
            return fmt::format("Matrix Size: {}, Iterations: {}, Precision: {}",
                               values.count("gpu_tensor_matrix_size"),
                               values.count("gpu_tensor_iterations"), values.text("precision"));
          },
      .plan =
          [](const Node& node, PlanBuilder& builder) {
            const Given side = node.settings.pass_on("gpu_tensor_matrix_size");
            return builder.cases_of(
                entry_of("gemm", {{"dtype", node.settings.pass_on("precision")},
                                  {"m", side},
                                  {"n", side},
                                  {"k", side},
                                  {"iterations", node.settings.pass_on("gpu_tensor_iterations")}}),
                first_gpus(node, 1));
          },
      .figures =
          [](std::span<const CaseResult> records) {
            const double side = records[0].params.real("m");
            const double gflops = 2 * side * side * side / launch_time(records[0]).count() / 1e9;
            return Figures{.fields = {{"gflops", gflops}},
                           .text = fmt::format("GFLOPS: {:.2f}", gflops)};
          }};
}

/// GPUBench counts the forward pass alone, and times the whole step.
Figures training_figures(std::span<const CaseResult> records) {
  const CaseResult& record = records[0];
  const Fields& params = record.params;
  const double weights =
      params.real("hidden_size") * (params.real("input_size") + params.real("output_size"));
  const double gflops = 2 * weights * params.real("batch") / launch_time(record).count() / 1e9;
  return {.fields = {{"performance_gflops", gflops},
                     {"num_gpus_used", *record.details.find("gpus")},
                     {"per_gpu_batch_sizes", record.details.text("batch_per_gpu")}},
          .text = fmt::format("GFLOPS: {:.2f}", gflops)};
}

Test training() {
  return {
      .selector = switch_flag("gpu_compute", "Train a small network on all the GPUs"),
      .task = "GPU Computational Task",
      .flags = {"gpu_comp_epochs", "gpu_comp_batch_size", "gpu_comp_input_size",
                "gpu_comp_hidden_size", "gpu_comp_output_size", "precision"},
      .terms = {{"performance_gflops", 2500}},
      .input =
          [](const Node& node) {
            const Fields& values = node.settings.values;
            return fmt::format("Epochs: {}, Batch Size: {}, Layers: {}-{}-{}, Precision: {}",
                               values.count("gpu_comp_epochs"), values.count("gpu_comp_batch_size"),
                               values.count("gpu_comp_input_size"),
                               values.count("gpu_comp_hidden_size"),
                               values.count("gpu_comp_output_size"), values.text("precision"));
          },
      .plan =
          [](const Node& node, PlanBuilder& builder) {
            const ToolSettings& settings = node.settings;
            return builder.cases_of(
                entry_of("train-mlp", {{"dtype", settings.pass_on("precision")},
                                       {"batch", settings.pass_on("gpu_comp_batch_size")},
                                       {"input_size", settings.pass_on("gpu_comp_input_size")},
                                       {"hidden_size", settings.pass_on("gpu_comp_hidden_size")},
                                       {"output_size", settings.pass_on("gpu_comp_output_size")},
                                       {"gpus", constant("all")},
                                       {"iterations", settings.pass_on("gpu_comp_epochs")}}),
                node.gpus);
          },
      .figures = training_figures};
}

std::vector<Case> plan_inference(const Node& node, PlanBuilder& builder) {
  const ToolSettings& settings = node.settings;
  const std::string& model = settings.values.text("gpu_inference_model");
  const std::size_t batch = settings.values.count("batch_size") / node.gpus.size();
  if (batch == 0)
    throw InputError(
        fmt::format("--batch-size must give each of {} GPUs a sample", node.gpus.size()));
  return builder.cases_of(
      entry_of("infer",
               {{"model", constant(model == "custom" ? "convnet" : model)},
                {"dtype", settings.pass_on("precision")},
                {"batch", settings.pass_on("batch_size", static_cast<std::int64_t>(batch))},
                {"input_size", settings.pass_on("input_size")},
                {"stages", settings.pass_on("model_size")},
                {"output_size", settings.pass_on("output_size")},
                {"iterations", settings.pass_on("iterations")}}),
      node.gpus);
}

Figures inference_figures(std::span<const CaseResult> records) {
  double throughput = 0;
  Seconds latency{};
  for (const CaseResult& record : records) {
    throughput += record.params.real("batch") / launch_time(record).count();
    latency = std::max(latency, launch_time(record));
  }
  return {.fields = {{"average_latency_seconds", latency.count()},
                     {"throughput_samples_per_second", throughput}},
          .text = fmt::format("Throughput: {:.2f} samples/s", throughput)};
}

Test inference() {
  return {.selector = switch_flag("gpu_inference", "Run inference on all the GPUs"),
          .task = "GPU Inference Performance",
          .flags = {"gpu_inference_model", "model_size", "batch_size", "input_size", "output_size",
                    "iterations", "precision"},
          .terms = {{"throughput_samples_per_second", 4000}},
          .input =
              [](const Node& node) {
                const Fields& values = node.settings.values;
                return fmt::format("Model: {}, Batch Size: {}, Input Size: {}, Precision: {}",
                                   values.text("gpu_inference_model"), values.count("batch_size"),
                                   values.count("input_size"), values.text("precision"));
              },
          .plan = plan_inference,
          .figures = inference_figures};
}

Test gpu_memory_bandwidth() {
  return {.selector = switch_flag("gpu_memory_bandwidth", "Copy within the first GPU's memory"),
          .task = "GPU Memory Bandwidth",
          .flags = {"gpu_memory_size_gb", "precision"},
          .terms = {{"bandwidth_gb_per_second", 40}},
          .input =
              [](const Node& node) {
                const Fields& values = node.settings.values;
                return fmt::format("Data Size: {} GB, Precision: {}",
                                   values.real("gpu_memory_size_gb"), values.text("precision"));
              },
          .plan =
              [](const Node& node, PlanBuilder& builder) {
                return builder.cases_of(
                    entry_of("memory",
                             {{"dtype", node.settings.pass_on("precision")},
                              {"pattern", constant("copy")},
                              {"size", bytes_from(node, "gpu_memory_size_gb", gibibytes(1).real())},
                              {"passes", constant(1)},
                              {"iterations", few_samples()}}),
                    first_gpus(node, 1));
              },
          // Its GB here are GiB, and it counts a byte once where we count its read and its write.
          .figures =
              [](std::span<const CaseResult> records) {
                return bandwidth(median_rate(records[0]) * 1e9 / 2 / gibibytes(1).real());
              }};
}

}  // namespace

std::vector<Test> gpu_tests() {
  return {data_generation(),     to_host(), to_peer(), tensor(), training(), inference(),
          gpu_memory_bandwidth()};
}

}  // namespace hotsoak::compat::gpubench
