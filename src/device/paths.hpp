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
  /// Rank 1's GPU memory on the same node, through a pointer.
  peer,
  /// Rank 1's GPU memory on any node, through put and get.
  nvshmem,
  /// Rank 1's host memory, through a pointer across an NVLink fabric.
  fabric
};

struct SharedMemory {
  /// Device memory on rank 0, and the shared memory on rank 1.
  Buffer own;
  /// On rank 0, the address that problems use for the shared memory.
  Buffer far;
  std::string path;
};

/// How a device reaches memory that is not its own. Calls throw CaseError.
class Paths {
 public:
  Paths() = default;
  Paths(const Paths&) = delete;
  Paths& operator=(const Paths&) = delete;
  Paths(Paths&&) = delete;
  Paths& operator=(Paths&&) = delete;
  virtual ~Paths() = default;

  /// Pins the host's pages and returns their address for kernels. They stay pinned while the Buffer
  /// lives.
  [[nodiscard]] virtual Buffer pin(std::span<std::byte> host) = 0;
  /// Both ranks call it. `numa_node` is where rank 1 puts host memory.
  [[nodiscard]] virtual SharedMemory share(Sharing sharing, Bytes size, int numa_node,
                                           Communicator& team) = 0;

  /// Enqueues the work of both lanes so that they run at the same time.
  virtual void overlap(const std::array<std::function<void()>, 2>& lanes) = 0;
  /// When each lane of the last overlap ran, in seconds. Call it after the overlap has ended.
  [[nodiscard]] virtual std::array<Interval, 2> overlap_times() = 0;
  /// Returns when all that was enqueued is done.
  virtual void wait() = 0;
};

}  // namespace hotsoak
