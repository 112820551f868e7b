#pragma once

#include "backends/torch/all_reduce.hpp"
#include "backends/torch/torch_device.hpp"
#include "device/network.hpp"

namespace hotsoak::aten {

/// Sums a network's gradients over a team during the backward pass, as PyTorch's
/// DistributedDataParallel does. Neighbouring weights share a bucket. The backward pass makes the
/// last weights' gradients first, so their bucket goes first.
class GradientBuckets {
 public:
  /// Every member of the team makes one. `weights` has the tensor of each of the network's.
  GradientBuckets(const TorchDevice& device, const Network& network, const DataParallel& team,
                  std::span<const Tensor> weights);
  GradientBuckets(const GradientBuckets&) = delete;
  GradientBuckets& operator=(const GradientBuckets&) = delete;
  GradientBuckets(GradientBuckets&&) = delete;
  GradientBuckets& operator=(GradientBuckets&&) = delete;
  ~GradientBuckets() = default;

  /// Runs a `backward` pass, and returns the mean over the team of each learnt weight's gradient.
  /// `loss_scale` is undefined, or one value by which the gradients are too large.
  std::vector<Tensor> average(const std::function<void()>& backward, const Tensor& loss_scale);

  [[nodiscard]] AllReduce& all_reduce() { return *all_reduce_; }

 private:
  struct Bucket {
    std::size_t first_element = 0;
    std::size_t elements = 0;
    /// Its learnt weights, and how many of them have their gradient in this pass.
    std::size_t weights = 0;
    std::size_t ready = 0;
  };

  [[nodiscard]] Tensor take(std::size_t bucket, const Tensor& place, const Tensor& gradient);
  void start_next();

  const DataParallel* team_;
  Tensor own_, sum_, factor_;
  std::vector<Tensor> means_;
  std::vector<Bucket> buckets_;
  std::size_t started_ = 0;
  std::unique_ptr<AllReduce> all_reduce_;
};

}  // namespace hotsoak::aten
