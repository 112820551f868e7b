#pragma once

#include "backends/cuda/status.hpp"
#include "device/device.hpp"
#include "model/plan.hpp"

namespace hotsoak::cuda {

class CudaPaths : public Paths {
 public:
  CudaPaths(Device& device, const DeviceInfo& info, int ordinal)
      : device_(&device), info_(&info), ordinal_(ordinal) {}

  Buffer pin(std::span<std::byte> host) override;
  SharedMemory share(Sharing sharing, Bytes size, int numa_node, Communicator& team) override;
  void overlap(const std::array<std::function<void()>, 2>& lanes) override;
  std::array<Interval, 2> overlap_times() override;
  void wait() override;

  /// The stream for new work: the device's own, or the current lane's during an overlap.
  [[nodiscard]] cudaStream_t stream() const { return current_; }
  /// The case's NCCL communicator, which lasts while a Kernel holds it.
  std::shared_ptr<void> nccl(Communicator& team);

 private:
  struct Lane {
    Owned<cudaStream_t> stream = make_stream();
    Owned<cudaEvent_t> start = make_event();
    Owned<cudaEvent_t> stop = make_event();
  };

  SharedMemory share_with_peer(Bytes size, Communicator& team);

  Device* device_;
  const DeviceInfo* info_;
  int ordinal_;
  Owned<cudaStream_t> own_ = make_stream();
  cudaStream_t current_ = own_.get();
  Owned<cudaEvent_t> fork_ = make_event();
  std::array<Lane, 2> lanes_;
  std::weak_ptr<void> nccl_;
};

/// Host memory of rank 1, on that NUMA node, as a pointer on rank 0's GPU. Ends the case as
/// `unsupported` with the prerequisite that is missing.
SharedMemory share_on_fabric(Device& device, const DeviceInfo& info, int ordinal, Bytes size,
                             int numa_node, Communicator& team);

}  // namespace hotsoak::cuda
