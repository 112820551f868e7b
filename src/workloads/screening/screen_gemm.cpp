#include "workloads/compute/product_job.hpp"
#include "workloads/screening/between_devices.hpp"

namespace hotsoak {
namespace {

std::unique_ptr<Job> make_screen_gemm_job(const JobContext& context) {
  ProductShape shape = gemm_shape(context.params);
  shape.fixes_algorithm = true;
  return std::make_unique<ProductJob>(context, shape);
}

std::vector<Work> screen_gemm_work(const Fields& params) {
  return {{.metric = "rate", .unit = gigaflops, .count = gemm_operations(params)}};
}

}  // namespace

Workload screen_gemm_workload() {
  // Wide enough to give every SM a tile, and shallow enough to verify often.
  const std::vector<std::string_view> side{"96", "1024", "2048", "4096"};
  return compared_between_devices(
      {.name = "screen-gemm",
       .group = {},
       .summary = "Matrix products in a fixed algorithm of the vendor's library; identical devices "
                  "must agree bit for bit; for --duration (default 10s)",
       .counts = "2 * batch * m * n * k operations",
       .check = product_check,
       .options = {dtype_option(std::array<std::string_view, 2>{"tf32", "fp8"}),
                   {.name = "batch", .help = "Products in a launch", .defaults = {"1"}},
                   {.name = "m", .help = "Rows of A and C", .defaults = side},
                   {.name = "n", .help = "Columns of B and C", .defaults = side},
                   {.name = "k", .help = "Columns of A and rows of B", .defaults = {"96", "512"}}},
       .label = [](const Fields& params) { return shape_label(params, {"batch", "m", "n", "k"}); },
       .footprint = gemm_footprint,
       .work = screen_gemm_work,
       .make_job = make_screen_gemm_job});
}

}  // namespace hotsoak
