#pragma once

#include <string>

#include "device/network.hpp"

namespace hotsoak {

struct ConvShape {
  std::size_t channels;
  std::size_t window = 3;
  std::size_t stride = 1;
  bool has_bias = true;
};

/// How the weights of a convolution or a linear layer are initialised.
struct WeightInit {
  /// The standard deviation. If it is set, biases start at 0. If neither it nor `gain` is set,
  /// PyTorch's defaults apply.
  double deviation = 0;
  /// Sets the standard deviation to gain / sqrt(inputs of one sum).
  double gain = 0;
  bool is_stored_transposed = false;
};

/// Adds layers to a Network, each taking what the one before gave. Weights are named `name.weight`
/// and `name.bias`.
class NetworkBuilder {
 public:
  /// Norms start out as the identity for training. For inference they vary, as trained ones do.
  enum class Use : std::uint8_t { training, inference };

  NetworkBuilder(Extents input, Use use) : network_{.input = std::move(input)}, use_(use) {}

  /// The value that the next layer will take.
  [[nodiscard]] std::size_t here() const { return here_; }
  void go_to(std::size_t value) { here_ = value; }
  [[nodiscard]] const Extents& extents() const { return network_.extents_of(here_); }

  /// Padded so that only its stride shrinks the image.
  void conv(const std::string& name, ConvShape shape, WeightInit start = {});
  void batch_norm(const std::string& name, double scale = 1);
  /// Several names make one wider layer.
  void linear(const std::vector<std::string>& names, std::size_t width, WeightInit start = {});
  /// As `linear`, of parts that can differ in width. Each is a name and its width.
  void stacked_linear(const std::vector<std::pair<std::string, std::size_t>>& parts, bool has_bias,
                      WeightInit start);
  /// A layer with no bias, whose weights are the token embedding's.
  void unembed();
  void product(std::size_t columns);
  void layer_norm(const std::string& name, double epsilon);
  void rms_norm(const std::string& name, double epsilon);
  /// Each table is a name and its number of rows.
  void embedding(const std::vector<std::pair<std::string, std::size_t>>& tables, std::size_t width);
  void attention(std::size_t heads, bool is_causal, double dropout = 0);
  /// Causal, with `key_heads` of keys and of values.
  void grouped_attention(std::size_t heads, std::size_t key_heads);
  void max_pool(std::size_t window, std::size_t padding = 0);
  void dropout(double rate) { add_layer({.operation = Operation::dropout, .amount = rate}); }
  /// For an operation with no weights or settings.
  void apply(Operation operation, std::size_t other = 0);

  [[nodiscard]] Network take() { return std::move(network_); }

 private:
  std::size_t add_weight(Weight weight);
  std::vector<std::size_t> add_factors(const std::vector<std::string>& names,
                                       const Extents& extents, bool has_bias, WeightInit start);
  std::size_t add_scale(const std::string& name, std::size_t width, double scale);
  std::vector<std::size_t> add_affine(const std::string& name, std::size_t width, double scale);
  /// A layer that has no extents gets those of its input.
  void add_layer(Layer layer);

  Network network_;
  Use use_;
  std::size_t here_ = 0;
};

}  // namespace hotsoak
