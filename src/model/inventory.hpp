#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/fields.hpp"

namespace hotsoak {

/// What a machine is, as it stood before a run. What is unknown is absent.
struct Inventory {
  Fields facts;
  /// Lists of like things: `numa_nodes`, `gpus`, `network_links`.
  std::map<std::string, std::vector<Fields>> tables{};
  Fields libraries{};
  /// Only the variables that affect a run.
  Fields environment{};

  [[nodiscard]] std::span<const Fields> table(const std::string& name) const {
    const auto found = tables.find(name);
    return found == tables.end() ? std::span<const Fields>() : found->second;
  }
};

}  // namespace hotsoak
