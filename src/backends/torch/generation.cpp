// Language models with a cache of keys and values.

#include <ATen/Functions.h>
#include <c10/core/InferenceMode.h>

#include <algorithm>

#include "backends/torch/gpu_graph.hpp"
#include "backends/torch/layers.hpp"
#include "backends/torch/onednn.hpp"

namespace hotsoak::aten {
namespace {

/// Calls `use(first row, rows)` for the weight's rows in order, a few million values at a time.
void for_rows_of(const Weight& weight, const WeightReader& read,
                 const std::function<void(std::int64_t, const Tensor&)>& use) {
  const std::size_t rows = weight.extents.front();
  const std::size_t width = elements_in(weight.extents) / rows;
  const std::size_t at_once = std::max<std::size_t>((std::size_t{1} << 23U) / width, 1);
  for (std::size_t first = 0; first < rows; first += at_once) {
    const Tensor piece = at::empty({extent(std::min(at_once, rows - first)), extent(width)});
    read(weight, first * width,
         {piece.mutable_data_ptr<float>(), static_cast<std::size_t>(piece.numel())});
    use(extent(first), piece);
  }
}

Tensor load_weight(const Weight& weight, const WeightReader& read, at::TensorOptions options) {
  const Tensor whole =
      at::empty(std::vector<std::int64_t>(weight.extents.begin(), weight.extents.end()), options);
  for_rows_of(weight, read, [&](std::int64_t first, const Tensor& rows) {
    whole.narrow(0, first, rows.size(0)).view_as(rows).copy_(rows.to(options.device()));
  });
  return whole;
}

/// As layers × batch × keys or values × heads × positions × width.
Tensor as_cache(const Network& network, const Tensor& flat, std::int64_t batch) {
  const Layer& first = *std::ranges::find(network.layers, Operation::attention, &Layer::operation);
  const std::int64_t layers =
      std::ranges::count(network.layers, Operation::attention, &Layer::operation);
  return flat.view(
      {layers, batch, 2, extent(first.key_heads), -1, extent(first.extents.back() / first.heads)});
}

/// The stages of all layers but those that have weights or a cache, which the caller replaces.
std::vector<Stage> bare_stages(const Network& network) {
  return stages_of(network, std::vector<Tensor>(network.weights.size()), {});
}

/// A stage's `run` for a function of one tensor.
auto unary(std::function<Tensor(const Tensor&)> function) {
  return [function = std::move(function)](const Tensor& x, const Tensor& /*other*/,
                                          bool /*may_overwrite*/) { return function(x); };
}

/// Gives the output layer only the last `count` tokens.
void keep_last_tokens(std::vector<Stage>& stages, std::int64_t count) {
  stages.back().run = unary([count, run = stages.back().run](const Tensor& x) {
    return run(x.narrow(1, -count, count), {}, false);
  });
}

class Generator {
 public:
  Generator(const TorchDevice& device, const problem::Generate& given)
      : prompt_(extent(given.prompt)),
        steps_(extent(given.steps)),
        tokens_(device.tensor(given.tokens).view({extent(given.batch), -1})),
        cache_(as_cache(*given.network, device.tensor(given.cache), extent(given.batch))),
        logits_(device.tensor(given.out).view({1 + steps_, extent(given.batch), -1})),
        rotation_(rotation_of(*given.network, at::arange(prompt_ + steps_), cache_.options())),
        prompts_at_once_(extent(prompts_at_once(given.batch, given.prompt))),
        stages_(bare_stages(*given.network)) {
    const Network& network = *given.network;
    std::int64_t depth = 0;
    for (std::size_t i = 0; i < stages_.size(); ++i) {
      const Layer& layer = network.layers[i];
      if (layer.operation == Operation::attention)
        stages_[i].run =
            unary(std::bind_front(&Generator::attend_with_cache, this, layer, depth++));
      if (!layer.weights.empty()) stages_[i].run = with_weights(given, layer);
    }
    keep_last_tokens(stages_, 1);
    embeddings_.reset();
  }
  Generator(const Generator&) = delete;
  Generator& operator=(const Generator&) = delete;
  Generator(Generator&&) = delete;
  Generator& operator=(Generator&&) = delete;
  ~Generator() = default;

  void prefill() {
    for (std::int64_t first = 0; first < tokens_.size(0); first += prompts_at_once_)
      run({.first_sequence = first,
           .sequences = std::min(prompts_at_once_, tokens_.size(0) - first),
           .first_token = 0,
           .tokens = prompt_});
  }

  void decode() {
    for (std::int64_t step = 0; step < steps_; ++step)
      run({.first_sequence = 0,
           .sequences = tokens_.size(0),
           .first_token = prompt_ + step,
           .tokens = 1});
  }

 private:
  /// The part of the sequences that one pass takes.
  struct Pass {
    std::int64_t first_sequence, sequences, first_token, tokens;

    [[nodiscard]] std::int64_t end() const { return first_token + tokens; }
    [[nodiscard]] Tensor rows_of(const Tensor& batch) const {
      return batch.narrow(0, first_sequence, sequences);
    }
  };

  [[nodiscard]] decltype(Stage::run) with_weights(const problem::Generate& given,
                                                  const Layer& layer) {
    const Network& network = *given.network;
    std::vector<Tensor> own;
    for (const std::size_t index : layer.weights) {
      // The output layer may share the embeddings.
      own.push_back(index == 0 && embeddings_.defined()
                        ? embeddings_
                        : load_weight(network.weights[index], given.weights, cache_.options()));
      if (index == 0) embeddings_ = own.back();
    }
    if (layer.operation != Operation::linear) return std::bind_front(apply, layer, own, Mode{});
    const std::int64_t tokens = steps_ > 0 || &layer == &network.layers.back() ? 1 : prompt_;
    return unary(packed_linear(own[0], own.size() > 1 ? own[1] : Tensor(),
                               tokens * (steps_ > 0 ? tokens_.size(0) : prompts_at_once_)));
  }

