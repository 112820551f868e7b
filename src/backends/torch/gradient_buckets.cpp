#include "backends/torch/gradient_buckets.hpp"

#include <ATen/ops/mul.h>

#include <ranges>

#include "backends/torch/layers.hpp"

namespace hotsoak::aten {
namespace {

std::unique_ptr<AllReduce> all_reduce_for(const TorchDevice& device, Communicator& team) {
  // LibTorch computes on the default stream.
  if (device.place().is_cuda())
    return all_reduce_by_nccl(device.runtime(), nullptr,
                              Runtime("hip").is_loaded() ? "RCCL" : "NCCL", team);
  if (team.ranks() == nullptr)
    throw CaseError(Outcome::unsupported, "these devices can train together only over MPI");
  return all_reduce_by_mpi(*team.ranks());
}

}  // namespace

GradientBuckets::GradientBuckets(const TorchDevice& device, const Network& network,
                                 const DataParallel& team, std::span<const Tensor> weights)
    : team_(&team),
      own_(device.tensor(team.own)),
      sum_(device.tensor(team.sum)),
      all_reduce_(all_reduce_for(device, *team.team)) {
  // PyTorch's size of 25 MiB, or less in a network that would have too few buckets to overlap.
  const std::size_t enough =
      std::min<std::size_t>(mebibytes(25).count / sizeof(float), network.weight_elements() / 8);
  for (std::size_t i = weights.size(); i-- > 0;) {
    const Weight& weight = network.weights[i];
    if (buckets_.empty() || buckets_.back().elements >= enough) buckets_.emplace_back();
    buckets_.back().first_element = weight.offset;
    buckets_.back().elements += elements_in(weight.extents);
    if (!weight.is_learnt) continue;
    ++buckets_.back().weights;
    means_.insert(means_.begin(), part_for(weight, sum_));
    weights[i].register_hook([this, bucket = buckets_.size() - 1, place = part_for(weight, own_)](
                                 const Tensor& gradient) { return take(bucket, place, gradient); });
  }
}

/// Returns the gradient's new place, so that autograd frees its own copy.
Tensor GradientBuckets::take(std::size_t bucket, const Tensor& place, const Tensor& gradient) {
  Tensor out = place;
  at::mul_out(out, gradient, factor_);
  ++buckets_[bucket].ready;
  // In one order on all members. The last bucket is left until the pass has ended.
  while (started_ + 1 < buckets_.size() && buckets_[started_].ready == buckets_[started_].weights)
    start_next();
  return place;
}

void GradientBuckets::start_next() {
  const Bucket& bucket = buckets_[started_++];
  const auto part_of = [&](const Tensor& all) {
    return View{.address = static_cast<std::byte*>(all.mutable_data_ptr())}.slice(
        bucket.first_element, bucket.elements);
  };
  all_reduce_->start(part_of(own_), part_of(sum_));
}

std::vector<Tensor> GradientBuckets::average(const std::function<void()>& backward,
                                             const Tensor& loss_scale) {
  const double share = 1 / static_cast<double>(team_->team->size());
  factor_ = loss_scale.defined() ? share / loss_scale : own_.new_full({}, share);
  started_ = 0;
  for (Bucket& bucket : buckets_) bucket.ready = 0;
  const auto sum_the_rest = [&] {
    while (started_ < buckets_.size()) start_next();
    all_reduce_->finish();
  };
  try {
    backward();
  } catch (const std::exception&) {
    // The other members would wait for these sums for ever, and the error would look like a hang.
    sum_the_rest();
    throw;
  }
  if (team_->before_last_sum) team_->before_last_sum(team_->own.slice(0, buckets_.back().elements));
  sum_the_rest();
  return means_;
}

}  // namespace hotsoak::aten
