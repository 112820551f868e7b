#pragma once

#include "workloads/compute/attention_answer.hpp"
#include "workloads/job.hpp"

namespace hotsoak {

/// Scaled dot-product attention, as the parameters `causal` and `backward` say. All heads have the
/// same inputs, so that the host computes the answer of only one.
class FusedAttentionJob : public Job {
 public:
  explicit FusedAttentionJob(const JobContext& context);

  void restore() override { poison(results_); }
  void check_result() override;
  void check_sample() override;
  [[nodiscard]] std::optional<std::string_view> check_method() const override {
    return is_digested() ? "every output, against fp64"
                         : "every output, and one head of each later sample, against fp64";
  }
  [[nodiscard]] bool can_change_data() const override { return true; }
  void change_data(std::size_t set) override;
  [[nodiscard]] LaunchTally tally(std::size_t launches) const override {
    return {.run = launches, .checked = is_digested() ? launches : 0};
  }

 private:
  /// False if the gradients do not repeat bit for bit, and only the forward output has a digest.
  [[nodiscard]] bool is_digested() const { return output().count == results_.count; }
  [[nodiscard]] View allocate_heads(std::size_t arrays = 1);
  void load(View array, std::vector<double>& head, std::uint64_t stream, double scale);
  void check_heads(std::size_t first, std::size_t count) const;

  AttentionHead head_;
  std::size_t heads_;
  /// The output, then any gradients.
  View results_;
  problem::Attention problem_;
  std::vector<std::vector<double>> answer_;
  std::size_t samples_ = 0;
};

/// Two for each multiply-add. Causal attention counts only the pairs of tokens that it needs. The
/// backward pass has four products to the forward pass's two; what it recomputes is not counted.
double fused_attention_operations(const Fields& params);
Bytes fused_attention_footprint(const Fields& params);

}  // namespace hotsoak
