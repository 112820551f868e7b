#include <ATen/ops/arange.h>
#include <ATen/ops/conv2d.h>
#include <c10/core/InferenceMode.h>

#include <algorithm>

#include "backends/torch/layers.hpp"
#include "backends/torch/onednn.hpp"

namespace hotsoak::aten {
namespace {

/// A convolution, fused with the layers that follow it.
struct Convolution {
  Tensor filters, bias;
  std::vector<std::int64_t> padding, stride;
  bool adds = false;
  bool has_relu = false;

  [[nodiscard]] Tensor by_aten(const Tensor& x, const Tensor& other) const {
    const Tensor y = at::conv2d(x, filters, bias, stride, padding);
    if (adds) y.add_(other);
    return has_relu ? y.relu_() : y;
  }

  /// In one pass, with the filters packed once for this shape of input.
  [[nodiscard]] auto by_onednn(const std::vector<std::int64_t>& input_sides) const {
    const std::vector<std::int64_t> dilation{1, 1};
    const Tensor packed = call(onednn("_reorder_convolution_weight"),
                               {filters, padding, stride, dilation, 1, input_sides});
    std::vector<c10::IValue> arguments{packed, bias, padding, stride, dilation, 1};
    if (adds) arguments.insert(arguments.end(), {"add", c10::IValue()});
    const c10::IValue nothing = adds ? c10::IValue() : c10::IValue("none");
    arguments.insert(arguments.end(), {has_relu ? c10::IValue("relu") : nothing,
                                       c10::List<std::optional<at::Scalar>>(), c10::IValue()});
    return [arguments, operation = onednn("_convolution_pointwise", adds ? "binary" : "")](
               const Tensor& x, const Tensor& other, bool /*may_overwrite*/) {
      std::vector<c10::IValue> stack{x};
      if (other.defined()) stack.emplace_back(other);
      stack.insert(stack.end(), arguments.begin(), arguments.end());
      return call(operation, std::move(stack));
    };
  }
};

/// Joins each convolution with the batch norm, sum and ReLU that follow it.
class Fuser {
 public:
  Fuser(const Network& network, Tensor weights, const Tensor& batch)
      : network_(&network),
        weights_(std::move(weights)),
        batch_(batch.size(0)),
        type_(batch.scalar_type()),
        takes_onednn_(batch.is_cpu() && type_ == at::kFloat && onednn("_convolution_pointwise")) {}

  [[nodiscard]] std::vector<Stage> fuse(const std::vector<Stage>& plain) const {
    std::vector<Stage> stages;
    for (std::size_t i = 0; i < plain.size(); i = stages.back().output)
      stages.push_back(network_->layers[i].operation == Operation::conv ? fused_from(i) : plain[i]);
    return stages;
  }

 private:
  [[nodiscard]] Tensor weight(const Layer& layer, std::size_t which) const {
    return part_for(network_->weights[layer.weights.at(which)], weights_);
  }

  /// Fuses the next layer into the stage, if that layer applies `operation` to the stage's output
  /// and nothing else uses that output.
  const Layer* take_next(Stage& stage, Operation operation) const {
    const auto uses_it = [&](const Layer& layer) {
      return layer.input == stage.output || (layer.takes_two() && layer.other == stage.output);
    };
    if (std::ranges::count_if(network_->layers, uses_it) != 1) return nullptr;
    const Layer& next = network_->layers[stage.output];
    if (next.operation != operation || next.input != stage.output) return nullptr;
    ++stage.output;
    return &next;
  }

  [[nodiscard]] Stage fused_from(std::size_t index) const {
    const Layer& layer = network_->layers[index];
    Stage stage{.input = layer.input, .output = index + 1};
    Tensor filters = weight(layer, 0);
    Tensor bias =
        layer.weights.size() > 1 ? weight(layer, 1) : filters.new_zeros({filters.size(0)});
    if (const Layer* norm = take_next(stage, Operation::batch_norm)) {
      const Tensor scale = weight(*norm, 0) / (weight(*norm, 3) + norm->amount).sqrt();
      filters = filters * scale.view({-1, 1, 1, 1});
      bias = ((bias - weight(*norm, 2)) * scale) + weight(*norm, 1);
    }
    if (const Layer* sum = take_next(stage, Operation::add)) stage.other = sum->other;
    const Convolution convolution{
        .filters = filters.to(type_, false, true, at::MemoryFormat::ChannelsLast),
        .bias = bias.to(type_, false, true),
        .padding = std::vector(2, extent(layer.padding)),
        .stride = std::vector(2, extent(layer.stride)),
        .adds = stage.other.has_value(),
        .has_relu = take_next(stage, Operation::relu) != nullptr};
    const Extents& image = network_->extents_of(layer.input);
    // LibTorch cannot tell the layout of an image of one pixel, and then packs the filters wrongly.
    if (takes_onednn_ && layer.extents[1] > 1) {
      stage.run =
          convolution.by_onednn({batch_, extent(image[0]), extent(image[1]), extent(image[2])});
    } else {
      stage.run = [convolution](const Tensor& x, const Tensor& other, bool /*may_overwrite*/) {
        return convolution.by_aten(x, other);
      };
    }
    return stage;
  }

  const Network* network_;
  Tensor weights_;
  std::int64_t batch_;
  at::ScalarType type_;
  bool takes_onednn_;
};

}  // namespace

Kernel prepare_inference(TorchDevice& device, const problem::Infer& infer) {
  const Network& network = *infer.network;
  const Tensor all = device.tensor(infer.weights);
  const Tensor batch = as_batch(network, device.tensor(infer.in));
  const at::ScalarType type = infer.autocast ? at::kFloat : scalar_type_of(infer.precision);
  std::vector<Stage> stages = stages_of(
      network, copy_weights(network, all, type),
      {.rotation = rotation_of(network, at::arange(batch.size(1)), all.options().dtype(type))});
  // fp64 is the reference for the other types, so it runs without fusion.
  if (infer.precision != DType::fp64 && !infer.autocast)
    stages = Fuser(network, all, batch).fuse(stages);
  return {.launch = [=, out = device.tensor(infer.out)] {
    const c10::InferenceMode no_gradients;
    use_arithmetic(infer.precision, true);
    const Autocast autocast(batch.device().type(), infer.autocast ? infer.precision : DType::fp32);
    const Tensor answer = run_stages(stages, batch);
    out.view(answer.sizes()).copy_(answer);
  }};
}

}  // namespace hotsoak::aten
