#include "run/worker/pair_ends.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "model/case_error.hpp"
#include "platform/installation.hpp"
#include "platform/process.hpp"
#include "platform/suspensions.hpp"
#include "run/worker/channel_wire.hpp"
#include "run/worker/follower.hpp"
#include "run/worker/heartbeat_sender.hpp"
#include "run/worker/measure.hpp"
#include "run/worker/partners.hpp"
#include "run/worker/worker.hpp"
#include "workloads/links/pairs.hpp"

namespace hotsoak {
namespace {

/// The pair as a GPU's child process sees it. Its parent rank relays every message.
class RelayedRanks : public Ranks {
 public:
  RelayedRanks(Channel& channel, Fields place) : channel_(&channel), place_(std::move(place)) {}

  [[nodiscard]] std::size_t rank() const override { return place_.count("rank"); }
  [[nodiscard]] std::size_t size() const override { return 2; }
  [[nodiscard]] std::size_t hosts() const override { return place_.count("hosts"); }
  [[nodiscard]] std::string library() const override { return place_.text("library"); }
  [[nodiscard]] std::string name_of(std::size_t rank) const override {
    return place_.text(rank == 0 ? "near" : "far");
  }
  void send(std::size_t /*to*/, const std::string& text) override {
    channel_->send(message::Note{text});
  }
  std::optional<std::string> try_receive(std::size_t /*from*/) override {
    return note_from_parent(*channel_);
  }
  std::shared_ptr<Window> expose(std::span<std::byte> /*own*/) override { throw without_mpi(); }
  std::unique_ptr<Endpoint> endpoint() override { throw without_mpi(); }
  void collective(CollectiveKind /*kind*/, View /*in*/, View /*out*/) override {
    throw without_mpi();
  }
  void start_sum(View /*in*/, View /*out*/) override { throw without_mpi(); }
  bool advance_sums() override { throw without_mpi(); }
  void leave() override {}

 private:
  static CaseError without_mpi() {
    return {Outcome::unsupported, "the GPUs of --pairs cannot move data through MPI"};
  }

  Channel* channel_;
  Fields place_;
};

/// The child process that runs a GPU's end, as seen from its parent rank.
class EndProcess {
 public:
  EndProcess(const Ranks& pair, const message::Assign& own)
      : who_(fmt::format("the worker for {} of {}", own.device.name, pair.name_of(pair.rank()))),
        process_(own_executable(), {"hotsoak", "__partner", own.device.name}) {
    channel().send(message::GpuFacts{.device = own.device.name,
                                     .facts = {{"rank", static_cast<std::int64_t>(pair.rank())},
                                               {"hosts", static_cast<std::int64_t>(pair.hosts())},
                                               {"library", pair.library()},
                                               {"near", pair.name_of(0)},
                                               {"far", pair.name_of(1)}}});
    channel().send(own);
  }

  Channel& channel() { return process_.channel(); }
  [[nodiscard]] const std::string& who() const { return who_; }

  /// Waits only 1 ms, because MPI has no descriptor to wait on and must be polled. Spinning would
  /// slow the network's threads.
  void wait() { wait_for_input(std::array{channel().descriptor()}, Seconds(0.001)); }

  CaseError death() {
    const ExitStatus status = process_.await_death();
    return {status.was_meant() ? Outcome::not_run : Outcome::crashed,
            who_ + ' ' + status.describe()};
  }

