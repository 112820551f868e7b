#pragma once

#include "device/wire.hpp"

namespace hotsoak {

/// All the ranks of the launcher's job.
class World : public Ranks {
 public:
  /// The name of a rank's node, as that rank's results give it.
  [[nodiscard]] virtual std::string node_of(std::size_t rank) const = 0;
  /// Makes a group in which `near` is rank 0 and `far` is rank 1. Only those two call this. Both
  /// must later call the group's `leave`.
  virtual std::unique_ptr<Ranks> pair(std::size_t near, std::size_t far) = 0;
};

/// What the MPI plugin offers. `join` waits until every rank has called it, so it can hang.
struct WorldModule {
  std::unique_ptr<World> (*join)();
};

}  // namespace hotsoak
