#include "workloads/compute/product_job.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

std::string attention_label(const Fields& params) {
  return shape_label(params, {"batch", "heads", "seq_len", "head_dim"});
}

Bytes attention_footprint(const Fields& params) {
  return product_footprint(params.dtype(), params.real("batch") * params.real("heads"),
                           params.real("seq_len"), params.real("seq_len"), params.real("head_dim"));
}

std::vector<Work> attention_work(const Fields& params) {
  const double scores =
      params.real("batch") * params.real("heads") * params.real("seq_len") * params.real("seq_len");
  return {{.metric = "rate",
           .unit = gigaflops,
           .count = scores * params.real("head_dim") * flops_per_multiply_add(params)}};
}

std::unique_ptr<Job> make_attention_job(const JobContext& context) {
  const Fields& params = context.params;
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
      .summary = "Attention scores, Q times K transposed, with no scaling or softmax",
      .counts = "2 * batch * heads * seq_len^2 * head_dim operations, four times that if complex",
      .check = product_check,
      .options =
          {dtype_option(matrix_types),
           {.name = "batch", .help = "Sequences", .defaults = {"1", "32", "128", "64", "32"}},
           {.name = "heads", .help = "Heads for each", .defaults = {"2", "8", "8", "8", "16"}},
           {.name = "seq_len",
            .help = "Tokens in a sequence",
            .defaults = {"64", "128", "128", "512", "1024"}},
           {.name = "head_dim",
            .help = "Length of a query or key",
            .defaults = {"32", "64", "64", "128", "128"},
            .alias = "d_model"}},
      .fills_memory_by = "batch",
      .limit = matrix_limit,
      .label = attention_label,
      .footprint = attention_footprint,
      .work = attention_work,
      .make_job = make_attention_job};
}

}  // namespace hotsoak
