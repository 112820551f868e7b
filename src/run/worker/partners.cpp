#include "run/worker/partners.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "device/plugin.hpp"
#include "model/case_error.hpp"
#include "platform/installation.hpp"
#include "platform/launcher.hpp"
#include "platform/process.hpp"
#include "platform/suspensions.hpp"
#include "run/worker/channel_wire.hpp"
#include "run/worker/follower.hpp"
#include "run/worker/groups/agent.hpp"
#include "run/worker/heartbeat_sender.hpp"
#include "run/worker/pair_ends.hpp"
#include "run/worker/pair_rounds.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

/// The leader's side of a case whose other processes are its own children.
class PartnerProcesses : public Wire {
 public:
  explicit PartnerProcesses(std::span<const DeviceInfo> gpus) {
    for (const DeviceInfo& gpu : gpus) {
      names_.push_back(gpu.name);
      partners_.push_back(std::make_unique<ChildProcess>(
          own_executable(), std::vector<std::string>{"hotsoak", "__partner", gpu.name}));
      partners_.back()->channel().send(
          message::Note{fmt::format("{} {}", partners_.size(), gpus.size() + 1)});
    }
  }

  [[nodiscard]] std::size_t rank() const override { return 0; }
  [[nodiscard]] std::size_t size() const override { return partners_.size() + 1; }
  [[nodiscard]] std::string name_of(std::size_t rank) const override { return names_.at(rank - 1); }
  void send(std::size_t to, const std::string& text) override {
    partners_.at(to - 1)->channel().send(message::Note{text});
  }

  std::optional<std::string> try_receive(std::size_t from) override {
    ChildProcess& partner = *partners_.at(from - 1);
    auto text = note_from(partner.channel());
    if (text || !partner.channel().closed()) return text;
    const ExitStatus status = partner.await_death();
    throw CaseError(status.was_meant() ? Outcome::not_run : Outcome::crashed,
                    fmt::format("the worker for {} {}", name_of(from), status.describe()));
  }

 private:
  std::vector<std::string> names_;
  std::vector<std::unique_ptr<ChildProcess>> partners_;
};

DeviceInfo device_of_rank(std::vector<DeviceInfo> devices, const message::Assign& assignment) {
  const bool wants_gpu = assignment.device.is_gpu();
  std::erase_if(devices, [&](const DeviceInfo& device) { return device.is_gpu() != wants_gpu; });
  if (devices.empty())
    throw CaseError(
        Outcome::unsupported,
        wants_gpu ? "it has no GPU" : "its CPU is not among its devices; add --device cpu");
  const std::optional<int> named = assignment.planned.data_path.value_or(DataPath{}).far_gpu;
  if (!named) {
    const std::vector<DeviceInfo> own = devices_like(assignment.device, devices);
    return own[find_launch().local_rank % own.size()];
  }
  const std::string name = devices.front().name_of_sibling(std::to_string(*named));
  const auto found = std::ranges::find(devices, name, &DeviceInfo::name);
  if (found == devices.end())
    throw CaseError(Outcome::unsupported, fmt::format("there is no {} among its {}", name,
                                                      counted(devices.size(), "GPU")));
  return *found;
}

}  // namespace

std::unique_ptr<Wire> start_partners(std::span<const DeviceInfo> gpus) {
  return std::make_unique<PartnerProcesses>(gpus);
}

std::unique_ptr<World> join_ranks(const SupervisorConnection& supervisor) {
  HeartbeatSender(supervisor).wait_for_others("waiting for the other ranks to connect");
  std::unique_ptr<World> ranks = static_cast<const WorldModule*>(load_plugin("mpi"))->join();
  if (const std::size_t started = find_launch().ranks; ranks->size() != started) {
    const std::string problem = fmt::format(
        "the launcher started {} and {} connected; use the mpirun of {}, or 'srun --mpi=pmix'",
        counted(started, "rank"), ranks->size(), ranks->library());
    ranks->leave();
    throw CaseError(Outcome::not_run, problem);
  }
  return ranks;
}

std::vector<DeviceInfo> devices_like(const DeviceInfo& first, std::span<const DeviceInfo> devices) {
  std::vector<DeviceInfo> own;
  std::vector<DeviceInfo> borrowed;
  for (const DeviceInfo& device : devices) {
    if (device.is_gpu() == first.is_gpu())
      (device.identity.flag("other_rank") ? borrowed : own).push_back(device);
  }
  return own.empty() ? borrowed : own;
}

DeviceInfo on_own_core(DeviceInfo device) {
  if (device.is_gpu()) return device;
  device.cpus = {device.cpus.at(find_launch().local_rank % device.cpus.size())};
  device.cores = 1;
  return device;
}

DeviceInfo on_own_cores(const Case& planned, DeviceInfo device) {
  if (device.is_gpu() || find_workload(planned.workload).backend.empty())
    return on_own_core(std::move(device));
  const Launch launch = find_launch();
  const std::size_t all = device.cpus.size();
  // The launcher has divided the host already.
  if (static_cast<double>(all * launch.local_ranks) <= device.facts().host_cores.value_or(0))
    return device;
  device.cores = std::max<std::size_t>(all / launch.local_ranks, 1);
  const auto own =
      std::span(device.cpus).subspan(launch.local_rank * device.cores % all, device.cores);
  device.cpus = CpuList(own.begin(), own.end());
  return device;
}

void serve_as_partner() {
  Channel channel = Channel::inherited();
  const message::Message place = channel.receive().value_or(message::Note{"1 2"});
  if (const auto* end = std::get_if<message::GpuFacts>(&place))
    serve_as_pair_end(channel, end->facts);
  const std::vector<std::string> numbers = split(std::get<message::Note>(place).text, ' ');
  FollowersWire wire(channel, std::stoul(numbers.at(0)), std::stoul(numbers.at(1)));
  Communicator team(wire);
  const SupervisorConnection unwatched = SupervisorConnection::none();
  follow(
      team,
      [&](const message::Assign& assignment) { return assignment.partners.at(wire.rank() - 1); },
      unwatched);
}

void serve_as_rank() {
  Channel channel = Channel::inherited();
  const auto watch = std::get<message::Watch>(channel.receive().value_or(message::Watch{}));
  Suspensions suspensions;
  const SupervisorConnection supervisor{
      .send = [&](const message::Message& sent) { channel.send(sent); },
      .start_together = [] {},
      .was_suspended = [&] { return suspensions.take(); }};
  if (!watch.rendezvous.uses_mpi && serve_groups_without_mpi(watch, supervisor)) return;
  const std::unique_ptr<World> ranks = join_ranks(supervisor);
  Communicator team(*ranks);
  team.set_ranks(*ranks);
  follow(
      team,
      [&](const message::Assign& assignment) {
        return on_own_cores(assignment.planned, device_of_rank(watch.devices, assignment));
      },
      supervisor,
      [&](const message::Message& heard) {
        const auto* assignment = std::get_if<message::Assign>(&heard);
        if (const auto* invitation = std::get_if<message::Invitation>(&heard)) {
          serve_groups(*invitation, watch, supervisor);
        } else if (assignment == nullptr) {
          supervisor.send(heard);
        } else if (links::PairSlot::of(assignment->planned)) {
          take_part_in_round(*assignment, *ranks, watch.devices, supervisor);
        } else {
          return false;
        }
        return true;
      });
  ranks->leave();
  // Skip destructors: NVSHMEM's threads may still be using the libraries.
  std::_Exit(exit_code::pass);
}

}  // namespace hotsoak
