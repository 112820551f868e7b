#include <fmt/format.h>

#include "base/errors.hpp"
#include "workloads/compute/peak_shapes.hpp"
#include "workloads/compute/product_job.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

/// Returns the parameters with `stand_in` for each size that the search has not chosen yet.
Fields filled(Fields params, const Value& stand_in) {
  for (const std::string_view key : searched_sizes) {
    if (!params.has(key)) params.set(key, stand_in);
  }
  return params;
}

std::string gemm_label(const Fields& params) {
  return fmt::format("{}{}", params.flag("find_peak") ? "peak " : "",
                     shape_label(filled(params, "?"), {"batch", "m", "n", "k"}));
}

Bytes least_footprint(const Fields& params) {
  return gemm_footprint(filled(params, std::int64_t{0}));
}

std::vector<Work> gemm_work(const Fields& params) {
  return {{.metric = "rate",
           .unit = params.dtype() == DType::int8 ? gigaops : gigaflops,
           .count = gemm_operations(filled(params, std::int64_t{0}))}};
}

/// A plain case has the same parameters whether `find_peak` was left out or turned off.
std::vector<Fields> resolve_gemm(Fields params, const DeviceInfo& /*device*/) {
  if (!params.flag("find_peak")) params.erase("find_peak");
  return {std::move(params)};
}

/// A peak search samples for longer. A plain case takes only the second or two for which a GPU
/// holds its boost clock.
void arrange_gemm(const DeviceInfo& /*device*/, Case& planned) {
  StopRule& stop = planned.stop;
  const bool has_length =
      stop.has_duration() || stop.max_samples || stop.max_time != StopRule{}.max_time;
  if (!planned.params.flag("find_peak") || has_length) return;
  stop.min_samples = 1;
  stop.min_time = stop.max_time = Seconds(10);
}

/// Each scale of an fp4 product covers up to 32 values of a row.
void validate_gemm(const Fields& params) {
  if (params.dtype() == DType::fp4 && params.has("k") && params.count("k") % 32 != 0)
    throw InputError("fp4 needs a --k that is a multiple of 32");
}

std::unique_ptr<Job> make_gemm_job(const JobContext& context) {
  return std::make_unique<ProductJob>(context, gemm_shape(context.params));
}

}  // namespace

Workload gemm_workload() {
  const std::vector<std::string_view> side{"96", "1024", "2048", "4096", "8192"};
  Option type = dtype_option(matrix_types);
  // int8 needs a GPU's int8 matrix units or a CPU with VNNI, and its 32-bit sums must be exact.
  // fp4 needs Blackwell or the MI350 series. Its inputs are E2M1 with scales of 1, and its output
  // is bf16.
  type.choices.insert(type.choices.end(), {"int8", "fp4"});
  return {
      .name = "gemm",
      .group = "compute",
      .summary = "Batched matrix products, m x k by k x n",
      .counts = "2 * batch * m * n * k operations, four times that if complex",
      .check = product_check,
      .options = {type,
                  {.name = "batch", .help = "Products in a launch", .defaults = {"1"}},
                  {.name = "m", .help = "Rows of A and C", .defaults = side},
                  {.name = "n", .help = "Columns of B and C", .defaults = side},
                  {.name = "k", .help = "Columns of A and rows of B", .defaults = side},
                  {.name = "find_peak",
                   .kind = OptionKind::flag,
                   .help = "Find the m, n and k with the best sustained rate, keeping any that you "
                           "give, and measure that shape for --duration (default 10s). It takes a "
                           "minute or two. The result is not compared with a baseline or a fleet"}},
      .fills_memory_by = "batch",
      .resolve = resolve_gemm,
      .arrange = arrange_gemm,
      .limit = matrix_limit,
      .validate = validate_gemm,
      .label = gemm_label,
      .footprint = least_footprint,
      .work = gemm_work,
      .make_job = make_gemm_job};
}

}  // namespace hotsoak
