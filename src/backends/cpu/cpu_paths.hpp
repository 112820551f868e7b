#pragma once

#include "device/paths.hpp"

namespace hotsoak::cpu {

/// A CPU uses host memory directly, and can reach no other memory.
class CpuPaths : public Paths {
 public:
  explicit CpuPaths(CpuList cpus) : cpus_(std::move(cpus)) {}

  Buffer pin(std::span<std::byte> host) override { return {Buffer(), host.data()}; }
  SharedMemory share(Sharing sharing, Bytes size, int numa_node, Communicator& team) override;
  void overlap(const std::array<std::function<void()>, 2>& lanes) override;
  std::array<Interval, 2> overlap_times() override { return times_; }
  void wait() override {}

  /// A lane's equal part of the CPUs.
  [[nodiscard]] CpuList cpus_of(std::size_t lane, std::size_t lanes) const;

 private:
  CpuList cpus_;
  std::array<Interval, 2> times_;
};

}  // namespace hotsoak::cpu
