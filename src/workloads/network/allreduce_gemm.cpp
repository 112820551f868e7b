// A collective beside a matrix product, as in the backward pass of a training step.

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"
#include "workloads/compute/product_job.hpp"
#include "workloads/network/collective_job.hpp"
#include "workloads/network/collectives.hpp"

namespace hotsoak {
namespace network {
namespace {

/// Between the sums and the product in a slot, so that the library finds the product aligned.
std::size_t padding_for(const Fields& params) {
  constexpr std::size_t alignment = 128;
  return (alignment - (CollectiveShape(CollectiveKind::all_reduce, params).out_count % alignment)) %
         alignment;
}

double product_operations(const Fields& params) { return 2 * std::pow(params.real("m"), 3); }

class OverlappedJob : public CollectiveJob {
 public:
  explicit OverlappedJob(const JobContext& context)
      : CollectiveJob(
            context, CollectiveKind::all_reduce,
            padding_for(context.params) + (context.params.count("m") * context.params.count("m"))),
        side_(params().count("m")),
        a_(exact_pattern(seed(1), side_)),
        b_(exact_pattern(seed(2), side_)),
        gemm_{.a = allocate(side_ * side_, shape().type),
              .b = allocate(side_ * side_, shape().type),
              .c = product_in(slot(0)),
              .batch = 1,
              .m = side_,
              .n = side_,
              .k = side_,
              .b_transposed = false} {
    fill(gemm_.a, a_);
    fill(gemm_.b, b_);
    multiply_into_ = device().prepare(gemm_).launch_into;
  }

  void launch(std::size_t pass) override {
    device().paths().overlap(
        {[&] { CollectiveJob::launch(pass); }, [&] { multiply_into_(product_in(slot(pass))); }});
  }

  /// From each lane's own time in the sample's last pass.
  [[nodiscard]] std::vector<double> own_figures() const override {
    const auto [sum, product] = device().paths().overlap_times();
    std::vector<double> figures = CollectiveJob::own_figures();
    figures.front() = shape().bus_bytes() / (sum.high - sum.low) / gigabytes.scale;
    figures.back() = shape().bytes().real() / (sum.high - sum.low) / gigabytes.scale;
    figures.push_back(product_operations(params()) / (product.high - product.low) /
                      gigaflops.scale);
    return figures;
  }

 private:
  [[nodiscard]] View product_in(View result) const {
    return result.slice(result.count - (side_ * side_), side_ * side_);
  }

  void check_slot(View result) const override {
    CollectiveJob::check_slot(result);
    check_product(Projection(checker(), shape().type, side_, seed(3)), gemm_, a_, b_,
                  stored(product_in(result)), {});
  }

  std::size_t side_;
  Pattern a_;
  Pattern b_;
  problem::Gemm gemm_;
  std::function<void(View)> multiply_into_;
};

}  // namespace
}  // namespace network

Workload allreduce_gemm_workload() {
  using namespace network;
  Workload workload = allreduce_base();
  workload.name = "allreduce-gemm";
  workload.summary = "Runs allreduce while each GPU multiplies two matrices on another stream";
  workload.counts =
      "as allreduce, timing only the sum; product is 2 * m^3 operations, timing only the product; "
      "both come from a sample's last pass on the first GPU";
  workload.check = "every sum and every product of every pass on every member, exactly";
  workload.options.front().defaults = {"bf16"};
  workload.options.push_back({.name = "m",
                              .help = "Side of the square matrices, a multiple of 16",
                              .defaults = {"64", "2048", "4096", "8192"},
                              .least = 16});
  workload.validate = [](const Fields& params) {
    if (params.count("m") % 16 != 0) throw InputError("--m must be a multiple of 16");
  };
  workload.obstacle = [](const Fields& params, const DeviceInfo& device) {
    return device.is_gpu() ? allreduce_base().obstacle(params, device) : "it needs GPUs";
  };
  workload.arrange = [](const DeviceInfo& device, Case& planned) {
    allreduce_base().arrange(device, planned);
    // The product takes an unknown share of the GPU from the collective.
    if (planned.data_path && planned.data_path->grouping)
      planned.data_path->grouping->fills_ports = false;
  };
  workload.footprint = [](const Fields& params) {
    return Bytes{allreduce_base().footprint(params).count +
                 bytes_of(params, 3 * std::pow(params.real("m"), 2)).count};
  };
  workload.work = [](const Fields& params) {
    std::vector<Work> figures = allreduce_base().work(params);
    figures.push_back(
        {.metric = "product", .unit = gigaflops, .count = product_operations(params)});
    return figures;
  };
  workload.make_job = make_job<OverlappedJob>;
  return workload;
}

}  // namespace hotsoak
