#include <fmt/format.h>

#include <thread>
#include <utility>

#include "backends/gpu/collectives/debug_log.hpp"
#include "backends/gpu/modules.hpp"
#include "backends/gpu/status.hpp"
#include "base/text.hpp"
#include "device/nccl_meeting.hpp"
#include "device/plugin.hpp"
#include "vendor/collectives.hpp"

namespace hotsoak::gpu {
namespace {

std::pair<ncclResult_t, ncclComm_t> meet(const ncclUniqueId& id, Communicator& team) {
  int gpu = 0;
  GPU_CALL(GetDevice, &gpu);
  return meet_in_nccl(
      team, GPU_COLLECTIVES,
      [=, size = static_cast<int>(team.size()), rank = static_cast<int>(team.rank())] {
        GPU_CALL(SetDevice, gpu);
        ncclComm_t made = nullptr;
        const ncclResult_t status = ncclCommInitRank(&made, size, id, rank);
        return std::pair(status, made);
      });
}

/// This rank's communicator.
class NcclCommunicator {
 public:
  explicit NcclCommunicator(Communicator& team)
      : rank_(static_cast<int>(team.rank())), size_(static_cast<int>(team.size())) {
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

  void enqueue(const problem::Collective& collective, Stream stream) {
    const View in = collective.in;
    const View out = collective.out;
    const ncclDataType_t type = in.type == DType::bf16 ? ncclBfloat16 : ncclFloat32;
    ncclComm_t all = joined_.get();
    const auto exchange = [&](View sent, int to, View received, int from) {
      require(ncclSend(sent.address, sent.count, type, to, all, stream), "ncclSend");
      require(ncclRecv(received.address, received.count, type, from, all, stream), "ncclRecv");
    };
    const auto as_group = [&](const auto& calls) {
      require(ncclGroupStart(), "ncclGroupStart");
      calls();
      require(ncclGroupEnd(), "ncclGroupEnd");
    };
    switch (collective.kind) {
      case CollectiveKind::all_reduce:
        require(ncclAllReduce(in.address, out.address, out.count, type, ncclSum, all, stream),
                "ncclAllReduce");
        break;
      case CollectiveKind::all_gather:
        require(ncclAllGather(in.address, out.address, in.count, type, all, stream),
                "ncclAllGather");
        break;
      case CollectiveKind::reduce_scatter:
        require(ncclReduceScatter(in.address, out.address, out.count, type, ncclSum, all, stream),
                "ncclReduceScatter");
        break;
      case CollectiveKind::all_to_all:
        as_group([&] {
          const std::size_t each = in.count / static_cast<std::size_t>(size_);
          for (int peer = 0; peer < size_; ++peer) {
            const std::size_t first = static_cast<std::size_t>(peer) * each;
            exchange(in.slice(first, each), peer, out.slice(first, each), peer);
          }
        });
        break;
      case CollectiveKind::send_receive:
        as_group([&] { exchange(in, (rank_ + 1) % size_, out, (rank_ + size_ - 1) % size_); });
        break;
    }
  }

  /// After a network error the stream never ends, and only asking NCCL shows why.
  void await(Stream stream) {
    for (;; std::this_thread::yield()) {
      if (const Status status = GPU(StreamQuery)(stream); status != GPU(ErrorNotReady)) {
        check(status, "waiting for " GPU_COLLECTIVES);
        return;
      }
      ncclResult_t state = ncclSuccess;
      require(ncclCommGetAsyncError(joined_.get(), &state), "ncclCommGetAsyncError");
      require(state, GPU_COLLECTIVES "'s first operation");
    }
  }

  void require(ncclResult_t status, std::string_view call) {
    if (status == ncclSuccess) return;
    const std::string detail(trim(ncclGetLastError(nullptr)));
    static_cast<void>(DebugLog::of_process().take_lines());
    // Abort now. NCCL's kernels spin until the abort, so anything that waits for the GPU would
    // hang.
    joined_.reset();
    const std::string cause = fmt::format("{}; {}", ncclGetErrorString(status),
                                          detail.empty() ? "NCCL_DEBUG=WARN says more" : detail);
    if (status != ncclRemoteError && status != ncclSystemError)
      fail_in_library(Outcome::not_run, call, cause);
    check(GPU(DeviceSynchronize)(), call);
    throw no_path(fmt::format("{} failed: {}", call, cause));
  }

 private:
  int rank_;
  int size_;
  Owned<ncclComm_t> joined_;
};

std::shared_ptr<void> join(Communicator& team) {
  // Drop the lines of earlier cases.
  static_cast<void>(DebugLog::of_process().take_lines());
  return std::make_shared<NcclCommunicator>(team);
}

Kernel prepare(std::shared_ptr<void> joined, std::function<Stream()> stream,
               const problem::Collective& collective) {
  const auto member = std::static_pointer_cast<NcclCommunicator>(std::move(joined));
  int version = 0;
  member->require(ncclGetVersion(&version), "ncclGetVersion");
  // Run it once, untimed. NCCL connects on first use of a size, so a badly configured network fails
  // here. In a timed run it would look like a hung GPU.
  member->enqueue(collective, stream());
  member->await(stream());
  Fields details = transport_in(DebugLog::of_process().take_lines());
  details.set("path", GPU_COLLECTIVES);
  return {.launch = [member, stream = std::move(stream),
                     collective] { member->enqueue(collective, stream()); },
          .implementation = library_name(GPU_COLLECTIVES, static_cast<std::size_t>(version), 10000),
          .details = std::move(details)};
}

constexpr NcclModule module{.join = join, .prepare = prepare};

}  // namespace
}  // namespace hotsoak::gpu

HOTSOAK_PLUGIN(hotsoak::gpu::module)
