#include "run/worker/groups/member.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "device/communicator.hpp"
#include "model/case_error.hpp"
#include "platform/reception.hpp"
#include "platform/suspensions.hpp"
#include "platform/topology.hpp"
#include "run/worker/channel_wire.hpp"
#include "run/worker/follower.hpp"
#include "run/worker/heartbeat_sender.hpp"
#include "run/worker/measure.hpp"
#include "run/worker/step_deadlines.hpp"
#include "run/worker/worker.hpp"

namespace hotsoak {
namespace {

/// The leader's side of a group, whose other members call it over TCP.
class GroupWire : public Wire {
 public:
  /// Waits for them all. Rank 0 ends the group if one never comes.
  GroupWire(const message::StartMember& start, const SupervisorConnection& coordinator)
      : names_(start.names) {
    Reception reception(start.address);
    coordinator.send(reception.invitation());
    HeartbeatSender heartbeats(coordinator);
    heartbeats.begin("waiting for the other members");
    while (followers_.size() + 1 < names_.size()) {
      for (Channel& caller : reception.admit(Seconds(1))) {
        if (const auto said = caller.receive())
          followers_.emplace(std::stoul(std::get<message::Note>(*said).text), std::move(caller));
        heartbeats.beat();
      }
    }
  }

  [[nodiscard]] std::size_t rank() const override { return 0; }
  [[nodiscard]] std::size_t size() const override { return names_.size(); }
  [[nodiscard]] std::string name_of(std::size_t rank) const override { return names_.at(rank); }
  void send(std::size_t to, const std::string& text) override {
    followers_.at(to).send(message::Note{text});
  }

  /// The rank of a member that has died says how, so this only waits.
  std::optional<std::string> try_receive(std::size_t from) override {
    Channel& follower = followers_.at(from);
    if (follower.closed()) wait_for_input({}, Seconds(0.1));
    return note_from(follower);
  }

 private:
  std::vector<std::string> names_;
  std::map<std::size_t, Channel> followers_;
};

/// A CPU's member has one thread, which the kernel may move. Tied to a core, it could meet another
/// rank's there.
DeviceInfo with_one_thread(DeviceInfo device) {
  if (device.is_gpu()) return device;
  device.cpus.resize(1);
  device.cores = 1;
  return device;
}

/// So that a member's end is not taken for a death.
void wait_to_be_killed(Channel& parent) {
  while (parent.receive()) {
  }
}

void report_and_wait(Record record, Channel& parent) {
  parent.send(message::Result{std::move(record)});
  wait_to_be_killed(parent);
}

void lead(const message::StartMember& start, Channel& parent) {
  Suspensions suspensions;
  const SupervisorConnection coordinator{
      .send = [&](const message::Message& sent) { parent.send(sent); },
      .start_together =
          [&] {
            parent.send(message::Ready{});
            parent.receive();
          },
      .was_suspended = [&] { return suspensions.take(); }};
  message::Assign assignment = start.assignment;
  GroupWire wire(start, coordinator);
  Communicator team(wire);
  HeartbeatSender(coordinator).begin("opening the device", time_to_open(assignment.device));
  assignment.device = with_one_thread(assignment.device);
  try {
    const std::unique_ptr<Device> device = open_device(assignment.device, std::nullopt);
    bind_thread(start.assignment.device.cpus);
    report_and_wait(measure(assignment, *device, coordinator, team), parent);
  } catch (const std::exception&) {
    report_and_wait(failure_of(assignment), parent);
  }
}

void follow_leader(const message::StartMember& start, Channel& parent) {
  std::optional<Channel> leader = accept_invitation(start.invitation);
  if (!leader) throw no_path("it cannot reach the group's first host over TCP");
  leader->send(message::Note{std::to_string(start.member)});
  FollowersWire wire(*leader, start.member, start.size);
  Communicator team(wire);
  const DeviceInfo own = with_one_thread(start.assignment.device);
  std::unique_ptr<Device> device = open_device(own, std::nullopt);
  bind_thread(start.assignment.device.cpus);
  follow_on(team, own, std::move(device));
  wait_to_be_killed(parent);
}

}  // namespace

void serve_as_member() {
  Channel parent = Channel::inherited();
  const auto start = std::get<message::StartMember>(parent.receive().value_or(message::Finish{}));
  try {
    if (start.member == 0) lead(start, parent);
    if (start.member > 0) follow_leader(start, parent);
  } catch (const std::exception&) {
    report_and_wait(failure_of(start.assignment), parent);
  }
}

}  // namespace hotsoak
