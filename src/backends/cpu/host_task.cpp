#include <exception>
#include <vector>

#include "backends/cpu/cpu_device.hpp"
#include "backends/cpu/team.hpp"
#include "model/case_error.hpp"

namespace hotsoak::cpu {

Kernel prepare_host_task(CpuDevice& device, const problem::HostTask& task) {
  if (task.threads > device.threads())
    throw CaseError(Outcome::not_run, "it has more threads than it was given CPUs");
  const auto launch = [task] {
    const std::size_t each = task.out.bytes() / task.threads;
    // An exception must not leave a parallel region.
    std::vector<std::exception_ptr> errors(task.threads);
    share_out(task.threads, 1, [&](Share share) {
      try {
        task.run(share.first, {task.out.address + (share.first * each), each});
      } catch (...) {
        errors[share.first] = std::current_exception();
      }
    });
    for (const std::exception_ptr& error : errors) {
      if (error) std::rethrow_exception(error);
    }
  };
  return {.launch = launch,
          .implementation = task.implementation,
          .details = {{"threads", static_cast<std::int64_t>(task.threads)}}};
}

}  // namespace hotsoak::cpu
