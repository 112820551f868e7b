#include "run/supervisor/workers.hpp"

#include <algorithm>

namespace hotsoak {

void Workers::make_room_for(std::span<const Case> step) {
  for (const Case& planned : step) {
    if (planned.spans_ranks()) workers_.clear();
    for (const std::string& partner : planned.partners()) {
      if (std::ranges::count(step, partner, &Case::device) == 0) workers_.erase(partner);
    }
  }
}

std::unique_ptr<ChildProcess>& Workers::worker_for(const Case& planned) {
  if (planned.spans_ranks()) return (among_ranks_ ? *among_ranks_ : among_ranks_.emplace()).process;
  Worker& worker = workers_[planned.device];
  // Libraries size and place their threads once, so another placement takes another process.
  if (worker.is_used_up || planned.cpus != worker.cpus ||
      planned.memory_node != worker.memory_node || planned.backend != worker.backend)
    worker.process.reset();
  worker.cpus = planned.cpus;
  worker.memory_node = planned.memory_node;
  worker.backend = planned.backend;
  worker.is_used_up = planned.data_path && planned.data_path->needs_own_process;
  return worker.process;
}

void Workers::stop() {
  for (auto& [device, worker] : workers_) {
    if (worker.process) worker.process->stop();
  }
}

bool Workers::has_lost_ranks() const {
  return among_ranks_ && (!among_ranks_->process || among_ranks_->process->wait({}));
}

void Workers::leave_ranks() {
  if (among_ranks_ && among_ranks_->process) among_ranks_->process->ask_to_end(Seconds(30));
}

}  // namespace hotsoak
