#pragma once

#include <cstddef>

namespace hotsoak {

/// This process's place in a job of `mpirun` or `srun`, as their variables give it.
struct Launch {
  std::size_t rank = 0;
  std::size_t ranks = 1;
  /// Among the ranks of this host.
  std::size_t local_rank = 0;
};

Launch find_launch();

}  // namespace hotsoak
