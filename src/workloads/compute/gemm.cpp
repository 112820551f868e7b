#include "workloads/compute/product_job.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

std::string label(const Fields& params) { return shape_label(params, {"batch", "m", "n", "k"}); }

std::vector<Work> work(const Fields& params) {
  return {{.metric = "rate", .unit = gigaflops, .count = gemm_operations(params)}};
}

std::unique_ptr<Job> make(const JobContext& context) {
  return std::make_unique<ProductJob>(context, gemm_shape(context.params));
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
          .fills_memory_by = "batch",
          .limit = matrix_limit,
          .label = label,
          .footprint = gemm_footprint,
          .work = work,
          .make_job = make};
}

}  // namespace hotsoak
