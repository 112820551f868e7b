#include <nccl.h>

#include <algorithm>
#include <cstring>

#include "gpusim/context.hpp"

using namespace gpusim;

namespace {

/// Whether a sum has met a network error, and spins until the communicator is aborted.
bool& is_stuck() {
  static bool stuck = false;
  return stuck;
}

}  // namespace

cudaError_t cudaStreamQuery(cudaStream_t /*stream*/) {
  return is_stuck() ? cudaErrorNotReady : Context::current()->synchronise();
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t /*joined*/, ncclResult_t* state) {
  *state = is_stuck() ? ncclRemoteError : ncclSuccess;
  return ncclSuccess;
}

const char* ncclGetLastError(ncclComm_t /*joined*/) {
  return is_stuck() ? "NET/IB: simulated completion with error 12" : "";
}

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  const SharedFile invitation = Meeting::invite();
  std::memcpy(id, &invitation, sizeof invitation);
  return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t* joined, int ranks, ncclUniqueId id, int rank) {
  if (Context::current()->gpu().has("wrong-interface")) never_return();
  SharedFile invitation{};
  std::memcpy(&invitation, &id, sizeof invitation);
  *joined = reinterpret_cast<ncclComm_t>(new Meeting(invitation, rank, ranks));
  return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t joined) {
  is_stuck() = false;
  delete reinterpret_cast<Meeting*>(joined);
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void* in, void* out, size_t count, ncclDataType_t type,
                           ncclRedOp_t operation, ncclComm_t joined, cudaStream_t stream) {
  const auto context = Context::current();
  Meeting& meeting = *reinterpret_cast<Meeting*>(joined);
  const std::size_t bytes = count * sizeof(float);
  require(type == ncclFloat32 && operation == ncclSum && bytes <= Meeting::slot_bytes,
          "only fp32 sums of up to 4 MiB are simulated");
  const std::span given = context->memory().range(in, bytes);
  const std::span sums(reinterpret_cast<float*>(context->memory().range(out, bytes).data()), count);
  if (context->gpu().has("no-network")) {
    is_stuck() = true;
    context->enqueue(stream, 0, nullptr, [] {
      if (is_stuck()) never_return();
    });
    return ncclSuccess;
  }
  // A follower times nothing, and its sensors must still learn of the load.
  if (meeting.rank() > 0) context->gpu().count_timing();
  // A ring, in which each rank sends to the next.
  const auto gpus = static_cast<int>(all_gpus().size());
  const FarEnd next{meeting.ranks() > gpus ? FarEnd::other_node
                                           : (context->gpu().index() + 1) % gpus};
  context->enqueue_transfer(stream, next, bytes, static_cast<std::byte*>(out), [=, &meeting] {
    std::ranges::copy(given, meeting.slot(meeting.rank()).begin());
    meeting.barrier();
    std::ranges::fill(sums, 0);
    for (int rank = 0; rank < meeting.ranks(); ++rank) {
      const std::span theirs(reinterpret_cast<const float*>(meeting.slot(rank).data()), count);
      std::ranges::transform(sums, theirs, sums.begin(), std::plus());
    }
    meeting.barrier();
  });
  return context->health() == cudaSuccess ? ncclSuccess : ncclUnhandledCudaError;
}
