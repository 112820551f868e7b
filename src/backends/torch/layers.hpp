#pragma once

#include <functional>
#include <vector>

#include "backends/torch/torch_device.hpp"
#include "device/network.hpp"

/// Running a Network's layers.
namespace hotsoak::aten {

/// A layer, or several that run as one.
struct Stage {
  /// Indices of values, numbered as in Layer.
  std::size_t input = 0;
  std::optional<std::size_t> other{};
  std::size_t output = 0;
  /// If the last argument is true, nothing else needs the first tensor, and `run` may overwrite it.
  std::function<Tensor(const Tensor&, const Tensor&, bool)> run{};
};

struct Mode {
  /// Whether batch norm takes the batch's statistics, and adds them to its running ones.
  bool is_training = false;
  bool drops_out = false;
  /// For a network with rotary positions.
  Tensor rotation{};
};

/// The slice of `all` that holds one weight.
Tensor part_for(const Weight& weight, const Tensor& all);

/// Copies each weight in that type. A convolution's weights get their channels last.
std::vector<Tensor> copy_weights(const Network& network, const Tensor& all, at::ScalarType type);

/// Reshapes a flat array into a batch of samples.
Tensor as_batch(const Network& network, const Tensor& in);

/// The cosines and sines that turn queries and keys at those positions, which are i64 on the CPU.
/// Axis 1 is the position. Undefined if the network has no rotary positions.
Tensor rotation_of(const Network& network, const Tensor& positions, at::TensorOptions options);

/// Each is batch × heads × tokens × the width of a head.
struct Heads {
  Tensor queries, keys, values;
};

Heads split_heads(const Layer& layer, const Tensor& joined, const Tensor& rotation);

/// Fused attention, as batch × tokens × width. With a `mask`, the layer's own causal mask is not
/// applied.
Tensor attend(const Layer& layer, const Heads& heads, double dropout = 0, const Tensor& mask = {});

/// Runs one layer.
Tensor apply(const Layer& layer, std::span<const Tensor> weights, const Mode& mode, const Tensor& x,
             const Tensor& other, bool may_overwrite);

/// A stage for each layer.
std::vector<Stage> stages_of(const Network& network, const std::vector<Tensor>& weights,
                             const Mode& mode);

/// Runs the stages in order, and frees each value after its last use.
Tensor run_stages(std::span<const Stage> stages, const Tensor& input);

/// While it lives, the operations that are safe in a half type are cast to it. Any other type
/// changes nothing.
class Autocast {
 public:
  Autocast(at::DeviceType device, DType type);
  Autocast(const Autocast&) = delete;
  Autocast& operator=(const Autocast&) = delete;
  Autocast(Autocast&&) = delete;
  Autocast& operator=(Autocast&&) = delete;
  ~Autocast();

 private:
  std::optional<at::DeviceType> device_;
};

}  // namespace hotsoak::aten
