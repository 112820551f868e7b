#include "run/worker/worker.hpp"

#include <algorithm>
#include <set>

#include "device/backend.hpp"
#include "model/case_error.hpp"
#include "platform/channel.hpp"
#include "platform/environment.hpp"
#include "platform/file_cleanup.hpp"
#include "platform/openmp_files.hpp"
#include "platform/reception.hpp"
#include "platform/suspensions.hpp"
#include "platform/topology.hpp"
#include "run/worker/follower.hpp"
#include "run/worker/groups/coordinator.hpp"
#include "run/worker/groups/invitation_file.hpp"
#include "run/worker/heartbeat_sender.hpp"
#include "run/worker/measure.hpp"
#include "run/worker/pair_rounds.hpp"
#include "run/worker/partners.hpp"
#include "run/worker/step_deadlines.hpp"
#include "sensors/device_files.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
std::unique_ptr<Device> open_device(const DeviceInfo& info, std::optional<int> memory_node) {
  // Bind before the libraries load, because they size their thread pools and place their memory
  // then.
  bind_thread(info.cpus);
  // Containers often forbid binding memory. Then run on the node's cores, so that first touch
  // places the pages there.
  if (memory_node && !bind_memory(*memory_node)) {
    const auto node = std::ranges::find(info.numa_nodes, *memory_node, &NumaNode::number);
    if (node == info.numa_nodes.end() || node->cpus.empty()) {
      throw CaseError(Outcome::unsupported,
                      "this process may not choose a NUMA node for its memory; in a container, add "
                      "CAP_SYS_NICE");
    }
  }
  set_library_environment(info.cpus.size());
  const FileCleanup cleanup(openmp_files(info.backend));
  return load_backend(info.backend).open(info);
}

namespace {

/// Rank 0's connection to the other ranks. It lasts from the first case that spans ranks until the
/// worker ends.
class RankLeader {
 public:
  Communicator& team(const SupervisorConnection& supervisor) {
    if (!ranks_ && failure_.empty()) {
      failure_ = "the ranks could not be joined for an earlier case";
      ranks_ = join_ranks(supervisor);
      team_ = Communicator(*ranks_);
      team_.set_ranks(*ranks_);
      failure_ = "a rank was lost in an earlier case, and ranks can be joined only once";
    }
    if (!ranks_ || is_broken()) throw CaseError(Outcome::not_run, failure_);
    return team_;
  }

  Record measure_pair(const message::Assign& assignment, const SupervisorConnection& supervisor) {
    // After a rank is lost, the round's other Records can still be returned.
    if (!pairs_.has_lost_a_rank()) team(supervisor);
    return pairs_.measure(assignment, *ranks_, team_, supervisor);
  }

  Record measure_groups(const message::Assign& assignment, const SupervisorConnection& supervisor) {
    if (!assignment.rendezvous.uses_mpi && !agents_ && !ranks_ && failure_.empty())
      meet_through_file(assignment, supervisor);
    if (agents_) return measure_in_groups(assignment, *agents_, groups_, supervisor);
    // The other ranks return to MPI when these agents close their channels.
    Communicator& all = team(supervisor);
    Agents agents(assignment.all_devices);
    {
      Reception reception;
      all.tell_all(message::encode(reception.invitation()));
      HeartbeatSender heartbeats(supervisor);
      heartbeats.wait_for_others("waiting for the other ranks");
      agents.meet(reception, assignment.planned.timeout, std::nullopt, heartbeats);
    }
    return measure_in_groups(assignment, agents, groups_, supervisor);
  }

  /// For a collective through MPI.
  void note_ranks(Record& record) const {
    GroupRun run{.hosts = {}, .is_complete = true};
    std::set<std::string> seen;
    for (std::size_t rank = 0; rank < ranks_->size(); ++rank) {
      if (seen.insert(ranks_->node_of(rank)).second)
        run.hosts.push_back({.name = ranks_->node_of(rank)});
    }
    note_hosts(std::move(run), ranks_->hosts(), record);
  }

  void end() {
    if (!ranks_) return;
    if (!is_broken()) {
      team_.tell_all(no_more_cases);
      ranks_->leave();
    }
    // Skip destructors: NVSHMEM's threads may still be using the libraries.
    std::_Exit(exit_code::pass);
  }

