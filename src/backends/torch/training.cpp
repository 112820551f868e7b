#include <ATen/Context.h>
#include <ATen/ops/_amp_foreach_non_finite_check_and_unscale.h>
#include <ATen/ops/_amp_update_scale.h>
#include <ATen/ops/_fused_adamw.h>
#include <ATen/ops/_fused_sgd.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/mse_loss.h>
#include <ATen/ops/zeros_like.h>
#include <c10/core/GradMode.h>
#include <torch/csrc/autograd/autograd.h>

#include "backends/torch/gradient_buckets.hpp"
#include "backends/torch/layers.hpp"
#include "device/digest.hpp"

namespace hotsoak::aten {
namespace {

/// PyTorch's dynamic loss scaling, which never waits for the device.
class LossScale {
 public:
  explicit LossScale(const Tensor& like)
      : scale_(like.new_full({1}, 65536)),
        steps_since_change_(like.new_zeros({1}, at::kInt)),
        overflowed_(like.new_zeros({1})) {}

  [[nodiscard]] Tensor value() const { return scale_[0]; }

  /// Divides the gradients by the scale, if they `are_scaled` still. Returns 1 if any overflowed,
  /// and 0 otherwise.
  const Tensor& unscale(at::TensorList gradients, bool are_scaled) {
    at::_amp_foreach_non_finite_check_and_unscale_(
        gradients, overflowed_.zero_(), are_scaled ? scale_.reciprocal() : scale_.new_ones({1}));
    at::_amp_update_scale_(scale_, steps_since_change_, overflowed_, 2, 0.5, 2000);
    return overflowed_;
  }

  [[nodiscard]] std::array<Tensor, 2> state() const { return {scale_, steps_since_change_}; }

 private:
  Tensor scale_;
  Tensor steps_since_change_;
  Tensor overflowed_;
};

/// While it lives, LibTorch takes only deterministic algorithms, and throws where it has none.
class Determinism {
 public:
  Determinism() { at::globalContext().setDeterministicAlgorithms(true, /*warn_only=*/false); }
  Determinism(const Determinism&) = delete;
  Determinism& operator=(const Determinism&) = delete;
  Determinism(Determinism&&) = delete;
  Determinism& operator=(Determinism&&) = delete;
  ~Determinism() { at::globalContext().setDeterministicAlgorithms(false, /*warn_only=*/true); }
};

class Trainer {
 public:
  Trainer(const TorchDevice& device, const problem::TrainStep& step)
      : network_(step.network),
        rule_(*step.training),
        type_(scalar_type_of(accumulator_of(rule_.precision))),
        stored_(device.tensor(step.weights)),
        weights_(copy_weights(*network_, stored_, type_)),
        in_(as_batch(*network_, device.tensor(step.in))),
        targets_(device.tensor(step.targets).view({in_.size(0), -1})),
        loss_(device.tensor(step.loss)),
        rotation_(rotation_of(*network_, at::arange(in_.size(1)), stored_.options().dtype(type_))),
        places_{device.place()},
        steps_(stored_.new_zeros({1})) {
    if (step.out.count > 0) out_ = device.tensor(step.out).view({in_.size(0), -1});
    if (rule_.skipped.count > 0) skipped_ = device.tensor(rule_.skipped);
    if (step.gradient.count > 0) gradient_ = device.tensor(step.gradient);
    if (rule_.precision == DType::fp16) scale_.emplace(stored_);
    for (const DeviceInfo& partner : rule_.partners) places_.push_back(place_of(partner));
    for (std::size_t i = 0; i < weights_.size(); ++i) {
      if (!network_->weights[i].is_learnt) continue;
      parameters_.push_back(weights_[i].requires_grad_());
      if (rule_.optimizer != Training::Optimizer::adamw) continue;
      means_.push_back(at::zeros_like(weights_[i]));
      squares_.push_back(at::zeros_like(weights_[i]));
    }
    if (rule_.data_parallel != nullptr)
      buckets_ =
          std::make_unique<GradientBuckets>(device, *network_, *rule_.data_parallel, weights_);
    if (rule_.drops_out) at::manual_seed(rule_.seed);
    if (places_.size() > 1) obstacle_ = "the GPUs' gradients are added in any order";
    if (places_.front().is_mps()) obstacle_ = "LibTorch promises no determinism on this GPU";
    if (places_.front().is_cuda() && Runtime("hip").is_loaded() && is_half(rule_.precision) &&
        std::ranges::count(network_->layers, Operation::attention, &Layer::operation) > 0)
      obstacle_ = "ROCm's fused attention can add in any order, even when asked not to";
  }

