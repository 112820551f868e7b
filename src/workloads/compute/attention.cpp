#include "base/errors.hpp"
#include "model/baseline.hpp"
#include "workloads/compute/fused_attention_job.hpp"
#include "workloads/compute/product_job.hpp"
#include "workloads/models/model_job.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

std::string attention_label(const Fields& params) {
  std::string label = shape_label(params, {"batch", "heads", "seq_len", "head_dim"});
  for (const char* key : attention_switches)
    label += params.flag(key) ? std::string(" ") + key : "";
  return label;
}

/// A plain case has the same parameters whether the switches were left out or turned off.
std::vector<Fields> resolve_attention(Fields params, const DeviceInfo& /*device*/) {
  for (const char* key : attention_switches) {
    if (!params.flag(key)) params.erase(key);
  }
  return {std::move(params)};
}

void validate_attention(const Fields& params) {
  if (!params.flag("fused")) {
    if (params.flag("causal") || params.flag("backward"))
      throw InputError("--causal and --backward need --fused");
    return;
  }
  if (!is_half(params.dtype()) && params.dtype() != DType::fp32)
    throw InputError("--fused takes fp32, fp16 or bf16");
  if (params.count("head_dim") > 256) throw InputError("--fused takes a --head-dim of at most 256");
}

Bytes attention_footprint(const Fields& params) {
  if (params.flag("fused")) return fused_attention_footprint(params);
  return product_footprint(params.dtype(), params.real("batch") * params.real("heads"),
                           params.real("seq_len"), params.real("seq_len"), params.real("head_dim"));
}

std::vector<Work> attention_work(const Fields& params) {
  const double scores =
      params.real("batch") * params.real("heads") * params.real("seq_len") * params.real("seq_len");
  return {{.metric = "rate",
           .unit = gigaflops,
           .count = params.flag("fused")
                        ? fused_attention_operations(params)
                        : scores * params.real("head_dim") * flops_per_multiply_add(params)}};
}

std::unique_ptr<Job> make_attention_job(const JobContext& context) {
  const Fields& params = context.params;
  if (params.flag("fused")) return std::make_unique<FusedAttentionJob>(context);
  return std::make_unique<ProductJob>(
      context, ProductShape{.batch = params.count("batch") * params.count("heads"),
                            .m = params.count("seq_len"),
                            .n = params.count("seq_len"),
                            .k = params.count("head_dim"),
                            .b_transposed = true});
}

}  // namespace

Workload attention_workload() {
  return {
      .name = "attention",
      .group = "compute",
      .summary =
          "Attention scores, Q times K transposed, with no scaling or softmax; with --fused, "
          "all of scaled dot-product attention",
      .counts =
          "2 * batch * heads * seq_len^2 * head_dim operations, four times that if complex; "
          "--fused counts twice that, --causal about half, and --backward three times as many",
      .check = product_check,
      .options =
          {dtype_option(matrix_types),
           {.name = "batch", .help = "Sequences", .defaults = {"1", "32", "128", "64", "32"}},
           {.name = "heads", .help = "Heads per sequence", .defaults = {"2", "8", "8", "8", "16"}},
           {.name = "seq_len",
            .help = "Tokens in a sequence",
            .defaults = {"64", "128", "128", "512", "1024"}},
           {.name = "head_dim",
            .help = "Length of a query or key",
            .defaults = {"32", "64", "64", "128", "128"},
            .alias = "d_model"},
           switch_flag("fused",
                       "Scores, softmax and values in LibTorch's fused kernel. Every output is "
                       "checked against fp64"),
           switch_flag("causal",
                       "With --fused: each token attends only to itself and earlier ones"),
           switch_flag("backward", "With --fused: run the backward pass too")},
      .fills_memory_by = "batch",
      .resolve = resolve_attention,
      .obstacle =
          [](const Fields& params, const DeviceInfo& device) {
            return params.flag("fused") ? torch_obstacle(device) : "";
          },
      .limit = matrix_limit,
      .validate = validate_attention,
      .label = attention_label,
      .footprint = attention_footprint,
      .work = attention_work,
      .make_job = make_attention_job};
}

}  // namespace hotsoak
