#include "backends/torch/layers.hpp"

#include <ATen/autocast_mode.h>

#include <algorithm>

namespace hotsoak::aten {
namespace {

std::vector<std::int64_t> sides_of(const Extents& extents) {
  return {extents.begin(), extents.end()};
}

Tensor attend(const Layer& layer, const Tensor& joined, Mode mode) {
  const std::vector<Tensor> parts = joined.unflatten(2, {3, extent(layer.heads), -1}).unbind(2);
  return at::scaled_dot_product_attention(parts[0].transpose(1, 2), parts[1].transpose(1, 2),
                                          parts[2].transpose(1, 2), {},
                                          mode.drops_out ? layer.amount : 0, layer.is_causal)
      .transpose(1, 2)
      .flatten(2);
}

Tensor embed(const Tensor& tokens, std::span<const Tensor> tables) {
  const Tensor sum = at::embedding(tables[0], tokens) + tables[1].narrow(0, 0, tokens.size(1));
  return tables.size() > 2 ? sum + tables[2][0] : sum;
}

Tensor activate(const Layer& layer, Tensor x, bool may_overwrite) {
  if (layer.operation == Operation::tanh) return x.tanh();
  if (layer.operation == Operation::relu) return may_overwrite ? x.relu_() : x.relu();
  const char* form = layer.operation == Operation::gelu ? "none" : "tanh";
  // Its gradient needs its input.
  return may_overwrite && !x.requires_grad() ? at::gelu_(x, form) : at::gelu(x, form);
}

Tensor apply(const Layer& layer, std::span<const Tensor> weights, Mode mode, const Tensor& x,
             const Tensor& other, bool may_overwrite) {
  const Tensor bias = weights.size() > 1 ? weights[1] : Tensor();
  const std::int64_t stride = extent(layer.stride);
  const std::int64_t padding = extent(layer.padding);
  switch (layer.operation) {
    case Operation::conv:
      return at::conv2d(x, weights[0], bias, {stride, stride}, {padding, padding});
    case Operation::batch_norm:
      return at::batch_norm(x, weights[0], bias, weights[2], weights[3], mode.is_training,
                            /*momentum=*/0.1, layer.amount, /*cudnn_enabled=*/true);
    case Operation::linear: return at::linear(x, weights[0], bias);
    case Operation::product: return at::matmul(x, weights[0]);
    case Operation::layer_norm:
      return at::layer_norm(x, {x.size(-1)}, weights[0], bias, layer.amount);
    case Operation::embedding: return embed(x, weights);
    case Operation::attention: return attend(layer, x, mode);
    case Operation::dropout: return at::dropout(x, layer.amount, mode.drops_out);
    case Operation::max_pool: return at::max_pool2d(x, extent(layer.window), stride, padding);
    case Operation::average_pool: return at::adaptive_avg_pool2d(x, {1, 1}).flatten(1);
    case Operation::first_token: return x.select(1, 0);
    case Operation::add:
      return may_overwrite && !x.requires_grad() && x.dtype() == other.dtype() ? x.add_(other)
                                                                               : x + other;
    case Operation::append: return at::cat({x, other.unsqueeze(1)}, 1);
    default: return activate(layer, x, may_overwrite);
  }
}

}  // namespace

Tensor part_for(const Weight& weight, const Tensor& all) {
  return all.narrow(0, extent(weight.offset), extent(elements_in(weight.extents)))
      .view(sides_of(weight.extents));
}

std::vector<Tensor> copy_weights(const Network& network, const Tensor& all, at::ScalarType type) {
  std::vector<Tensor> copies(network.weights.size());
  for (const Layer& layer : network.layers) {
    for (const std::size_t index : layer.weights) {
      const Tensor part = part_for(network.weights[index], all);
      const bool is_filter = layer.operation == Operation::conv && part.dim() == 4;
      if (copies[index].defined()) continue;
      copies[index] =
          part.to(type, /*non_blocking=*/false, /*copy=*/true,
                  is_filter ? at::MemoryFormat::ChannelsLast : at::MemoryFormat::Contiguous);
    }
  }
  return copies;
}

Tensor as_batch(const Network& network, const Tensor& in) {
  std::vector<std::int64_t> sides = sides_of(network.input);
  if (network.layers.front().operation == Operation::conv)
    return in.view({-1, sides[1], sides[2], sides[0]}).permute({0, 3, 1, 2});
  sides.insert(sides.begin(), -1);
  return in.view(sides);
}

std::vector<Stage> stages_of(const Network& network, const std::vector<Tensor>& weights,
                             Mode mode) {
  std::vector<Stage> stages;
  for (const Layer& layer : network.layers) {
    std::vector<Tensor> own;
    for (const std::size_t index : layer.weights) own.push_back(weights[index]);
    stages.push_back({.input = layer.input,
                      .other = layer.takes_two() ? std::optional(layer.other) : std::nullopt,
                      .output = stages.size() + 1,
                      .run = std::bind_front(apply, layer, std::move(own), mode)});
  }
  return stages;
}

Tensor run_stages(std::span<const Stage> stages, const Tensor& input) {
  std::vector<Tensor> values(stages.back().output + 1);
  std::vector<int> uses(values.size());
  for (const Stage& stage : stages) {
    ++uses[stage.input];
    if (stage.other) ++uses[*stage.other];
  }
  values.front() = input;
  const auto take = [&](std::size_t value) {
    return --uses[value] == 0 ? std::move(values[value]) : values[value];
  };
  for (const Stage& stage : stages) {
    const Tensor x = take(stage.input);
    const Tensor other = stage.other ? take(*stage.other) : Tensor();
    values[stage.output] = stage.run(x, other, x.use_count() == 1);
  }
  return values.back();
}

Autocast::Autocast(at::DeviceType device, DType type) {
  if (!is_half(type)) return;
  device_ = device;
  at::autocast::set_autocast_dtype(device, scalar_type_of(type));
  at::autocast::set_autocast_enabled(device, true);
}

Autocast::~Autocast() {
  if (!device_) return;
  at::autocast::set_autocast_enabled(*device_, false);
  // Autocast caches cast copies of the weights, which are about to change.
  at::autocast::clear_cache();
}

}  // namespace hotsoak::aten
