#pragma once

#include <span>
#include <vector>

#include "model/judgement.hpp"

namespace hotsoak {

/// The node's rate for a case that its devices ran side by side, each on work of its own.
struct Total {
  /// One of the case's results, for its workload and parameters.
  const Record* example;
  std::size_t devices = 0;
  double rate = 0;
};

/// For results whose details say `adds_up`. There is none for one device, or where a device has no
/// verified rate.
std::vector<Total> totals_of(const Plan& plan, std::span<const CaseResult> results);

/// What a million tokens of a language model cost at the run's price, with the devices kept busy.
struct TokenCost {
  const Record* example;
  std::size_t devices = 0;
  double per_million = 0;
};

/// Empty without a price, which is for one host. A model that ran only some of its layers has none.
std::vector<TokenCost> token_costs_of(const Plan& plan, std::span<const CaseResult> results);

}  // namespace hotsoak
