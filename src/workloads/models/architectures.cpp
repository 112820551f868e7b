#include "workloads/models/architectures.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <numbers>

#include "workloads/models/network_builder.hpp"

namespace hotsoak {
namespace {

using enum NetworkBuilder::Use;

/// Keeps the signal's size through a ReLU, so that the output depends on every layer.
constexpr WeightInit before_relu{.gain = std::numbers::sqrt2};
constexpr WeightInit in_transformer{.deviation = 0.02};

void normed_conv(NetworkBuilder& net, const std::string& name, ConvShape shape, double scale = 1) {
  shape.has_bias = false;
  net.conv(name + ".convolution", shape, before_relu);
  net.batch_norm(name + ".normalization", scale);
}

void bottleneck(NetworkBuilder& net, const std::string& name, std::size_t width,
                std::size_t stride) {
  const std::size_t input = net.here();
  if (net.extents().front() != 4 * width)
    normed_conv(net, name + ".shortcut", {.channels = 4 * width, .window = 1, .stride = stride});
  const std::size_t shortcut = net.here();
  net.go_to(input);
  normed_conv(net, name + ".layer.0", {.channels = width, .window = 1});
  net.apply(Operation::relu);
  normed_conv(net, name + ".layer.1", {.channels = width, .stride = stride});
  net.apply(Operation::relu);
  // Scale the branch down. Otherwise sixteen residual sums would come near fp16's largest value.
  normed_conv(net, name + ".layer.2", {.channels = 4 * width, .window = 1}, 0.5);
  net.apply(Operation::add, shortcut);
  net.apply(Operation::relu);
}

struct GptBlock {
  std::size_t heads;
  Operation activation;
  double dropout;
  WeightInit projections, others;
};

void gpt_block(NetworkBuilder& net, const std::string& name, const GptBlock& block) {
  const std::size_t width = net.extents().back();
  const std::size_t input = net.here();
  net.layer_norm(name + ".ln_1", 1e-5);
  net.linear({name + ".attn.c_attn"}, 3 * width, block.projections);
  net.attention(block.heads, true, block.dropout);
  net.linear({name + ".attn.c_proj"}, width, block.others);
  net.apply(Operation::add, input);

  const std::size_t attended = net.here();
  net.layer_norm(name + ".ln_2", 1e-5);
  net.linear({name + ".mlp.c_fc"}, 4 * width, block.others);
  net.apply(block.activation);
  if (block.dropout > 0) net.dropout(block.dropout);
  net.linear({name + ".mlp.c_proj"}, width, block.others);
  if (block.dropout > 0) net.dropout(block.dropout);
  net.apply(Operation::add, attended);
}

void bert_block(NetworkBuilder& net, const std::string& name, double epsilon) {
  const std::size_t width = net.extents().back();
  const auto join = [&](const std::string& part, std::size_t residual) {
    net.linear({part + ".dense"}, width, in_transformer);
    net.apply(Operation::add, residual);
    net.layer_norm(part + ".LayerNorm", epsilon);
  };
  const std::size_t input = net.here();
  const std::string self = name + ".attention.self.";
  net.linear({self + "query", self + "key", self + "value"}, 3 * width, in_transformer);
  net.attention(12, false);
  join(name + ".attention.output", input);

  const std::size_t attended = net.here();
  net.linear({name + ".intermediate.dense"}, 4 * width, in_transformer);
  net.apply(Operation::gelu);
  join(name + ".output", attended);
}

}  // namespace

Network digit_cnn(std::size_t channels) {
  NetworkBuilder net({1, 28, 28}, training);
  constexpr std::array<std::size_t, 5> widths{1, 1, 2, 2, 4};
  for (std::size_t i = 0; i < widths.size(); ++i) {
    net.conv(fmt::format("conv{}", i), {.channels = widths.at(i) * channels});
    net.batch_norm(fmt::format("norm{}", i));
    net.apply(Operation::relu);
    if (i % 2 == 1) net.max_pool(2);
  }
  net.apply(Operation::average_pool);
  net.linear({"hidden"}, 4 * channels);
  net.apply(Operation::relu);
  net.dropout(0.5);
  net.linear({"classifier"}, 10);
  return net.take();
}

Network mini_gpt(const GptShape& shape) {
  constexpr double dropout = 0.1;
  // Xavier's, for a layer with three times as many outputs as inputs.
  const WeightInit xavier{.deviation = 1 / std::sqrt(2 * static_cast<double>(shape.width))};
  NetworkBuilder net({shape.length}, training);
  net.embedding({{"wte", shape.vocabulary}, {"wpe", shape.length}}, shape.width);
  net.dropout(dropout);
  for (std::size_t i = 0; i < shape.layers; ++i)
    gpt_block(net, fmt::format("h.{}", i),
              {shape.heads, Operation::gelu, dropout, xavier, in_transformer});
  net.layer_norm("ln_f", 1e-5);
  net.unembed();
  return net.take();
}

Network perceptron(std::size_t inputs, std::size_t hidden, std::size_t outputs) {
  NetworkBuilder net({inputs}, training);
  net.linear({"hidden"}, hidden);
  net.apply(Operation::relu);
  net.linear({"output"}, outputs);
  return net.take();
}

Network convnet(std::size_t side, std::size_t stages, std::size_t outputs) {
  NetworkBuilder net({3, side, side}, inference);
  for (std::size_t stage = 0; stage < stages; ++stage) {
    net.conv(fmt::format("conv{}", stage), {.channels = 2 * net.extents().front()}, before_relu);
    net.apply(Operation::relu);
    net.max_pool(2);
  }
  net.apply(Operation::average_pool);
  net.linear({"classifier"}, outputs);
  return net.take();
}

Network resnet50(std::size_t side) {
  NetworkBuilder net({3, side, side}, inference);
  normed_conv(net, "embedder.embedder", {.channels = 64, .window = 7, .stride = 2});
  net.apply(Operation::relu);
  net.max_pool(3, 1);
  constexpr std::array<std::size_t, 4> blocks{3, 4, 6, 3};
  for (std::size_t stage = 0; stage < blocks.size(); ++stage) {
    for (std::size_t block = 0; block < blocks.at(stage); ++block)
      bottleneck(net, fmt::format("encoder.stages.{}.layers.{}", stage, block),
                 std::size_t{64} << stage, stage > 0 && block == 0 ? 2 : 1);
  }
  net.apply(Operation::average_pool);
  net.linear({"classifier.1"}, 1000);
  return net.take();
}

Network bert(std::size_t length) {
  constexpr double epsilon = 1e-12;
  constexpr std::size_t width = 768;
  NetworkBuilder net({length}, inference);
  net.embedding({{"embeddings.word_embeddings", 30522},
                 {"embeddings.position_embeddings", bert_positions},
                 {"embeddings.token_type_embeddings", 2}},
                width);
  net.layer_norm("embeddings.LayerNorm", epsilon);
  for (int i = 0; i < 12; ++i) bert_block(net, fmt::format("encoder.layer.{}", i), epsilon);
  const std::size_t states = net.here();
  net.apply(Operation::first_token);
  net.linear({"pooler.dense"}, width, in_transformer);
  net.apply(Operation::tanh);
  const std::size_t pooled = net.here();
  net.go_to(states);
  net.apply(Operation::append, pooled);
  return net.take();
}

Network gpt2(std::size_t length) {
  constexpr WeightInit start{.deviation = in_transformer.deviation, .is_stored_transposed = true};
  NetworkBuilder net({length}, inference);
  net.embedding({{"wte", 50257}, {"wpe", gpt2_positions}}, 768);
  for (int i = 0; i < 12; ++i)
    gpt_block(net, fmt::format("h.{}", i), {12, Operation::gelu_by_tanh, 0, start, start});
  net.layer_norm("ln_f", 1e-5);
  return net.take();
}

}  // namespace hotsoak
