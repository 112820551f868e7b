#include "workloads/models/network_builder.hpp"

#include <cmath>
#include <numbers>

namespace hotsoak {
namespace {

/// A uniform distribution reaches this many deviations to either side.
constexpr double reach = std::numbers::sqrt3;

std::vector<std::string> with_suffix(std::vector<std::string> names, const char* suffix) {
  for (std::string& name : names) name += suffix;
  return names;
}

Extents after_window(const Extents& image, std::size_t channels, const Layer& layer) {
  const auto side = [&](std::size_t before) {
    return ((before + (2 * layer.padding) - layer.window) / layer.stride) + 1;
  };
  return {channels, side(image.at(1)), side(image.at(2))};
}

Extents with_width(Extents extents, std::size_t width) {
  extents.back() = width;
  return extents;
}

}  // namespace

std::size_t NetworkBuilder::add_weight(Weight weight) {
  weight.offset = network_.weight_elements();
  network_.weights.push_back(std::move(weight));
  return network_.weights.size() - 1;
}

std::vector<std::size_t> NetworkBuilder::add_factors(const std::vector<std::string>& names,
                                                     const Extents& extents, bool has_bias,
                                                     WeightInit start) {
  const double usual =
      std::sqrt(static_cast<double>(extents.front()) / static_cast<double>(elements_in(extents)));
  const double deviation = start.deviation + (start.gain * usual);
  std::vector indices{add_weight({.names = with_suffix(names, ".weight"),
                                  .extents = extents,
                                  .spread = deviation > 0 ? reach * deviation : usual,
                                  .is_stored_transposed = start.is_stored_transposed})};
  const bool starts_at_zero = start.deviation > 0 && use_ == Use::training;
  if (has_bias) {
    indices.push_back(add_weight({.names = with_suffix(names, ".bias"),
                                  .extents = {extents.front()},
                                  .spread = starts_at_zero ? 0 : usual}));
  }
  return indices;
}

std::size_t NetworkBuilder::add_scale(const std::string& name, std::size_t width, double scale) {
  return add_weight({.names = {name + ".weight"},
                     .extents = {width},
                     .centre = scale,
                     .spread = use_ == Use::inference ? scale / 8 : 0});
}

std::vector<std::size_t> NetworkBuilder::add_affine(const std::string& name, std::size_t width,
                                                    double scale) {
  const std::size_t first = add_scale(name, width, scale);
  return {first, add_weight({.names = {name + ".bias"},
                             .extents = {width},
                             .spread = network_.weights[first].spread})};
}

void NetworkBuilder::add_layer(Layer layer) {
  layer.input = here_;
  if (layer.extents.empty()) layer.extents = extents();
  network_.layers.push_back(std::move(layer));
  here_ = network_.layers.size();
}

void NetworkBuilder::conv(const std::string& name, ConvShape shape, WeightInit start) {
  const Extents filters{shape.channels, extents().front(), shape.window, shape.window};
  Layer layer{.operation = Operation::conv,
              .weights = add_factors({name}, filters, shape.has_bias, start),
              .window = shape.window,
              .stride = shape.stride,
              .padding = shape.window / 2};
  layer.extents = after_window(extents(), shape.channels, layer);
  add_layer(std::move(layer));
}

void NetworkBuilder::batch_norm(const std::string& name, double scale) {
  std::vector<std::size_t> weights = add_affine(name, extents().front(), scale);
  for (const auto& [statistic, centre] : {std::pair{".running_mean", 0.0}, {".running_var", 1.0}}) {
    weights.push_back(add_weight({.names = {name + statistic},
                                  .extents = {extents().front()},
                                  .centre = centre,
                                  .spread = use_ == Use::inference ? 0.125 : 0,
                                  .is_learnt = false}));
  }
  add_layer({.operation = Operation::batch_norm, .weights = weights, .amount = 1e-5});
}

void NetworkBuilder::linear(const std::vector<std::string>& names, std::size_t width,
                            WeightInit start) {
  add_layer({.operation = Operation::linear,
             .weights = add_factors(names, {width, extents().back()}, true, start),
             .extents = with_width(extents(), width)});
}

void NetworkBuilder::stacked_linear(const std::vector<std::pair<std::string, std::size_t>>& parts,
                                    bool has_bias, WeightInit start) {
  std::vector<std::string> names;
  Extents rows;
  for (const auto& [name, width] : parts) {
    names.push_back(name);
    rows.push_back(width);
  }
  const std::size_t width = std::reduce(rows.begin(), rows.end());
  const std::vector weights = add_factors(names, {width, extents().back()}, has_bias, start);
  for (const std::size_t index : weights) network_.weights[index].rows = rows;
  add_layer({.operation = Operation::linear,
             .weights = weights,
             .extents = with_width(extents(), width)});
}

void NetworkBuilder::unembed() {
  const std::size_t table = network_.layers.front().weights.front();
  add_layer({.operation = Operation::linear,
             .weights = {table},
             .extents = with_width(extents(), network_.weights[table].extents.front())});
}

void NetworkBuilder::product(std::size_t columns) {
  Extents matrices = with_width(extents(), columns);
  if (matrices.size() == 1) matrices.insert(matrices.begin(), 0);
  matrices[matrices.size() - 2] = extents().back();
  add_layer({.operation = Operation::product,
             .weights = {add_weight({.names = {"factor"}, .extents = matrices, .spread = 1})},
             .extents = with_width(extents(), columns)});
}

void NetworkBuilder::layer_norm(const std::string& name, double epsilon) {
  add_layer({.operation = Operation::layer_norm,
             .weights = add_affine(name, extents().back(), 1),
             .amount = epsilon});
}

void NetworkBuilder::rms_norm(const std::string& name, double epsilon) {
  add_layer({.operation = Operation::rms_norm,
             .weights = {add_scale(name, extents().back(), 1)},
             .amount = epsilon});
}

void NetworkBuilder::embedding(const std::vector<std::pair<std::string, std::size_t>>& tables,
                               std::size_t width) {
  Layer layer{.operation = Operation::embedding, .extents = {extents().front(), width}};
  for (const auto& [name, rows] : tables)
    layer.weights.push_back(add_factors({name}, {rows, width}, false, {.deviation = 0.02}).front());
  add_layer(std::move(layer));
}

void NetworkBuilder::attention(std::size_t heads, bool is_causal, double dropout) {
  add_layer({.operation = Operation::attention,
             .heads = heads,
             .key_heads = heads,
             .is_causal = is_causal,
             .amount = dropout,
             .extents = with_width(extents(), extents().back() / 3)});
}

void NetworkBuilder::grouped_attention(std::size_t heads, std::size_t key_heads) {
  const std::size_t head_width = extents().back() / (heads + (2 * key_heads));
  add_layer({.operation = Operation::attention,
             .heads = heads,
             .key_heads = key_heads,
             .is_causal = true,
             .extents = with_width(extents(), heads * head_width)});
}

void NetworkBuilder::max_pool(std::size_t window, std::size_t padding) {
  Layer layer{.operation = Operation::max_pool, .window = window, .stride = 2, .padding = padding};
  layer.extents = after_window(extents(), extents().front(), layer);
  add_layer(std::move(layer));
}

void NetworkBuilder::apply(Operation operation, std::size_t other) {
  Layer layer{.operation = operation, .other = other};
  if (operation == Operation::average_pool) layer.extents = {extents().front()};
  if (operation == Operation::first_token) layer.extents = {extents().back()};
  if (operation == Operation::swiglu) layer.extents = with_width(extents(), extents().back() / 2);
  if (operation == Operation::append) layer.extents = {extents().front() + 1, extents().back()};
  add_layer(std::move(layer));
}

}  // namespace hotsoak
