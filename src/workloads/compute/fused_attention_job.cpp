#include "workloads/compute/fused_attention_job.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

double heads_in(const Fields& params) {
  return params.real("heads") * (params.has("batch") ? params.real("batch") : 1);
}

double values_of_heads(const Fields& params) {
  return heads_in(params) * params.real("seq_len") * params.real("head_dim");
}

}  // namespace

FusedAttentionJob::FusedAttentionJob(const JobContext& context)
    : Job(context),
      head_{.tokens = params().count("seq_len"),
            .width = params().count("head_dim"),
            .is_causal = params().flag("causal")},
      heads_(static_cast<std::size_t>(heads_in(params()))),
      results_(allocate_heads(params().flag("backward") ? 4 : 1)),
      problem_{.q = allocate_heads(),
               .k = allocate_heads(),
               .v = allocate_heads(),
               .out = results_.slice(0, heads_ * head_.tokens * head_.width),
               .heads = heads_,
               .tokens = head_.tokens,
               .width = head_.width,
               .is_causal = head_.is_causal,
               .must_fuse = params().flag("fused")} {
  if (params().flag("backward")) {
    problem_.out_gradient = allocate_heads();
    problem_.gradients = results_.slice(problem_.out.count, 3 * problem_.out.count);
  }
  FusedAttentionJob::change_data(0);
  add_kernel(problem_);
  set_output(details().flag("gradients_repeat") ? results_ : problem_.out);
}

View FusedAttentionJob::allocate_heads(std::size_t arrays) {
  return allocate(arrays * heads_ * head_.tokens * head_.width, params().dtype());
}

void FusedAttentionJob::load(View array, std::vector<double>& head, std::uint64_t stream,
                             double scale) {
  const std::size_t each = head_.tokens * head_.width;
  head = read(seeded(Pattern::uniform(array.type, stream, scale)), 0, each);
  store(array.slice(0, each), head);
  const std::vector<std::byte> bytes = fetch(array.slice(0, each));
  for (std::size_t i = 1; i < heads_; ++i) device().upload(bytes, array.slice(i * each, each));
}

void FusedAttentionJob::change_data(std::size_t set) {
  // Large queries make the weights far from equal.
  load(problem_.q, head_.q, derive_seed(seed(0), set), 8);
  load(problem_.k, head_.k, derive_seed(seed(1), set), 1);
  load(problem_.v, head_.v, derive_seed(seed(2), set), 1);
  if (problem_.gradients.count > 0)
    load(problem_.out_gradient, head_.out_gradient, derive_seed(seed(3), set), 1);
}

void FusedAttentionJob::check_heads(std::size_t first, std::size_t count) const {
  constexpr std::array names{"output", "query's gradient", "key's gradient", "value's gradient"};
  for (std::size_t array = 0; array < answer_.size(); ++array) {
    const std::vector<double>& right = answer_[array];
    const Source expected = [&](std::size_t start, std::span<double> values) {
      for (std::size_t i = 0; i < values.size(); ++i) values[i] = right[(start + i) % right.size()];
    };
    // An output is a mean of values within 1. A half type rounds each weight, and then the mean. A
    // gradient has twice as many roundings, and is measured against the largest of its kind.
    double allowed = is_half(results_.type) ? 4 * unit_roundoff(results_.type) : 1e-4;
    if (array > 0) {
      const auto [least, most] = std::ranges::minmax(right);
      allowed *= 2 * std::max({-least, most, 1.0});
    }
    const View part =
        results_.slice(((array * heads_) + first) * right.size(), count * right.size());
    checker().compare(names.at(array), part.count, stored(part), expected, {.absolute = allowed});
  }
}

void FusedAttentionJob::check_result() {
  answer_ = attention_answer(head_, checker());
  check_heads(0, heads_);
}

/// Without a digest, each sample has one head checked, in turn.
void FusedAttentionJob::check_sample() {
  if (!is_digested()) check_heads(samples_++ % heads_, 1);
}

double fused_attention_operations(const Fields& params) {
  const double tokens = params.real("seq_len");
  return (params.flag("backward") ? 12 : 4) * values_of_heads(params) *
         (params.flag("causal") ? (tokens + 1) / 2 : tokens);
}

/// LibTorch makes each result in an array of its own, and the backward pass keeps sums in fp32.
Bytes fused_attention_footprint(const Fields& params) {
  return bytes_of(params, (params.flag("backward") ? 18 : 6) * values_of_heads(params));
}

}  // namespace hotsoak
