#pragma once

#include <sys/types.h>

#include <cstddef>
#include <span>

/// Memory that simulated GPUs in different processes have in common.
namespace gpusim {

/// A file in memory, by which any process can map the same pages while its maker lives.
struct SharedFile {
  pid_t process;
  int descriptor;
  std::size_t bytes;

  static SharedFile create(std::size_t bytes);
  /// At `address`, in place of what was there, unless that is null.
  std::span<std::byte> map(void* address, int protection) const;
};

/// Where the ranks of a simulated NCCL or NVSHMEM job wait for each other and leave things.
class Meeting {
 public:
  static constexpr std::size_t most_ranks = 16;
  static constexpr std::size_t slot_bytes = std::size_t{4} << 20U;

  /// Fits in either library's unique id.
  static SharedFile invite();

  Meeting(const SharedFile& invitation, int rank, int ranks);

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int ranks() const { return ranks_; }
  [[nodiscard]] std::span<std::byte> slot(int rank) const;
  void barrier();

 private:
  std::span<std::byte> shared_;
  int rank_;
  int ranks_;
  int barriers_ = 0;
};

}  // namespace gpusim
