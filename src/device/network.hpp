#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "device/communicator.hpp"
#include "device/view.hpp"
#include "model/plan.hpp"

/// A neural network as data, so that a back end runs layers and knows no model.
namespace hotsoak {

/// The shape of one sample: channels, height and width for an image; tokens and width for a
/// sequence.
using Extents = std::vector<std::size_t>;

inline std::size_t elements_in(const Extents& extents) {
  return std::accumulate(extents.begin(), extents.end(), std::size_t{1}, std::multiplies());
}

/// One array among a network's weights, in PyTorch's order of axes.
struct Weight {
  /// Its names in a Hugging Face file. Several arrays are stacked along the first axis.
  std::vector<std::string> names;
  Extents extents{};
  /// The first extent of each of those arrays. Empty if they are equal.
  Extents rows{};
  /// Seeded values are uniform within `spread` of `centre`.
  double centre = 0;
  double spread = 0;
  /// False for a running statistic, which does not count as a parameter.
  bool is_learnt = true;
  bool is_stored_transposed = false;
  /// The index of its first element in the array of all weights.
  std::size_t offset = 0;
};

/// What a layer does, and in brackets the weights that it takes.
enum class Operation : std::uint8_t {
  /// [weights, bias if any]
  conv,
  /// [scale, shift, mean, variance]
  batch_norm,
  /// [weights, bias if any]
  linear,
  /// A product for each matrix of the sample. [as many matrices]
  product,
  /// [scale, shift]
  layer_norm,
  /// [scale]
  rms_norm,
  /// [tokens, then positions and segments if any]; every token is of the first segment.
  embedding,
  /// Attention over queries, keys and values that are stored side by side.
  attention,
  relu,
  gelu,
  gelu_by_tanh,
  tanh,
  /// SiLU of the first half of each token, times the second half.
  swiglu,
  dropout,
  max_pool,
  /// Over the whole image.
  average_pool,
  first_token,
  add,
  /// Appends the value `other` as one more token.
  append
};

/// Value 0 is the input, and value i + 1 is what layer i gives.
struct Layer {
  Operation operation{};
  std::size_t input = 0;
  std::size_t other = 0;
  std::vector<std::size_t> weights{};
  std::size_t window = 0;
  std::size_t stride = 1;
  std::size_t padding = 0;
  std::size_t heads = 1;
  /// Heads of keys, and of values. Each serves an equal group of the queries' heads.
  std::size_t key_heads = 1;
  bool is_causal = false;
  /// A norm's epsilon, or the rate of dropout.
  double amount = 0;
  Extents extents{};

  [[nodiscard]] bool takes_two() const {
    return operation == Operation::add || operation == Operation::append;
  }
};

struct Network {
  /// Images are stored with their channels last, and tokens as i64.
  Extents input;
  std::vector<Weight> weights{};
  std::vector<Layer> layers{};
  /// Rotary positions, if it has any. Attention turns elements i and i + half of each query and key
  /// by frequency i, in radians for each token.
  std::vector<double> frequencies{};

  [[nodiscard]] bool takes_tokens() const {
    return layers.front().operation == Operation::embedding;
  }
  [[nodiscard]] const Extents& extents_of(std::size_t value) const {
    return value == 0 ? input : layers.at(value - 1).extents;
  }
  [[nodiscard]] const Extents& output() const { return layers.back().extents; }
  [[nodiscard]] std::size_t weight_elements() const {
    return weights.empty() ? 0 : weights.back().offset + elements_in(weights.back().extents);
  }
};

/// A prefill takes this many prompts in one pass, so that its memory does not grow with the batch.
inline std::size_t prompts_at_once(std::size_t batch, std::size_t prompt_tokens) {
  constexpr std::size_t most_tokens = 8192;
  return std::clamp<std::size_t>(most_tokens / prompt_tokens, 1, batch);
}

/// Data-parallel training: each member of the team has the same weights and a batch of its own. The
/// gradients are summed in buckets, each as soon as the backward pass has made it.
struct DataParallel {
  Communicator* team = nullptr;
  /// In fp32, laid out as the weights are. A step leaves in them this member's gradient, divided by
  /// the team's size, and the sum over all members.
  View own, sum;
  /// Optional. Gets the last bucket of `own`, just before that is summed.
  std::function<void(View)> before_last_sum{};
};

struct Training {
  /// Targets are i64 classes for cross entropy and fp32 for squared error. Both losses are means.
  enum class Loss : std::uint8_t { cross_entropy, squared_error };
  /// AdamW has PyTorch's defaults.
  enum class Optimizer : std::uint8_t { none, sgd, adamw };

  Loss loss{};
  Optimizer optimizer{};
  double learning_rate = 0;
  /// The half types are autocast over fp32 weights, and fp16 scales its loss dynamically.
  DType precision = DType::fp32;
  bool drops_out = true;
  std::uint64_t seed = 0;
  /// More devices, which each take an equal part of the batch.
  std::span<const DeviceInfo> partners{};
  /// Optional, one fp32. It is 1 if the step was skipped because its gradient overflowed.
  View skipped{};
  const DataParallel* data_parallel = nullptr;
};

}  // namespace hotsoak
