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
#include "run/worker/follower.hpp"
#include "run/worker/heartbeat_sender.hpp"
#include "run/worker/pair_ends.hpp"
#include "run/worker/pair_rounds.hpp"

namespace hotsoak {
namespace {

std::optional<std::string> note_from(Channel& channel) {
  auto heard = channel.try_receive();
  if (!heard && !channel.closed()) {
    wait_for_input(std::array{channel.descriptor()}, Seconds(0.1));
    heard = channel.try_receive();
  }
  return heard ? std::optional(std::get<message::Note>(*heard).text) : std::nullopt;
}

class LeadersWire : public Wire {
 public:
  explicit LeadersWire(std::span<const DeviceInfo> gpus) {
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

class PartnersWire : public Wire {
 public:
  PartnersWire(Channel& channel, const std::string& place)
      : channel_(&channel), place_(split(place, ' ')) {}

  [[nodiscard]] std::size_t rank() const override { return std::stoul(place_.at(0)); }
  [[nodiscard]] std::size_t size() const override { return std::stoul(place_.at(1)); }
  [[nodiscard]] std::string name_of(std::size_t /*rank*/) const override { return "the leader"; }
  void send(std::size_t /*to*/, const std::string& text) override {
    channel_->send(message::Note{text});
  }

  std::optional<std::string> try_receive(std::size_t /*from*/) override {
    return note_from_parent(*channel_);
  }

 private:
  Channel* channel_;
  std::vector<std::string> place_;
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
  const auto found = std::ranges::find(devices, fmt::format("cuda:{}", *named), &DeviceInfo::name);
  if (found == devices.end())
    throw CaseError(Outcome::unsupported, fmt::format("there is no cuda:{} among its {}", *named,
                                                      counted(devices.size(), "GPU")));
  return *found;
}

}  // namespace

std::unique_ptr<Wire> start_partners(std::span<const DeviceInfo> gpus) {
  return std::make_unique<LeadersWire>(gpus);
}

std::unique_ptr<World> join_ranks(const SupervisorConnection& supervisor) {
  HeartbeatSender(supervisor).wait_for_others("waiting for the other ranks to connect");
  std::unique_ptr<World> ranks =
      static_cast<const WorldModule*>(load_plugin(plugin_path("mpi")))->join();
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

std::optional<std::string> note_from_parent(Channel& channel) {
  auto text = note_from(channel);
  // The parent has died, and the kernel is about to end this process too.
  if (!text && channel.closed()) std::_Exit(exit_code::inconclusive);
  return text;
}

DeviceInfo on_own_core(DeviceInfo device) {
  if (device.is_gpu()) return device;
  device.cpus = {device.cpus.at(find_launch().local_rank % device.cpus.size())};
  device.cores = 1;
  return device;
}

void serve_as_partner() {
  Channel channel = Channel::inherited();
  const message::Message place = channel.receive().value_or(message::Note{"1 2"});
  if (const auto* end = std::get_if<message::GpuFacts>(&place))
    serve_as_pair_end(channel, end->facts);
  PartnersWire wire(channel, std::get<message::Note>(place).text);
  Communicator team(wire);
  const SupervisorConnection unwatched{
      .send = [](const message::Message&) {}, .start_together = {}, .was_suspended = {}};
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
  const std::unique_ptr<World> ranks = join_ranks(supervisor);
  Communicator team(*ranks);
  team.set_ranks(*ranks);
  follow(
      team,
      [&](const message::Assign& assignment) {
        return on_own_core(device_of_rank(watch.devices, assignment));
      },
      supervisor,
      [&](const message::Message& heard) {
        const auto* assignment = std::get_if<message::Assign>(&heard);
        if (assignment == nullptr) {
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
