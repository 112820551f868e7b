#include <fmt/format.h>

#include "workloads/models/architectures.hpp"
#include "workloads/models/counting.hpp"
#include "workloads/models/inference_job.hpp"
#include "workloads/models/safetensors.hpp"

namespace hotsoak {
namespace {

Network infer_network(const Fields& params) {
  const std::string& model = params.text("model");
  const std::size_t size = params.count("input_size");
  if (model == "convnet") return convnet(size, params.count("stages"), params.count("output_size"));
  if (model == "resnet50") return resnet50(size);
  return model == "bert" ? bert(size) : gpt2(size);
}

/// Removes the sizes that the model does not use, so that equal cases have equal parameters.
std::vector<Fields> resolve_infer(Fields params, const DeviceInfo& /*device*/) {
  if (params.text("model") != "convnet") {
    params.erase("stages");
    params.erase("output_size");
  }
  return {std::move(params)};
}

void validate_infer(const Fields& params) {
  const std::string& model = params.text("model");
  const std::size_t size = params.count("input_size");
  if (model == "convnet" && size >> params.count("stages") == 0)
    throw InputError(fmt::format("{} stages halve an image of {} to nothing; give fewer",
                                 params.count("stages"), size));
  const std::size_t positions = model == "bert" ? bert_positions : gpt2_positions;
  if ((model == "bert" || model == "gpt2") && size > positions)
    throw InputError(fmt::format("{} takes an input_size of at most {} tokens", model, positions));
  if (!params.has("weights")) return;
  if (model == "convnet") throw InputError("--weights needs --model resnet50, bert or gpt2");
  const Safetensors file(params.text("weights"));
  for (const Weight& weight : infer_network(params).weights) file.require(weight);
}

std::string infer_label(const Fields& params) {
  return fmt::format("{} {}", params.text("model"), shape_label(params, {"batch", "input_size"}));
}

Bytes infer_footprint(const Fields& params) {
  return inference_footprint(infer_network(params), params.real("batch"), params.dtype());
}

std::vector<Work> infer_work(const Fields& params) {
  const Network network = infer_network(params);
  return pass_work(network, params.real("batch"), forward_operations(network), "latency");
}

std::unique_ptr<Job> make_infer_job(const JobContext& context) {
  return std::make_unique<InferenceJob>(context, infer_network(context.params));
}

}  // namespace

Workload infer_workload() {
  return as_model(
      {.name = "infer",
       .group = {},
       .summary = "Inference: throughput, and latency at the 50th, 95th and 99th percentiles",
       .counts = "batch samples in a pass; flops is two for each multiply-add of its convolutions, "
                 "linear layers and attention",
       .check = "each sample's output, by relative L2 error, against LibTorch in fp64 on the CPU",
       .options = {{.name = "model",
                    .kind = OptionKind::choice,
                    .help = "The network",
                    .defaults = {"convnet"},
                    .choices = {"convnet", "resnet50", "bert", "gpt2"}},
                   dtype_option(),
                   {.name = "batch",
                    .help = "Samples in a pass, on each device",
                    .defaults = {"2", "2", "4", "64", "256"}},
                   {.name = "input_size",
                    .help = "Side of an image, or tokens in a sequence",
                    .defaults = {"224"},
                    .most = 16384},
                   {.name = "stages", .help = "Stages of convnet", .defaults = {"5"}, .most = 14},
                   {.name = "output_size",
                    .help = "Outputs of convnet",
                    .defaults = {"1000"},
                    .most = 1e7},
                   {.name = "weights",
                    .kind = OptionKind::text,
                    .help = "Hugging Face safetensors, instead of seeded weights",
                    .choices = {"FILE"}},
                   {.name = "save_outputs",
                    .kind = OptionKind::text,
                    .help = "Write the first two samples' inputs and outputs there, as safetensors",
                    .choices = {"DIR"}}},
       .fills_memory_by = "batch",
       .workspace = 0.5,
       .resolve = resolve_infer,
       .validate = validate_infer,
       .label = infer_label,
       .footprint = infer_footprint,
       .work = infer_work,
       .make_job = make_infer_job});
}

}  // namespace hotsoak
