#pragma once

#include <vector>

#include "workloads/checker.hpp"

namespace hotsoak {

/// One head of scaled dot-product attention. Each array is tokens × width.
struct AttentionHead {
  std::size_t tokens, width;
  bool is_causal;
  std::vector<double> q{}, k{}, v{};
  /// Empty if there is no backward pass.
  std::vector<double> out_gradient{};
};

/// In plain fp64: the output, and after a backward pass the gradients of q, k and v.
std::vector<std::vector<double>> attention_answer(const AttentionHead& head,
                                                  const Checker& checker);

}  // namespace hotsoak
