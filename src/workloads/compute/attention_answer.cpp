#include "workloads/compute/attention_answer.hpp"

#include <cmath>
#include <numeric>

namespace hotsoak {
namespace {

/// Holds no matrix of weights. Each pass works them out again, a row or a column at a time.
class PlainAttention {
 public:
  PlainAttention(const AttentionHead& head, const Checker& checker)
      : head_(&head),
        checker_(&checker),
        scale_(1 / std::sqrt(static_cast<double>(head.width))),
        totals_(head.tokens) {}

  std::vector<std::vector<double>> answer() {
    const AttentionHead& head = *head_;
    std::vector<double> out(head.q.size());
    for_each_token([&](std::size_t query) {
      for (std::size_t key = 0; key < keys_of(query); ++key) {
        const double weight = raw_weight(query, key);
        totals_[query] += weight;
        add(out, query, weight, head.v, key);
      }
      for (double& value : std::span(out).subspan(query * head.width, head.width))
        value /= totals_[query];
    });
    if (head.out_gradient.empty()) return {out};

    std::vector<std::vector<double>> all{out, {}, {}, {}};
    for (auto& gradient : std::span(all).subspan(1)) gradient.resize(out.size());
    std::vector<double> means(head.tokens);
    const auto of_score = [&](std::size_t query, std::size_t key, double weight) {
      return scale_ * weight * (dot(head.out_gradient, query, head.v, key) - means[query]);
    };
    for_each_token([&](std::size_t query) {
      means[query] = dot(head.out_gradient, query, out, query);
      for (std::size_t key = 0; key < keys_of(query); ++key)
        add(all[1], query, of_score(query, key, raw_weight(query, key) / totals_[query]), head.k,
            key);
    });
    for_each_token([&](std::size_t key) {
      for (std::size_t query = head.is_causal ? key : 0; query < head.tokens; ++query) {
        const double weight = raw_weight(query, key) / totals_[query];
        add(all[2], key, of_score(query, key, weight), head.q, query);
        add(all[3], key, weight, head.out_gradient, query);
      }
    });
    return all;
  }

 private:
  using Rows = std::vector<double>;

  void for_each_token(const std::function<void(std::size_t)>& work) const {
    checker_->in_pieces(head_->tokens, head_->tokens * head_->width,
                        [&](std::size_t first, std::size_t last) {
                          for (std::size_t token = first; token < last; ++token) work(token);
                        });
  }

  [[nodiscard]] std::size_t keys_of(std::size_t query) const {
    return head_->is_causal ? query + 1 : head_->tokens;
  }

  [[nodiscard]] double dot(const Rows& first, std::size_t row, const Rows& second,
                           std::size_t other_row) const {
    const auto own = std::span(first).subspan(row * head_->width, head_->width);
    return std::transform_reduce(own.begin(), own.end(), &second[other_row * head_->width], 0.0);
  }

  void add(Rows& sums, std::size_t row, double factor, const Rows& terms,
           std::size_t other_row) const {
    for (std::size_t i = 0; i < head_->width; ++i)
      sums[(row * head_->width) + i] += factor * terms[(other_row * head_->width) + i];
  }

  /// Scores are within 128, so fp64 needs no shift before the exponential.
  [[nodiscard]] double raw_weight(std::size_t query, std::size_t key) const {
    return std::exp(scale_ * dot(head_->q, query, head_->k, key));
  }

  const AttentionHead* head_;
  const Checker* checker_;
  double scale_;
  /// Of each query's raw weights.
  std::vector<double> totals_;
};

}  // namespace

std::vector<std::vector<double>> attention_answer(const AttentionHead& head,
                                                  const Checker& checker) {
  return PlainAttention(head, checker).answer();
}

}  // namespace hotsoak
