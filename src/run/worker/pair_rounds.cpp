#include "run/worker/pair_rounds.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "model/case_error.hpp"
#include "model/labels.hpp"
#include "run/worker/heartbeat_sender.hpp"
#include "run/worker/pair_ends.hpp"
#include "run/worker/partners.hpp"

namespace hotsoak {
namespace {

using links::PairSlot;
using links::RankPair;

PairSlot slot_of(const message::Assign& assignment) {
  return PairSlot::of(assignment.planned).value_or(PairSlot{});
}

std::vector<RankPair> pairs_in(const message::Assign& announced, std::size_t ranks) {
  const Fields& params = announced.planned.params;
  if (params.flag("alone")) return {slot_of(announced).pair};
  return links::pairs_of_round(params.text("pairs"), ranks, slot_of(announced).round);
}

/// Turns a pair's Record from this round into the Record of the assigned case.
Record as_result_of(const message::Assign& assignment, const World& world, Record record) {
  const Case& planned = assignment.planned;
  const PairSlot slot = slot_of(assignment);
  const std::string near = world.node_of(slot.pair.near);
  const std::string far = world.node_of(slot.pair.far);
  record.case_id = planned.id;
  record.device = planned.device;
  record.params = planned.params;
  PairSlot::erase_from(record.params);
  record.label = planned.label;
  if (near != far)
    record.label = fmt::format("{} ({} to {})", without_remark(planned.label), near, far);
  record.details.merge({{"near_host", near},
                        {"far_host", far},
                        {"near_rank", static_cast<std::int64_t>(slot.pair.near)},
                        {"far_rank", static_cast<std::int64_t>(slot.pair.far)},
                        {"round", static_cast<std::int64_t>(slot.round + 1)}});
  for (const char* key : {"near_device", "far_device"}) {
    if (!record.details.has(key)) record.details.set(key, planned.device);
  }
  return record;
}

/// Reads all waiting messages from a near rank. Returns its Record if that has arrived.
std::optional<Record> hear_from(std::size_t near, World& world, SilenceTimer& silence) {
  while (const auto text = world.try_receive(near)) {
    message::Message heard = message::decode(*text);
    if (auto* result = std::get_if<message::Result>(&heard)) return std::move(result->record);
    silence.hear(std::get<message::Heartbeat>(heard));
  }
  return std::nullopt;
}

DeviceInfo device_in_place(std::span<const DeviceInfo> own, const message::Assign& announced) {
  const PairSlot slot = slot_of(announced);
  if (slot.place < own.size()) return on_own_core(own[slot.place]);
  const std::string reason =
      announced.device.is_gpu()
          ? fmt::format("it has {} and rank 0 has {}", counted(own.size(), "GPU"), slot.devices)
          : "its CPU is not among its devices; add --device cpu";
  return {.name = announced.device.name,
          .backend = announced.device.backend,
          .fault = Fault{.outcome = Outcome::unsupported, .reason = reason}};
}

}  // namespace

Record PairRounds::measure(const message::Assign& assignment, World& world, Communicator& team,
                           const SupervisorConnection& supervisor) {
  const RankPair pair = slot_of(assignment).pair;
  if (!waiting_.contains(pair)) {
    if (has_lost_a_rank_)
      throw CaseError(Outcome::not_run,
                      "a rank was lost in an earlier round, and ranks can be joined only once");
    message::Assign announced = assignment;
    announced.planned.params.set("alone", assignment.planned.id <= latest_case_);
    try {
      run_round(announced, world, team, supervisor);
    } catch (const std::exception&) {
      has_lost_a_rank_ = true;
      throw;
    }
  }
  latest_case_ = std::max(latest_case_.value_or(0), assignment.planned.id);
  return as_result_of(assignment, world, std::move(waiting_.extract(pair).mapped()));
}

void PairRounds::run_round(const message::Assign& announced, World& world, Communicator& team,
                           const SupervisorConnection& supervisor) {
  const Seconds timeout = announced.planned.timeout;
  // Send heartbeats to finished and idle ranks too, so that they do not time out.
  HeartbeatRelay to_all(timeout, [&](const std::string& text) { team.tell_all(text); });
  SupervisorConnection relayed = supervisor;
  relayed.start_together = [] {};
  relayed.send = [&](const message::Message& sent) {
    to_all.pass_on(sent);
    if (!std::holds_alternative<message::Partial>(sent)) supervisor.send(sent);
  };
  const auto keep = [&](RankPair pair, Record record) {
    has_lost_a_rank_ |= !leaves_ranks_usable(record);
    waiting_[pair] = std::move(record);
  };

  std::map<RankPair, SilenceTimer> running;
  team.tell_all(message::encode(announced));
  for (const RankPair pair : pairs_in(announced, world.size())) {
    if (pair.near > 0) {
      running[pair] = {};
      continue;
    }
    // From here on, the sensors treat this node as under load.
    supervisor.start_together();
    HeartbeatSender(relayed).wait_for_others("waiting for " + world.name_of(pair.far));
    keep(pair, measure_near_end(*world.pair(0, pair.far), announced, slot_of(announced).devices,
                                relayed));
  }

  HeartbeatSender heartbeats(relayed);
  heartbeats.wait_for_others("waiting for the other pairs");
  for (; !running.empty(); heartbeats.beat()) {
    for (auto next = running.begin(); next != running.end();) {
      auto& [pair, silence] = *next;
      std::optional<Record> record = hear_from(pair.near, world, silence);
      // This timeout is longer than a rank's wait for its GPU, and shorter than the supervisor's
      // wait for a rank.
      if (!record && silence.outlasts(1.5 * timeout)) {
        has_lost_a_rank_ = true;
        record = blank_record(announced.planned, announced.device, Outcome::hung,
                              world.name_of(pair.near) + ' ' + silence.text());
      }
      if (record) keep(pair, std::move(*record));
      next = record ? running.erase(next) : std::next(next);
    }
  }
}

void take_part_in_round(const message::Assign& announced, World& world,
                        std::span<const DeviceInfo> devices,
                        const SupervisorConnection& supervisor) {
  const std::vector<RankPair> pairs = pairs_in(announced, world.size());
  const auto pair = std::ranges::find_if(
      pairs, [&](RankPair any) { return any.near == world.rank() || any.far == world.rank(); });
  if (pair == pairs.end()) return;
  const std::vector<DeviceInfo> own_devices = devices_like(announced.device, devices);
  const message::Assign own{.planned = announced.planned,
                            .device = device_in_place(own_devices, announced)};
  const std::unique_ptr<Ranks> two = world.pair(pair->near, pair->far);
  if (two->rank() == 1) {
    serve_far_end(*two, own, own_devices.size(), supervisor);
    return;
  }
  HeartbeatRelay to_first(own.planned.timeout,
                          [&](const std::string& text) { world.send(0, text); });
  SupervisorConnection relayed = supervisor;
  relayed.send = [&](const message::Message& sent) {
    to_first.pass_on(sent);
    if (std::holds_alternative<message::Heartbeat>(sent)) supervisor.send(sent);
  };
  world.send(0, message::encode(
                    message::Result{measure_near_end(*two, own, own_devices.size(), relayed)}));
}

}  // namespace hotsoak