  void run(const Pass& pass) {
    const c10::InferenceMode no_gradients;
    const NoCudnnAttention no_plan_for_each_length;
    pass_ = pass;
    const Tensor tokens = pass.rows_of(tokens_);
    const Tensor logits =
        run_stages(stages_, tokens.narrow(1, pass.first_token, pass.tokens)).squeeze(1);
    pass.rows_of(logits_[pass.end() - prompt_]).copy_(logits);
    tokens.select(1, pass.end()).copy_(logits.argmax(1));
  }

  [[nodiscard]] Tensor attend_with_cache(const Layer& layer, std::int64_t depth,
                                         const Tensor& joined) const {
    const Heads heads =
        split_heads(layer, joined, rotation_.narrow(1, pass_.first_token, pass_.tokens));
    const std::vector<Tensor> known =
        pass_.rows_of(cache_[depth]).narrow(3, 0, pass_.end()).unbind(1);
    known[0].narrow(2, pass_.first_token, pass_.tokens).copy_(heads.keys);
    known[1].narrow(2, pass_.first_token, pass_.tokens).copy_(heads.values);
    if (pass_.first_token == 0) return attend(layer, heads);
    // A group's queries stand in for tokens, so that its keys and values are read only once.
    const Tensor groups =
        heads.queries.reshape({pass_.sequences, known[0].size(1), -1, known[0].size(3)});
    return at::scaled_dot_product_attention(groups, known[0], known[1])
        .reshape({pass_.sequences, 1, -1});
  }

  std::int64_t prompt_, steps_;
  Tensor tokens_, cache_, logits_, rotation_, embeddings_;
  std::int64_t prompts_at_once_;
  std::vector<Stage> stages_;
  Pass pass_{};
};

/// Runs a layer in fp64, and holds only a few rows of a matrix at a time.
Tensor apply_in_pieces(const problem::Rescore& given, const Layer& layer, const Tensor& x) {
  const auto whole = [&](std::size_t which) {
    return load_weight(given.network->weights[layer.weights[which]], given.weights, at::kDouble);
  };
  if (layer.operation == Operation::rms_norm)
    return apply(layer, std::array{whole(0)}, {}, x, {}, false);
  const Tensor out = at::empty({x.size(0), x.size(1), extent(layer.extents.back())}, at::kDouble);
  const auto use_rows = [&](std::int64_t first, const Tensor& rows) {
    if (layer.operation == Operation::linear) {
      out.narrow(2, first, rows.size(0)).copy_(at::linear(x, rows.to(at::kDouble)));
    } else {
      const Tensor is_here = x.ge(first).logical_and(x.lt(first + rows.size(0)));
      out.index_put_({is_here},
                     at::embedding(rows, x.masked_select(is_here) - first).to(at::kDouble));
    }
  };
  for_rows_of(given.network->weights[layer.weights[0]], given.weights, use_rows);
  return layer.weights.size() > 1 ? out.add_(whole(1)) : out;
}

}  // namespace

Kernel prepare_generation(TorchDevice& device, const problem::Generate& given) {
  const DType type = given.cache.type;
  use_arithmetic(type, true);
  const auto generator = std::make_shared<Generator>(device, given);
  if (given.steps > 0) generator->prefill();
  const auto work = [generator, type, decodes = given.steps > 0] {
    use_arithmetic(type, true);
    decodes ? generator->decode() : generator->prefill();
  };
  Kernel kernel = as_graph(device, work);
  // A graph holds only the addresses of the weights.
  kernel.launch = [generator, launch = std::move(kernel.launch)] { launch(); };
  return kernel;
}

Kernel prepare_rescoring(TorchDevice& device, const problem::Rescore& given) {
  const Network& network = *given.network;
  const Tensor positions = device.tensor(given.positions);
  const Tensor tokens = device.tensor(given.tokens).view({-1, positions.size(0)});
  const Tensor cache = as_cache(network, device.tensor(given.cache), tokens.size(0));
  const Tensor entries = as_cache(network, device.tensor(given.entries), tokens.size(0));
  const Tensor out =
      device.tensor(given.out).view({tokens.size(0), -1, extent(network.output().back())});
  const Tensor rotation = rotation_of(network, positions, at::kDouble);
  const Tensor is_visible = at::arange(cache.size(4)).le(positions.unsqueeze(1));
  const auto attend_at = [=](const Layer& layer, std::int64_t depth, const Tensor& joined) {
    const Heads heads = split_heads(layer, joined, rotation);
    entries[depth].copy_(at::stack({heads.keys, heads.values}, 1));
    const std::vector<Tensor> known =
        cache[depth].to(at::kDouble).index_copy(3, positions, entries[depth]).unbind(1);
    return attend(layer, {heads.queries, known[0], known[1]}, 0, is_visible);
  };
  std::vector<Stage> stages = bare_stages(network);
  std::int64_t depth = 0;
  for (std::size_t i = 0; i < stages.size(); ++i) {
    const Layer& layer = network.layers[i];
    if (layer.operation == Operation::attention)
      stages[i].run = unary(std::bind_front(attend_at, layer, depth++));
    if (!layer.weights.empty())
      stages[i].run = unary(std::bind_front(apply_in_pieces, given, layer));
  }
  keep_last_tokens(stages, out.size(1));
  return {.launch = [=] {
    const c10::InferenceMode no_gradients;
    out.copy_(run_stages(stages, tokens));
  }};
}

}  // namespace hotsoak::aten
