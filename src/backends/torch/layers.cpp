#include "backends/torch/layers.hpp"

#include <ATen/autocast_mode.h>

#include <algorithm>

#include "backends/torch/onednn.hpp"

namespace hotsoak::aten {
namespace {

std::vector<std::int64_t> sides_of(const Extents& extents) {
  return {extents.begin(), extents.end()};
}

/// `x` is batch × tokens × heads × width.
Tensor rotated(const Tensor& x, const Tensor& rotation) {
  const std::vector<Tensor> halves = x.unflatten(3, {2, -1}).split(1, 3);
  const Tensor turn = rotation.to(x.options());
  return at::addcmul(halves[0] * turn[0], halves[1], turn[1]).flatten(3);
}

Tensor gated(const Tensor& joined) {
  const std::vector<Tensor> halves = joined.chunk(2, -1);
  const Tensor gate = at::silu(halves[0]);
  return gate.requires_grad() ? gate * halves[1] : gate.mul_(halves[1]);
}

Tensor embed(const Tensor& tokens, std::span<const Tensor> tables) {
  if (tables.size() == 1) return at::embedding(tables[0], tokens);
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

}  // namespace

Tensor rotation_of(const Network& network, const Tensor& positions, at::TensorOptions options) {
  if (network.frequencies.empty()) return {};
  const Tensor angles =
      at::outer(positions.to(at::kDouble), at::tensor(network.frequencies, at::kDouble));
  // What the first half of a head adds to each half of the result, and then what the second does.
  return at::stack({at::stack({angles.cos(), angles.sin()}, 1),
                    at::stack({-angles.sin(), angles.cos()}, 1)})
      .unsqueeze(2)
      .to(options.dtype())
      .to(options.device());
}

Heads split_heads(const Layer& layer, const Tensor& joined, const Tensor& rotation) {
  const std::int64_t heads = extent(layer.heads);
  const std::int64_t key_heads = extent(layer.key_heads);
  const Tensor all = joined.unflatten(2, {heads + (2 * key_heads), -1});
  std::vector<Tensor> parts;
  if (rotation.defined()) {
    const std::vector<Tensor> two = all.split_with_sizes({heads + key_heads, key_heads}, 2);
    parts = rotated(two[0], rotation).split_with_sizes({heads, key_heads}, 2);
    parts.push_back(two[1]);
  } else {
    parts = all.split_with_sizes({heads, key_heads, key_heads}, 2);
  }
  return {parts[0].transpose(1, 2), parts[1].transpose(1, 2), parts[2].transpose(1, 2)};
}

Tensor attend(const Layer& layer, const Heads& heads, double dropout, const Tensor& mask) {
  // Only some of LibTorch's fused kernels take groups of heads, so each query gets its own copy.
  const auto for_each_query = [&](const Tensor& shared) {
    if (layer.heads == layer.key_heads) return shared;
    return shared.unsqueeze(2)
        .expand({-1, -1, extent(layer.heads / layer.key_heads), -1, -1})
        .flatten(1, 2);
  };
  return at::scaled_dot_product_attention(heads.queries, for_each_query(heads.keys),
                                          for_each_query(heads.values),
                                          mask.defined() ? std::optional(mask) : std::nullopt,
                                          dropout, layer.is_causal && !mask.defined())
      .transpose(1, 2)
      .flatten(2);
}

Tensor apply(const Layer& layer, std::span<const Tensor> weights, const Mode& mode, const Tensor& x,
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
    case Operation::linear: return linear(x, weights[0], bias);
    case Operation::product: return at::matmul(x, weights[0]);
    case Operation::layer_norm:
      return at::layer_norm(x, {x.size(-1)}, weights[0], bias, layer.amount);
    case Operation::embedding: return embed(x, weights);
    case Operation::rms_norm: return at::rms_norm(x, {x.size(-1)}, weights[0], layer.amount);
    case Operation::attention:
      return attend(layer, split_heads(layer, x, mode.rotation), mode.drops_out ? layer.amount : 0);
    case Operation::swiglu: return gated(x);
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
                             const Mode& mode) {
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
