#include <fmt/format.h>
#include <nccl.h>

#include <future>
#include <thread>
#include <utility>

#include "backends/cuda/modules.hpp"
#include "backends/cuda/status.hpp"
#include "base/text.hpp"
#include "device/communicator.hpp"
#include "device/plugin.hpp"

namespace hotsoak::cuda {
namespace {

/// NCCL retries a wrong network interface for minutes, which would look like a hung GPU. Its
/// non-blocking mode would add a thread's hand-over to every timed sum, so a thread of ours waits.
std::pair<ncclResult_t, ncclComm_t> meet(const ncclUniqueId& id, Communicator& team) {
  // The leader must not give up on a follower that is still waiting here.
  const Seconds patience = team.broadcast_value(0, team.timeout());
  int gpu = 0;
  check(cudaGetDevice(&gpu), "cudaGetDevice");
  std::packaged_task joining(
      [=, size = static_cast<int>(team.size()), rank = static_cast<int>(team.rank())] {
        check(cudaSetDevice(gpu), "cudaSetDevice");
        ncclComm_t made = nullptr;
        const ncclResult_t status = ncclCommInitRank(&made, size, id, rank);
        return std::pair(status, made);
      });
  auto joined = joining.get_future();
  std::thread(std::move(joining)).detach();
  if (joined.wait_for(patience) == std::future_status::timeout)
    throw CaseError(Outcome::not_run,
                    fmt::format("NCCL's members did not reach each other in {}; set "
                                "NCCL_SOCKET_IFNAME to an interface that joins them",
                                format_duration(patience)));
  return joined.get();
}

/// This rank's communicator.
class NcclCommunicator {
 public:
  explicit NcclCommunicator(Communicator& team) {
    ncclUniqueId id{};
    if (team.leads()) require(ncclGetUniqueId(&id), "ncclGetUniqueId");
    id = team.broadcast_value(0, id);
    // Aborting frees it without waiting for ranks that may be gone.
    joined_ = make_owned<ncclComm_t>(
        [&](ncclComm_t* made) {
          const auto [status, communicator] = meet(id, team);
          *made = communicator;
          require(status, "ncclCommInitRank");
        },
        ncclCommAbort);
  }

  void enqueue(const problem::AllReduce& sum, cudaStream_t stream) {
    require(ncclAllReduce(sum.in.address, sum.out.address, sum.out.count, ncclFloat32, ncclSum,
                          joined_.get(), stream),
            "ncclAllReduce");
  }

  /// After a network error the stream never ends, and only asking NCCL shows why.
  void await(cudaStream_t stream) {
    for (;; std::this_thread::yield()) {
      if (const cudaError_t status = cudaStreamQuery(stream); status != cudaErrorNotReady) {
        check(status, "waiting for NCCL");
        return;
      }
      ncclResult_t state = ncclSuccess;
      require(ncclCommGetAsyncError(joined_.get(), &state), "ncclCommGetAsyncError");
      require(state, "NCCL's first sum");
    }
  }

  void require(ncclResult_t status, std::string_view call) {
    if (status == ncclSuccess) return;
    const std::string detail(trim(ncclGetLastError(nullptr)));
    // Abort now. NCCL's kernels spin until the abort, so anything that waits for the GPU would
    // hang.
    joined_.reset();
    fail_in_library(Outcome::not_run, call,
                    fmt::format("{}; {}", ncclGetErrorString(status),
                                detail.empty() ? "NCCL_DEBUG=WARN says more" : detail));
  }

 private:
  Owned<ncclComm_t> joined_;
};

std::shared_ptr<void> join(Communicator& team) { return std::make_shared<NcclCommunicator>(team); }

Kernel prepare(std::shared_ptr<void> joined, cudaStream_t stream, const problem::AllReduce& sum) {
  const auto member = std::static_pointer_cast<NcclCommunicator>(std::move(joined));
  int version = 0;
  member->require(ncclGetVersion(&version), "ncclGetVersion");
  // Run one untimed sum. NCCL connects on first use of a size, so a badly configured network fails
  // here. In a timed sum it would look like a hung GPU.
  member->enqueue(sum, stream);
  member->await(stream);
  return {.launch = [member, stream, sum] { member->enqueue(sum, stream); },
          .implementation =
              fmt::format("NCCL {}.{}.{}", version / 10000, version / 100 % 100, version % 100),
          .details = {{"path", "NCCL"}}};
}

constexpr NcclModule module{.join = join, .prepare = prepare};

}  // namespace
}  // namespace hotsoak::cuda

HOTSOAK_PLUGIN(hotsoak::cuda::module)
