#include "run/worker/groups/group.hpp"
#include "judge/network/line_rates.hpp"
#include "workloads/workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace hotsoak {
namespace {

/// Among many members the usual size gives each too little to fill the ports, and so cannot be
/// judged.
void enlarge(std::span<const Member> members, Case& planned) {
  const Grouping grouping = planned.data_path.value_or(DataPath{}).grouping.value_or(Grouping{});
  const Bytes size{planned.params.count("size")};
  Bytes wanted = std::min(Bytes{members.size() * least_judged_share.count}, gibibytes(2));
  for (const Member& member : members)
    wanted = std::min(wanted, Bytes{member.device.free_memory.count / 8});
  if (grouping.surveys && grouping.fills_ports && size == mebibytes(256) && wanted > size)
    planned.params.set("size", static_cast<std::int64_t>(wanted.count));
}

}  // namespace

Group::Group(std::size_t number, Trial trial, std::vector<Member> members,
             const message::Assign& assignment, const Agents& agents)
    : number_(number),
      trial_(std::move(trial)),
      members_(std::move(members)),
      planned_(assignment.planned),
      agents_(&agents) {
  if (planned_.params.has("members"))
    planned_.params.set("members", static_cast<std::int64_t>(members_.size()));
  if (!planned_.runs_in_one_group()) {
    if (trial_.stage == SearchStage::whole) enlarge(members_, planned_);
    trial_.size = {planned_.params.count("size")};
  }
  // Each host may have its own name for the rail.
  if (planned_.params.has("port") && !members_.front().device.ports.empty())
    planned_.params.set("port", members_.front().device.ports.front().name);
  planned_.label = find_workload(planned_.workload).label(planned_.params);
  record_ = blank_record(planned_, assignment.device, Outcome::not_run, "");
  message::StartMember start = order_for(0);
  for (std::size_t member = 0; member < members_.size(); ++member)
    start.names.push_back(name_of(member));
  agents.send(members_.front().rank, start);
}

message::StartMember Group::order_for(std::size_t member) const {
  return {.group = number_,
          .member = member,
          .size = members_.size(),
          .assignment = {.planned = planned_,
                         .device = part_used_by(planned_, members_[member].device)}};
}

std::string Group::name_of(std::size_t member) const {
  const Member& one = members_.at(member);
  return one.device.is_gpu() ? one.host + ' ' + one.device.name : one.host;
}

void Group::hear(std::size_t member, const message::Message& said) {
  if (has_ended_) return;
  if (const auto* invitation = std::get_if<message::Invitation>(&said)) {
    for (std::size_t follower = 1; follower < members_.size(); ++follower) {
      message::StartMember start = order_for(follower);
      start.invitation = *invitation;
      agents_->send(members_[follower].rank, start);
    }
  } else if (const auto* heartbeat = std::get_if<message::Heartbeat>(&said)) {
    silence_.hear(*heartbeat);
  } else if (std::holds_alternative<message::Ready>(said)) {
    is_ready_ = true;
  } else if (const auto* result = std::get_if<message::Result>(&said)) {
    // Only a leader that lived to the end has a Record of the case.
    const Record& found = result->record;
    if (member == 0 && !found.workload.empty()) {
      record_ = found;
      end(static_cast<std::size_t>(found.facts().failed_member));
    } else {
      record_.details = found.details;
      record_.outcome = found.outcome;
      record_.reason = fmt::format("on {}: {}", name_of(member), found.reason);
      if (planned_.runs_in_one_group()) {
        record_.details.set("failed_member", static_cast<std::int64_t>(member));
        for (const Member& one : members_)
          record_.replicas.push_back(replica_of(one.host, one.device));
      }
      end(member);
    }
  }
}

void Group::watch() {
  if (has_ended_) return;
  for (const Member& member : members_) {
    if (!has_ended_ && agents_->has_left(member.rank))
      end_with(Outcome::not_run, fmt::format("rank {} on {} left", member.rank, member.host));
  }
  // Its wait for the other groups is no silence.
  if (is_ready_) silence_.hear({.step = "starting to sample"});
  if (!has_ended_ && silence_.outlasts(planned_.timeout))
    end_with(Outcome::hung, "the group " + silence_.text());
}

void Group::release() {
  agents_->send(members_.front().rank,
                message::Relay{.group = number_, .text = message::encode(message::Go{})});
  is_ready_ = false;
  has_begun_ = true;
}

void Group::end_with(Outcome outcome, std::string reason) {
  record_.outcome = outcome;
  record_.reason = std::move(reason);
  end(std::nullopt);
}

void Group::end(std::optional<std::size_t> failed_member) {
  stop();
  const CaseFacts facts = record_.facts();
  trial_.outcome = record_.outcome;
  trial_.reason = record_.reason;
  trial_.has_no_path = facts.has_no_path;
  trial_.transport = facts.transport;
  trial_.fell_back = facts.fell_back || (facts.transport == "tcp" && !planned_.params.has("port"));
  if (const Metric* rate = record_.rate()) {
    trial_.rate = rate->summary.median;
    trial_.at_most = rate->summary.interval ? rate->summary.interval->high : rate->summary.max;
  }
  // The member that sees a wrong answer or a silence may not be its cause.
  if (failed_member && *failed_member < members_.size() &&
      (record_.outcome == Outcome::unhealthy || record_.outcome == Outcome::crashed)) {
    trial_.failed_host = members_[*failed_member].host;
    trial_.failed_device = members_[*failed_member].device.name;
  }
}

void Group::stop() {
  if (std::exchange(has_ended_, true)) return;
  is_ready_ = false;
  std::set<std::size_t> ranks;
  for (const Member& member : members_) ranks.insert(member.rank);
  for (const std::size_t rank : ranks) agents_->send(rank, message::StopGroup{number_});
}

}  // namespace hotsoak
