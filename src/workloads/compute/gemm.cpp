#include "workloads/compute/product_job.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

std::string label(const Fields& params) { return shape_label(params, {"batch", "m", "n", "k"}); }

Bytes footprint(const Fields& params) {
  return product_footprint(params.dtype(), params.real("batch"), params.real("m"), params.real("n"),
                           params.real("k"));
}

std::vector<Work> work(const Fields& params) {
  const double terms =
      params.real("batch") * params.real("m") * params.real("n") * params.real("k");
  return {{.metric = "rate", .unit = gigaflops, .count = terms * flops_per_multiply_add(params)}};
}

std::unique_ptr<Job> make(const JobContext& context) {
  const Fields& params = context.params;
  // Matrix units take fp8 only with both operands laid out along k.
  return make_product_job(context, {.batch = params.count("batch"),
                                    .m = params.count("m"),
                                    .n = params.count("n"),
                                    .k = params.count("k"),
                                    .b_transposed = params.dtype() == DType::fp8});
}

}  // namespace

Workload gemm_workload() {
  const std::vector<std::string_view> side{"96", "1024", "2048", "4096", "8192"};
  return {.name = "gemm",
          .group = "compute",
          .summary = "Batched matrix products, m x k by k x n",
          .counts = "2 * batch * m * n * k operations, four times that if complex",
          .check = product_check,
          .options = {dtype_option(matrix_types),
                      {.name = "batch", .help = "Products in a launch", .defaults = {"1"}},
                      {.name = "m", .help = "Rows of A and C", .defaults = side},
                      {.name = "n", .help = "Columns of B and C", .defaults = side},
                      {.name = "k", .help = "Columns of A and rows of B", .defaults = side}},
          .label = label,
          .footprint = footprint,
          .work = work,
          .make_job = make};
}

}  // namespace hotsoak