 private:
  void meet_through_file(const message::Assign& assignment,
                         const SupervisorConnection& supervisor) {
    const Rendezvous& rendezvous = assignment.rendezvous;
    Reception reception;
    const InvitationFile file(rendezvous.folder, reception.invitation());
    HeartbeatSender heartbeats(supervisor);
    heartbeats.wait_for_others("waiting for the other ranks");
    agents_ = std::make_unique<Agents>(assignment.all_devices);
    const auto first_within =
        can_meet_through_mpi() ? std::optional(wait_for_file(rendezvous)) : std::nullopt;
    if (!agents_->meet(reception, rendezvous.patience, first_within, heartbeats)) agents_.reset();
  }

  [[nodiscard]] bool is_broken() const { return team_.is_broken() || pairs_.has_lost_a_rank(); }

  std::unique_ptr<World> ranks_;
  Communicator team_;
  PairRounds pairs_;
  /// Set if the ranks met without MPI.
  std::unique_ptr<Agents> agents_;
  std::size_t groups_ = 0;
  std::string failure_;
};

/// A runtime says the same of a GPU that was taken from this process as of one that has died.
void excuse_if_denied(const DeviceInfo& device, Record& record) {
  if (record.outcome != Outcome::unhealthy || !is_denied_gpus(SystemFiles(), device.id().kind))
    return;
  record.outcome = Outcome::not_run;
  record.reason =
      "this process may no longer open the GPUs' files under /dev, so start its container again; " +
      record.reason;
}

/// Opens `device` if this is the first case.
Record measure_here(const message::Assign& assignment, const SupervisorConnection& supervisor,
                    RankLeader& leader, std::unique_ptr<Device>& device) {
  // Join the ranks first, so that they are dismissed even if opening the device fails.
  Communicator* const ranks = assignment.planned.spans_ranks() ? &leader.team(supervisor) : nullptr;
  if (!device) {
    HeartbeatSender(supervisor).begin("opening the device", time_to_open(assignment.device));
    device = open_device(assignment.device, assignment.planned.memory_node);
  }
  const auto partners =
      assignment.partners.empty() || find_workload(assignment.planned.workload).drives_partners
          ? nullptr
          : start_partners(assignment.partners);
  Communicator team = partners ? Communicator(*partners) : Communicator();
  Record record = measure(assignment, *device, supervisor, ranks != nullptr ? *ranks : team);
  if (ranks != nullptr && record.params.has("members")) leader.note_ranks(record);
  // `free_memory` makes LibTorch release its cache, which other devices' cases may need.
  if (record.outcome == Outcome::passed && assignment.device.backend == "torch")
    static_cast<void>(device->free_memory());
  return record;
}

}  // namespace

void serve_cases() {
  Channel channel = Channel::inherited();
  Suspensions suspensions;
  const SupervisorConnection supervisor{
      .send =
          [&](const message::Message& sent) {
            const Stopwatch sending;
            channel.send(sent);
            suspensions.note_wait(sending.elapsed());
          },
      .start_together =
          [&] {
            channel.send(message::Ready{});
            if (!channel.receive()) throw Unavailable("the supervisor has gone");
          },
      .was_suspended = [&] { return suspensions.take(); },
      .told_to_finish = [&] { return channel.try_receive().has_value(); }};
  std::unique_ptr<Device> device;
  RankLeader leader;
  while (const auto received = channel.receive()) {
    if (std::holds_alternative<message::Finish>(*received)) continue;
    auto assignment = std::get<message::Assign>(*received);
    if (assignment.planned.spans_ranks())
      assignment.device = on_own_cores(assignment.planned, assignment.device);
    Record record = blank_record(assignment.planned, assignment.device, Outcome::not_run, "");
    try {
      if (assignment.planned.runs_in_groups()) {
        record = leader.measure_groups(assignment, supervisor);
      } else if (links::PairSlot::of(assignment.planned)) {
        record = leader.measure_pair(assignment, supervisor);
      } else {
        record = measure_here(assignment, supervisor, leader, device);
      }
    } catch (const std::exception&) {
      record_current_exception(record);
    }
    excuse_if_denied(assignment.device, record);
    channel.send(message::Result{std::move(record)});
  }
  leader.end();
}

}  // namespace hotsoak
