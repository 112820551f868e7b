#include "workloads/compute/fused_attention_job.hpp"
#include "workloads/models/model_job.hpp"
#include "workloads/screening/between_devices.hpp"

namespace hotsoak {

Workload screen_attention_workload() {
  Option type = dtype_option();
  std::erase(type.choices, "fp64");
  return compared_between_devices(
      {.name = "screen-attention",
       .group = {},
       .summary = "LibTorch's fused attention, forward; identical devices must agree bit for bit; "
                  "for --duration (default 10s)",
       .counts = "4 * heads * seq_len^2 * head_dim operations",
       .check = "every output, against fp64",
       .options = {type,
                   {.name = "heads",
                    .help = "Heads, all with the same inputs",
                    .defaults = {"2", "32", "64", "128"}},
                   {.name = "seq_len",
                    .help = "Tokens in a sequence",
                    .defaults = {"64", "512", "1024"}},
                   {.name = "head_dim",
                    .help = "Length of a query or key",
                    .defaults = {"32", "128"},
                    .most = 256}},
       .backend = "torch",
       .obstacle = [](const Fields& /*params*/,
                      const DeviceInfo& device) { return torch_obstacle(device); },
       .label =
           [](const Fields& params) {
             return shape_label(params, {"heads", "seq_len", "head_dim"});
           },
       .footprint = fused_attention_footprint,
       .work = [](const Fields& params) -> std::vector<Work> {
         return {
             {.metric = "rate", .unit = gigaflops, .count = fused_attention_operations(params)}};
       },
       .make_job = make_job<FusedAttentionJob>});
}

}  // namespace hotsoak
