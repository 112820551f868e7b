#pragma once

#include <map>
#include <memory>
#include <span>

#include "model/plan.hpp"
#include "platform/process.hpp"

namespace hotsoak {

/// Each device's worker process, kept from case to case where it can be.
class Workers {
 public:
  /// Kills them all without waiting, since a GPU's process takes a while to end.
  void stop();

  /// Ends the idle workers on GPUs that the step's cases will start partners on, since a GPU may
  /// allow only one process.
  void make_room_for(std::span<const Case> step);
  /// Empty if the case needs a new process.
  std::unique_ptr<ChildProcess>& worker_for(const Case& planned);

  /// Whether the one worker that could join the other ranks has been killed.
  [[nodiscard]] bool has_lost_ranks() const;
  /// Lets that worker take leave of them, without which a launcher reports a failure.
  void leave_ranks();

 private:
  struct Worker {
    std::unique_ptr<ChildProcess> process;
    CpuList cpus;
    std::optional<int> memory_node;
    std::string backend;
    bool is_used_up = false;
  };

  std::map<std::string, Worker> workers_;
  std::optional<Worker> among_ranks_;
};

}  // namespace hotsoak