  void step() {
    const NoCudnnAttention same_kernel_in_every_mode;
    use_arithmetic(rule_.precision, false);
    if (rule_.optimizer == Training::Optimizer::none && !gradient_.defined()) {
      const c10::NoGradGuard no_gradients;
      static_cast<void>(forward());
      return;
    }
    if (buckets_) buckets_->all_reduce().begin_step();
    if (!differentiate_repeatably()) differentiate();
    if (gradient_.defined()) write_gradient();
    update();
    if (overflowed_ && skipped_.defined()) skipped_.copy_(*overflowed_);
    gradients_.clear();
    if (buckets_) buckets_->all_reduce().end_step();
  }

  void write_back() const {
    for (std::size_t i = 0; i < weights_.size(); ++i)
      part_for(network_->weights[i], stored_).copy_(weights_[i].detach());
  }

  /// All that a step changes. Each array is a flat view of its memory, in 32-bit words.
  [[nodiscard]] std::vector<Tensor> state() const {
    std::vector<Tensor> arrays = weights_;
    for (const auto* more : {&means_, &squares_})
      arrays.insert(arrays.end(), more->begin(), more->end());
    arrays.push_back(steps_);
    if (scale_) std::ranges::copy(scale_->state(), std::back_inserter(arrays));
    for (Tensor& array : arrays)
      array = array.detach().as_strided({array.numel()}, {1}).view(at::kInt);
    return arrays;
  }

  [[nodiscard]] const std::string& obstacle() const { return obstacle_; }
  /// Null unless the training is data-parallel.
  [[nodiscard]] GradientBuckets* buckets() const { return buckets_.get(); }

 private:
  /// Returns false, having changed no weight that is learnt, if it cannot be done.
  bool differentiate_repeatably() {
    if (!obstacle_.empty() || rule_.optimizer == Training::Optimizer::none) return false;
    use_arithmetic(rule_.precision, true);
    try {
      const Determinism only_deterministic;
      differentiate();
      return has_repeatable_step_ = true;
    } catch (const c10::Error& error) {
      // LibTorch has no type for this error.
      if (has_repeatable_step_ || error.msg().find("deterministic") == std::string::npos) throw;
      obstacle_ = error_from(error.what_without_backtrace()).what();
    }
    use_arithmetic(rule_.precision, false);
    return false;
  }

  /// The mean loss of part of the batch, on one device. Autograd tracks the copies to that device,
  /// so the gradients flow back to the first.
  [[nodiscard]] Tensor loss_on(at::Device place, std::int64_t first, std::int64_t count) const {
    const auto own = [&](const Tensor& all) {
      return all.narrow(0, first, count)
          .to(place, all.is_floating_point() ? type_ : all.scalar_type());
    };
    std::vector<Tensor> weights;
    for (const Tensor& weight : weights_) weights.push_back(weight.to(place));
    const Autocast autocast(place.type(), rule_.precision);
    const Tensor logits = run_stages(
        stages_of(*network_, weights,
                  {.is_training = true, .drops_out = rule_.drops_out, .rotation = rotation_}),
        own(in_));
    if (out_.defined()) out_.narrow(0, first, count).copy_(logits.detach().flatten(1));
    if (rule_.loss == Training::Loss::squared_error) return at::mse_loss(logits, own(targets_));
    return at::cross_entropy_loss(logits.flatten(0, -2), own(targets_).flatten());
  }

  [[nodiscard]] Tensor forward() const {
    const std::int64_t batch = in_.size(0);
    const std::int64_t devices = std::ssize(places_);
    std::vector<Tensor> losses;
    for (std::int64_t i = 0, first = 0; i < devices; ++i) {
      const std::int64_t count = (batch / devices) + (i < batch % devices ? 1 : 0);
      losses.push_back(loss_on(places_[losses.size()], first, count));
      if (devices > 1)
        losses.back() = losses.back() * (static_cast<double>(count) / static_cast<double>(batch));
      first += count;
    }
    // Only now, since fetching one device's loss would hold up the copies to the next.
    Tensor loss = losses.front();
    for (const Tensor& part : std::span(losses).subspan(1)) loss = loss + part.to(places_.front());
    loss_.copy_(loss.detach());
    return loss;
  }