 private:
  std::string who_;
  ChildProcess process_;
};

/// Waits with no timeout. Rank 0 enforces the deadline for a lost rank.
message::Message next_from_other(Ranks& pair) {
  for (;;) {
    if (const auto text = pair.try_receive(1 - pair.rank())) return message::decode(*text);
  }
}

Record measure_here(Ranks& pair, Communicator& team, const message::Assign& own,
                    const SupervisorConnection& supervisor) {
  try {
    if (own.device.fault)
      throw CaseError(own.device.fault->outcome,
                      fmt::format("on {}: {}", pair.name_of(0), own.device.fault->reason));
    HeartbeatSender(supervisor).begin("opening the device");
    return measure(own, *open_device(own.device, std::nullopt), supervisor, team);
  } catch (const std::exception&) {
    return failure_of(own);
  }
}

/// Throws CaseError if either end dies, or this one stalls.
Record await_record(Ranks& pair, const message::Assign& own,
                    const SupervisorConnection& supervisor) {
  EndProcess end(pair, own);
  HeartbeatRelay to_far(own.planned.timeout, [&](const std::string& text) { pair.send(1, text); });
  SilenceTimer silence;
  for (; !silence.outlasts(own.planned.timeout); end.wait()) {
    while (auto heard = end.channel().try_receive()) {
      if (auto* result = std::get_if<message::Result>(&*heard)) return std::move(result->record);
      if (std::holds_alternative<message::Note>(*heard)) {
        pair.send(1, message::encode(*heard));
        continue;
      }
      if (const auto* doing = std::get_if<message::Heartbeat>(&*heard)) silence.hear(*doing);
      to_far.pass_on(*heard);
      supervisor.send(*heard);
    }
    if (end.channel().closed()) throw end.death();
    while (const auto text = pair.try_receive(1)) {
      const message::Message heard = message::decode(*text);
      if (const auto* death = std::get_if<message::Result>(&heard))
        throw CaseError(death->record.outcome, death->record.reason);
      end.channel().send(heard);
    }
  }
  throw CaseError(Outcome::hung, end.who() + ' ' + silence.text());
}

Record lead_gpus(Ranks& pair, const message::Assign& own, const SupervisorConnection& supervisor) {
  Record record;
  try {
    record = await_record(pair, own, supervisor);
  } catch (const std::exception&) {
    record = failure_of(own);
  }
  HeartbeatSender(supervisor).wait_for_others("waiting for " + pair.name_of(1));
  pair.send(1, message::encode(message::Finish{}));
  while (!std::holds_alternative<message::Finish>(next_from_other(pair))) {
  }
  return record;
}

/// Relays messages until the near end sends Finish. Throws CaseError if this end dies first.
void relay_messages(Ranks& pair, const message::Assign& own,
                    const SupervisorConnection& supervisor) {
  for (EndProcess end(pair, own);; end.wait()) {
    while (const auto text = pair.try_receive(0)) {
      const message::Message heard = message::decode(*text);
      if (std::holds_alternative<message::Finish>(heard)) return;
      if (std::holds_alternative<message::Note>(heard)) {
        end.channel().send(heard);
      } else {
        supervisor.send(heard);
      }
    }
    while (const auto heard = end.channel().try_receive()) pair.send(0, message::encode(*heard));
    if (end.channel().closed()) throw end.death();
  }
}

void follow_gpus(Ranks& pair, const message::Assign& own, const SupervisorConnection& supervisor) {
  try {
    relay_messages(pair, own, supervisor);
  } catch (const std::exception&) {
    pair.send(0, message::encode(message::Result{failure_of(own)}));
    while (!std::holds_alternative<message::Finish>(next_from_other(pair))) {
    }
  }
  pair.send(0, message::encode(message::Finish{}));
}

Record lead_here(Ranks& pair, const message::Assign& own, const SupervisorConnection& supervisor) {
  Communicator team(pair);
  team.set_ranks(pair);
  Record record = measure_here(pair, team, own, supervisor);
  if (!team.is_broken()) team.tell_all(no_more_cases);
  return record;
}

void follow_here(Ranks& pair, const message::Assign& own, const SupervisorConnection& supervisor) {
  Communicator team(pair);
  team.set_ranks(pair);
  follow(team, [&](const message::Assign&) { return own.device; }, supervisor);
}

}  // namespace

void SilenceTimer::hear(message::Heartbeat doing) {
  doing_ = std::move(doing);
  length_ = {};
}

bool SilenceTimer::outlasts(Seconds timeout) {
  length_ += std::min(lap_.elapsed(), Seconds(0.3));
  lap_.restart();
  return length_ > timeout + doing_.allowance;
}

std::string SilenceTimer::text() const {
  return fmt::format("was silent for {} while {}", format_duration(length_), doing_.step);
}

void HeartbeatRelay::pass_on(const message::Message& sent) {
  const auto* doing = std::get_if<message::Heartbeat>(&sent);
  if (doing == nullptr || std::this_thread::get_id() != thread_ ||
      (doing->allowance == allowance_ && since_sent_.elapsed() < period_))
    return;
  send_(message::encode(sent));
  allowance_ = doing->allowance;
  since_sent_.restart();
}

Record measure_near_end(Ranks& pair, const message::Assign& own, std::size_t devices,
                        const SupervisorConnection& supervisor) {
  HeartbeatSender(supervisor).wait_for_others("waiting for " + pair.name_of(1));
  const auto far = std::get<message::GpuFacts>(next_from_other(pair));
  Record record =
      own.device.is_gpu() ? lead_gpus(pair, own, supervisor) : lead_here(pair, own, supervisor);
  record.details.merge({{"near_device", own.device.name}, {"far_device", far.device}});
  const std::size_t planned = links::PairSlot::of(own.planned).value_or(links::PairSlot{}).devices;
  for (const auto& [end, count] : {std::pair{0U, devices}, {1U, far.facts.count("devices")}}) {
    if (count > planned)
      record.warnings.push_back(fmt::format("{} has {} and rank 0 has {}, so the rest are untested",
                                            pair.name_of(end), counted(count, "GPU"), planned));
  }
  if (leaves_ranks_usable(record)) pair.leave();
  return record;
}

void serve_far_end(Ranks& pair, const message::Assign& own, std::size_t devices,
                   const SupervisorConnection& supervisor) {
  pair.send(0, message::encode(
                   message::GpuFacts{.device = own.device.name,
                                     .facts = {{"devices", static_cast<std::int64_t>(devices)}}}));
  (own.device.is_gpu() ? follow_gpus : follow_here)(pair, own, supervisor);
  pair.leave();
}

bool leaves_ranks_usable(const Record& record) {
  return record.device != "cpu" || record.outcome != Outcome::hung;
}

void serve_as_pair_end(Channel& channel, const Fields& place) {
  const auto own = std::get<message::Assign>(channel.receive().value_or(message::Finish{}));
  RelayedRanks pair(channel, place);
  SupervisorConnection supervisor = SupervisorConnection::none();
  if (pair.rank() > 0) {
    follow_here(pair, own, supervisor);
  } else {
    Suspensions suspensions;
    supervisor.send = [&](const message::Message& sent) { channel.send(sent); };
    supervisor.was_suspended = [&] { return suspensions.take(); };
    Communicator team(pair);
    team.set_ranks(pair);
    channel.send(message::Result{measure_here(pair, team, own, supervisor)});
  }
  // Skip destructors: NVSHMEM's threads may still be using the libraries.
  std::_Exit(exit_code::pass);
}

}  // namespace hotsoak
