#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "base/statistics.hpp"
#include "device/view.hpp"

namespace hotsoak {

class Communicator;

/// How rank 0's GPU reaches memory of rank 1.
enum class Sharing : std::uint8_t {
  /// Its GPU's, on the same node, as a pointer.
  peer,
  /// Its GPU's, anywhere, by put and get.
  nvshmem,
  /// Its host's, across an NVLink fabric, as a pointer.
  fabric
};

struct SharedMemory {
  /// Device memory on rank 0, and the shared memory on rank 1.
  Buffer own;
  /// On rank 0, what problems name the shared memory by.
  Buffer far;
  std::string path;
};

/// A device's ways to memory other than its own. Calls throw CaseError.
class Paths {
 public:
  Paths() = default;
  Paths(const Paths&) = delete;
  Paths& operator=(const Paths&) = delete;
  Paths(Paths&&) = delete;
  Paths& operator=(Paths&&) = delete;
  virtual ~Paths() = default;

  /// The address that kernels reach the host's pages by, for as long as it is held.
  [[nodiscard]] virtual Buffer pin(std::span<std::byte> host) = 0;
  /// Both ranks call it. `numa_node` is where rank 1 puts host memory.
  [[nodiscard]] virtual SharedMemory share(Sharing sharing, Bytes size, int numa_node,
                                           Communicator& team) = 0;

  /// Enqueues what the two enqueue, to run side by side.
  virtual void overlap(const std::array<std::function<void()>, 2>& lanes) = 0;
  /// When each lane of the last overlap ran, in seconds, once it is over.
  [[nodiscard]] virtual std::array<Interval, 2> overlap_times() = 0;
  /// Returns when all that was enqueued is done.
  virtual void wait() = 0;
};

}  // namespace hotsoak
