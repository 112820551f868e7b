#include "workloads/models/counting.hpp"

#include <algorithm>

namespace hotsoak {
namespace {

double real_size(const Extents& extents) { return static_cast<double>(elements_in(extents)); }

double operations_of(const Network& network, const Layer& layer) {
  const double outputs = real_size(layer.extents);
  const Extents& input = network.extents_of(layer.input);
  switch (layer.operation) {
    case Operation::conv:
      return 2 * outputs * static_cast<double>(input.front() * layer.window * layer.window);
    case Operation::linear:
    case Operation::product: return 2 * outputs * static_cast<double>(input.back());
    case Operation::attention: {
      const auto tokens = static_cast<double>(input.front());
      return 4 * outputs * (layer.is_causal ? (tokens + 1) / 2 : tokens);
    }
    default: return 0;
  }
}

/// Half types are made from fp32 weights, and widened again for norms and the loss.
double bytes_of_weight(DType precision) {
  return static_cast<double>(size_of(accumulator_of(precision)));
}

}  // namespace

std::size_t parameters_of(const Network& network) {
  std::size_t count = 0;
  for (const Weight& weight : network.weights)
    count += weight.is_learnt ? elements_in(weight.extents) : 0;
  return count;
}

double forward_operations(const Network& network) {
  double count = 0;
  for (const Layer& layer : network.layers) count += operations_of(network, layer);
  return count;
}

double training_operations(const Network& network) {
  return (3 * forward_operations(network)) - operations_of(network, network.layers.front());
}

Bytes inference_footprint(const Network& network, double batch, DType precision) {
  double largest = 0;
  for (const Layer& layer : network.layers) largest = std::max(largest, real_size(layer.extents));
  // A layer's input, its output and a residual.
  const double values = real_size(network.input) + real_size(network.output()) + (3 * largest);
  const auto size = static_cast<double>(size_of(precision));
  return Bytes::from((static_cast<double>(network.weight_elements()) * (4 + size)) +
                     (batch * values * size));
}

Bytes training_footprint(const Network& network, double batch, DType precision) {
  // The loss keeps the output's softmax and makes two gradients of its size.
  double values = real_size(network.input) + (3 * real_size(network.output()));
  for (const Layer& layer : network.layers)
    values += layer.operation == Operation::relu ? 0 : real_size(layer.extents);
  // The first and the latest weights, the checked gradient, the optimizer's four arrays, and
  // a checkpoint of three arrays.
  constexpr double copies = 10;
  return Bytes::from(
      bytes_of_weight(precision) *
      ((copies * static_cast<double>(network.weight_elements())) + (batch * values)));
}

std::vector<Work> pass_work(const Network& network, double batch, double operations,
                            std::string_view time_metric) {
  constexpr RateUnit samples{.name = "samples/s", .scale = 1, .slowest_rate = 0};
  std::vector<Work> work{{.metric = "rate", .unit = samples, .count = batch},
                         {.metric = time_metric, .unit = milliseconds, .count = 1},
                         {.metric = "flops", .unit = gigaflops, .count = batch * operations}};
  if (network.takes_tokens())
    work.push_back(
        {.metric = "tokens", .unit = tokens_per_second, .count = batch * real_size(network.input)});
  return work;
}

}  // namespace hotsoak
