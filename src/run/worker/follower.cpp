#include "run/worker/follower.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "model/case_error.hpp"
#include "platform/topology.hpp"
#include "run/worker/golden_output.hpp"
#include "run/worker/heartbeat_sender.hpp"
#include "run/worker/measure.hpp"
#include "run/worker/step_deadlines.hpp"
#include "run/worker/worker.hpp"
#include "workloads/job.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

void perform(const LeaderCommand& command, Device& device, Job& job, GoldenOutput& golden) {
  using enum LeaderCommand::Kind;
  switch (command.kind) {
    case check_kernel: job.check_kernel(); break;
    case measure_untimed: job.measure_untimed(); break;
    case restore: job.restore(); break;
    case launch:
      for (std::size_t step = 0; step < command.launches; ++step) job.launch(step);
      device.paths().wait();
      break;
    case check_result:
      job.check_result();
      if (job.repeats_exactly()) golden.adopt();
      break;
    case check_sample: job.check_sample(); break;
    case conclude: job.conclude(); break;
    case check_digests:
      golden.require_repeat(0, {.name = [] { return "a sample"; }, .recompute = [] {}});
      break;
  }
}

class Follower {
 public:
  /// Without a `device`, it opens that of its first case.
  Follower(Communicator& team, const SupervisorConnection& supervisor,
           std::unique_ptr<Device> device = nullptr, std::string name = {})
      : team_(&team), heartbeats_(supervisor), device_(std::move(device)), name_(std::move(name)) {}

  /// Always ends by throwing. Dismissed is the normal end.
  void take_part(const Case& planned, DeviceInfo info) {
    const Workload& workload = find_workload(planned.workload);
    if (!planned.backend.empty()) info.backend = planned.backend;
    heartbeats_.begin("preparing", planned.timeout +
                                       StepDeadlines(workload, planned, info, 1).preparing() +
                                       time_to_open(info));
    open(info, planned.data_path.value_or(DataPath{}).far_numa_node);
    const auto job = workload.make_job({.device = device_.get(),
                                        .info = &info,
                                        .params = planned.params,
                                        .seed = planned.seed,
                                        .progress = [this] { heartbeats_.beat(); },
                                        .team = team_,
                                        .partners = {},
                                        .inject = planned.inject});
    GoldenOutput golden(*device_, {job->output()});
    for (Seconds allowance{};;) {
      team_->answer();
      const LeaderCommand command = LeaderCommand::from(team_->hear_leader());
      if (command.allowance != std::exchange(allowance, command.allowance))
        heartbeats_.begin("following rank 0", allowance);
      heartbeats_.beat();
      perform(command, *device_, *job, golden);
    }
  }

 private:
  void open(DeviceInfo& info, std::optional<int> numa_node) {
    if (info.fault) throw CaseError(info.fault->outcome, info.fault->reason);
    const auto node = std::ranges::find(info.numa_nodes, numa_node, &NumaNode::number);
    if (numa_node && node == info.numa_nodes.end())
      throw CaseError(Outcome::unsupported,
                      fmt::format("there is no NUMA node {} for this process", *numa_node));
    if (numa_node && info.is_gpu() && !node->cpus.empty()) {
      info.cpus = node->cpus;
      bind_thread(info.cpus);
    }
    if (!device_) {
      device_ = open_device(info, std::nullopt);
      name_ = info.name;
    }
    if (info.name != name_)
      throw CaseError(Outcome::unsupported,
                      "a rank keeps one GPU for a whole run; run again for " + info.name);
  }

  Communicator* team_;
  HeartbeatSender heartbeats_;
  std::unique_ptr<Device> device_;
  std::string name_;
};

}  // namespace

std::string LeaderCommand::text() const {
  return fmt::format("{} {} {}", static_cast<int>(kind), launches, allowance.count());
}

LeaderCommand LeaderCommand::from(const std::string& text) {
  const std::vector<std::string> words = split(text, ' ');
  return {.kind = static_cast<Kind>(parse_count(words.at(0))),
          .launches = static_cast<std::size_t>(parse_count(words.at(1))),
          .allowance = Seconds(parse_real(words.at(2)))};
}

void follow(Communicator& team, const std::function<DeviceInfo(const message::Assign&)>& own_device,
            const SupervisorConnection& supervisor,
            const std::function<bool(const message::Message&)>& intercept) {
  Follower follower(team, supervisor);
  for (std::string text = team.hear_leader(); text != no_more_cases; text = team.hear_leader()) {
    const message::Message heard = message::decode(text);
    if (intercept && intercept(heard)) continue;
    const auto& assignment = std::get<message::Assign>(heard);
    try {
      try {
        follower.take_part(assignment.planned, own_device(assignment));
      } catch (const Communicator::Dismissed&) {
        throw;
      } catch (const std::exception&) {
        Record failure;
        record_current_exception(failure);
        team.report(failure.outcome, failure.reason);
        team.await_dismissal();
      }
    } catch (const Communicator::Dismissed&) {
      team.leave();
    }
  }
}

void follow_on(Communicator& team, const DeviceInfo& info, std::unique_ptr<Device> device) {
  const SupervisorConnection unwatched = SupervisorConnection::none();
  Follower follower(team, unwatched, std::move(device), info.name);
  try {
    follower.take_part(std::get<message::Assign>(message::decode(team.hear_leader())).planned,
                       info);
  } catch (const Communicator::Dismissed&) {
    team.leave();
  }
}

}  // namespace hotsoak
