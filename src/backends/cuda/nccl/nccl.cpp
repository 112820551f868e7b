#include <fmt/format.h>
#include <nccl.h>

#include "backends/cuda/modules.hpp"
#include "backends/cuda/status.hpp"
#include "device/communicator.hpp"
#include "device/plugin.hpp"

namespace hotsoak::cuda {
namespace {

void check_nccl(ncclResult_t status, std::string_view call) {
  if (status == ncclSuccess) return;
  fail_in_library(Outcome::not_run, call,
                  fmt::format("{}; NCCL_DEBUG=WARN says more", ncclGetErrorString(status)));
}

std::shared_ptr<void> join(Communicator& team) {
  ncclUniqueId id{};
  if (team.leads()) check_nccl(ncclGetUniqueId(&id), "ncclGetUniqueId");
  id = team.broadcast_value(0, id);
  // Aborting frees it without waiting for ranks that may be gone.
  return make_owned<ncclComm_t>(
      [&](ncclComm_t* joined) {
        check_nccl(ncclCommInitRank(joined, static_cast<int>(team.size()), id,
                                    static_cast<int>(team.rank())),
                   "ncclCommInitRank");
      },
      ncclCommAbort);
}

Kernel prepare(std::shared_ptr<void> joined, cudaStream_t stream, const problem::AllReduce& sum) {
  int version = 0;
  check_nccl(ncclGetVersion(&version), "ncclGetVersion");
  const auto launch = [joined = std::move(joined), stream, sum] {
    check_nccl(ncclAllReduce(sum.in.address, sum.out.address, sum.out.count, ncclFloat32, ncclSum,
                             static_cast<ncclComm_t>(joined.get()), stream),
               "ncclAllReduce");
  };
  return {.launch = launch,
          .implementation =
              fmt::format("NCCL {}.{}.{}", version / 10000, version / 100 % 100, version % 100),
          .details = {{"path", "NCCL"}}};
}

constexpr NcclModule module{.join = join, .prepare = prepare};

}  // namespace
}  // namespace hotsoak::cuda

HOTSOAK_PLUGIN(hotsoak::cuda::module)
