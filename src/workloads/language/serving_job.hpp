#pragma once

#include "workloads/language/language_model.hpp"
#include "workloads/models/model_job.hpp"

namespace hotsoak::language {

/// The sizes of a case of `serve`.
struct Serving {
  explicit Serving(const Fields& params);

  /// The tokens of one sequence that end up in the cache.
  [[nodiscard]] std::size_t length() const { return prompt + steps; }
  /// The elements of the cache for one token in one layer.
  [[nodiscard]] std::size_t entry() const { return 2 * shape.key_heads * shape.head_width; }
  [[nodiscard]] Network network(std::size_t tokens) const {
    return llama(shape, tokens, NetworkBuilder::Use::inference);
  }
  /// What a step of decoding must read, on average: each weight that is multiplied, and the cache.
  [[nodiscard]] Bytes read_in_step(DType type) const;
  /// How many different prompts the batch repeats.
  [[nodiscard]] std::size_t distinct() const { return std::min<std::size_t>(batch, 2); }
  /// Those that are computed again in fp64: all that are decoded, and as many of the prompt as can
  /// be afforded, with its first and its last.
  [[nodiscard]] std::vector<std::int64_t> checked_positions() const;

  LlamaShape shape;
  std::size_t batch;
  std::size_t prompt;
  /// Of decoding. None in a case of prefill.
  std::size_t steps;
};

/// A sample is one prefill, or all the steps of decoding that follow one. The batch repeats two
/// seeded prompts. The output is the cache and then the logits.
class ServingJob : public ModelJob {
 public:
  explicit ServingJob(const JobContext& context);

  void restore() override;
  void check_result() override;
  [[nodiscard]] std::string status() const override;

 private:
  struct Answer {
    std::vector<double> entries, logits;
  };

  [[nodiscard]] View logits_of(std::size_t step, std::size_t sequence) const;
  [[nodiscard]] std::vector<std::int64_t> tokens_of(std::size_t sequence) const;
  /// The device's own cache for the distinct sequences, as bytes.
  [[nodiscard]] std::vector<std::byte> fetch_cache() const;
  [[nodiscard]] Answer answer_in_fp64(std::span<const std::int64_t> positions,
                                      std::span<const std::byte> cache) const;
  void check_greedy(std::size_t sequence) const;
  void check_entries(std::span<const std::int64_t> positions, std::span<const std::byte> cache,
                     std::span<const double> right);
  void check_logits(std::size_t sequence, std::span<const double> right);
  void save_outputs() const;

  Serving sizes_;
  View tokens_, cache_, logits_;
};

}  // namespace hotsoak::language
