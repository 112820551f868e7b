#pragma once

#include <filesystem>
#include <span>

#include "workloads/models/network_builder.hpp"

namespace hotsoak {

/// How Llama 3.1 slows the low rotary frequencies, to reach a longer context.
struct RopeScaling {
  /// 1 changes nothing.
  double factor = 1;
  /// A frequency that turns fewer times than `low_turns` in the original context is divided by the
  /// factor. One that turns more than `high_turns` is kept, and those between are blended.
  double low_turns = 1;
  double high_turns = 4;
  double original_context = 8192;
};

/// A Llama-style decoder: RMSNorm, rotary positions, grouped-query attention and SwiGLU.
struct LlamaShape {
  std::size_t vocabulary, width, layers, heads, key_heads, head_width, hidden_width;
  /// Whether the output layer uses the embeddings as its weights.
  bool ties_embeddings = false;
  bool has_qkv_bias = false;
  double epsilon = 1e-5;
  double rope_base = 500000;
  RopeScaling rope_scaling{};
  /// Beyond this many tokens its attention would be a sliding window, which hotsoak lacks.
  std::size_t longest_sequence = SIZE_MAX;
};

struct LlamaPreset {
  std::string_view name;
  LlamaShape shape;
};

std::span<const LlamaPreset> llama_presets();

/// From the config.json in a checkpoint's folder, or beside its file. Throws InputError.
LlamaShape read_llama_config(const std::filesystem::path& checkpoint);

/// Gives the logits of each of `length` tokens. Its weights are named as the transformers library
/// names them.
Network llama(const LlamaShape& shape, std::size_t length, NetworkBuilder::Use use);

}  // namespace hotsoak