  void differentiate() {
    const Tensor scale = scale_ ? scale_->value() : Tensor();
    const auto both_passes = [&] {
      const Tensor loss = forward();
      gradients_ = torch::autograd::grad({scale_ ? loss * scale : loss}, parameters_);
    };
    if (buckets_) {
      gradients_ = buckets_->average(both_passes, scale);
    } else {
      both_passes();
    }
    // The fused optimizers go through both in the order of their memory.
    for (std::size_t i = 0; i < gradients_.size(); ++i) {
      if (gradients_[i].strides() != parameters_[i].strides())
        gradients_[i] = at::empty_like(parameters_[i]).copy_(gradients_[i]);
    }
    if (scale_) overflowed_ = scale_->unscale(gradients_, /*are_scaled=*/!buckets_);
  }

  void write_gradient() {
    // Training would skip such a step and halve the scale.
    for (int halvings = 0; halvings < 24 && overflowed_ && overflowed_->item<float>() != 0;
         ++halvings)
      differentiate();
    gradient_.zero_();
    auto next = gradients_.begin();
    for (const Weight& weight : network_->weights) {
      if (weight.is_learnt) part_for(weight, gradient_).copy_(*next++);
    }
  }

  void update() {
    const c10::NoGradGuard no_gradients;
    if (rule_.optimizer == Training::Optimizer::sgd) {
      at::_fused_sgd_(parameters_, gradients_, {}, /*weight_decay=*/0, /*momentum=*/0,
                      rule_.learning_rate, /*dampening=*/0, /*nesterov=*/false, /*maximize=*/false,
                      /*is_first_step=*/false, {}, overflowed_);
    } else if (rule_.optimizer == Training::Optimizer::adamw) {
      steps_.add_(1);
      at::_fused_adamw_(parameters_, gradients_, means_, squares_, {},
                        std::vector(parameters_.size(), steps_), rule_.learning_rate, /*beta1=*/0.9,
                        /*beta2=*/0.999, /*weight_decay=*/0.01, /*eps=*/1e-8, /*amsgrad=*/false,
                        /*maximize=*/false, {}, overflowed_);
      if (overflowed_) steps_.sub_(*overflowed_);
    }
  }

  const Network* network_;
  Training rule_;
  at::ScalarType type_;
  Tensor stored_;
  std::vector<Tensor> weights_;
  Tensor in_, targets_, loss_, rotation_, skipped_, out_, gradient_;
  std::vector<at::Device> places_;
  /// Of the weights that are learnt.
  std::vector<Tensor> parameters_, gradients_, means_, squares_;
  Tensor steps_;
  std::optional<LossScale> scale_;
  std::optional<Tensor> overflowed_;
  std::unique_ptr<GradientBuckets> buckets_;
  /// Why steps may not repeat bit for bit.
  std::string obstacle_;
  bool has_repeatable_step_ = false;
};

Checkpointing checkpointing_of(const TorchDevice& device, const std::shared_ptr<Trainer>& trainer) {
  const std::vector<Tensor> live = trainer->state();
  Bytes size;
  for (const Tensor& array : live) size.count += array.nbytes();
  // Calls `use(live array, its place in the checkpoint)`.
  const auto for_each = [&device, live](auto use) {
    return [&device, live, use](View checkpoint) {
      translated([&] {
        const Tensor words = device.bytes_of(checkpoint).view(at::kInt);
        std::int64_t first = 0;
        for (const Tensor& array : live)
          use(array, words.narrow(0, std::exchange(first, first + array.numel()), array.numel()));
      });
    };
  };
  const auto digest = [&device, live] {
    return translated([&] {
      std::vector<Tensor> digests;
      for (const Tensor& array : live)
        digests.push_back(block_digests(device, array.view(at::kByte)));
      const Tensor all = at::cat(digests).cpu();
      return joined_digest({static_cast<const std::uint64_t*>(all.const_data_ptr()),
                            static_cast<std::size_t>(all.numel())});
    });
  };
  using Array = const Tensor&;
  return {.size = size,
          .save = for_each([](Array own, Array saved) { saved.copy_(own); }),
          .load = for_each([](Array own, Array saved) { own.copy_(saved); }),
          .digest = digest,
          .reseed = [](std::uint64_t seed) { at::manual_seed(seed); },
          .obstacle = [trainer] { return trainer->obstacle(); }};
}

}  // namespace

Kernel prepare_training(TorchDevice& device, const problem::TrainStep& step) {
  const auto trainer = std::make_shared<Trainer>(device, step);
  Kernel kernel{.launch = [trainer] { trainer->step(); },
                .write_back = [trainer] { trainer->write_back(); },
                .checkpointing = checkpointing_of(device, trainer)};
  if (GradientBuckets* buckets = trainer->buckets()) {
    kernel.implementation = buckets->all_reduce().library();
    kernel.step_times = [trainer, buckets] { return buckets->all_reduce().times(); };
  }
  return kernel;
}

}  // namespace hotsoak::aten
