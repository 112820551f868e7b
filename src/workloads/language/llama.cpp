#include "workloads/language/llama.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace hotsoak {
namespace {

std::vector<double> rotary_frequencies(const LlamaShape& shape) {
  const RopeScaling& scaling = shape.rope_scaling;
  std::vector<double> frequencies;
  for (std::size_t i = 0; i < shape.head_width; i += 2) {
    const double plain =
        std::pow(shape.rope_base, -static_cast<double>(i) / static_cast<double>(shape.head_width));
    const double turns = scaling.original_context * plain / (2 * std::numbers::pi);
    const double kept = (turns - scaling.low_turns) / (scaling.high_turns - scaling.low_turns);
    frequencies.push_back(std::lerp(plain / scaling.factor, plain, std::clamp(kept, 0.0, 1.0)));
  }
  return frequencies;
}

void llama_block(NetworkBuilder& net, const std::string& name, const LlamaShape& shape) {
  // Each product keeps the size of its input, so that every layer shows in the output at any width.
  constexpr WeightInit start{.gain = 1};
  const std::size_t input = net.here();
  const std::size_t key_width = shape.key_heads * shape.head_width;
  net.rms_norm(name + ".input_layernorm", shape.epsilon);
  net.stacked_linear({{name + ".self_attn.q_proj", shape.heads * shape.head_width},
                      {name + ".self_attn.k_proj", key_width},
                      {name + ".self_attn.v_proj", key_width}},
                     shape.has_qkv_bias, start);
  net.grouped_attention(shape.heads, shape.key_heads);
  net.stacked_linear({{name + ".self_attn.o_proj", shape.width}}, false, start);
  net.apply(Operation::add, input);

  const std::size_t attended = net.here();
  net.rms_norm(name + ".post_attention_layernorm", shape.epsilon);
  net.stacked_linear(
      {{name + ".mlp.gate_proj", shape.hidden_width}, {name + ".mlp.up_proj", shape.hidden_width}},
      false, start);
  net.apply(Operation::swiglu);
  net.stacked_linear({{name + ".mlp.down_proj", shape.width}}, false, start);
  net.apply(Operation::add, attended);
}

}  // namespace

std::span<const LlamaPreset> llama_presets() {
  // The last four have the shapes of SmolLM2 135M, Llama 3.2 1B, and Llama 3.1 8B and 70B.
  // The numbers are the vocabulary, width, layers, heads, key heads, head width and hidden width.
  static constexpr std::array<LlamaPreset, 6> presets{
      {{"tiny", {512, 64, 2, 4, 2, 16, 176}},
       {"22m", {8192, 512, 6, 8, 2, 64, 1536, true}},
       {"135m", {49152, 576, 30, 9, 3, 64, 1536, true}},
       {"1b", {128256, 2048, 16, 32, 8, 64, 8192, true}},
       {"8b", {128256, 4096, 32, 32, 8, 128, 14336}},
       {"70b", {128256, 8192, 80, 64, 8, 128, 28672}}}};
  return presets;
}

Network llama(const LlamaShape& shape, std::size_t length, NetworkBuilder::Use use) {
  NetworkBuilder net({length}, use);
  net.embedding({{"embed_tokens", shape.vocabulary}}, shape.width);
  for (std::size_t i = 0; i < shape.layers; ++i)
    llama_block(net, fmt::format("layers.{}", i), shape);
  net.rms_norm("norm", shape.epsilon);
  if (shape.ties_embeddings) {
    net.unembed();
  } else {
    net.stacked_linear({{"lm_head", shape.vocabulary}}, false, {.gain = 1});
  }
  Network network = net.take();
  network.frequencies = rotary_frequencies(shape);
  return network;
}

}  // namespace hotsoak
