#include "run/worker/groups/coordinator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "base/text.hpp"
#include "judge/network/search.hpp"
#include "run/worker/groups/group.hpp"
#include "run/worker/groups/roster.hpp"

namespace hotsoak {
namespace {

class Coordinator {
 public:
  Coordinator(const message::Assign& assignment, Agents& agents, std::size_t& groups_so_far,
              const SupervisorConnection& supervisor)
      : assignment_(&assignment),
        agents_(&agents),
        groups_so_far_(&groups_so_far),
        supervisor_(&supervisor),
        heartbeats_(supervisor),
        roster_(roster_for(assignment, agents.ranks())) {}

  Record run() {
    const std::map<std::size_t, Inventory> before = read_ports();
    // From here on, the sensors treat this node as under load.
    supervisor_->start_together();
    const Stopwatch clock;
    for (std::size_t round = 1;; ++round) {
      note_departures();
      std::vector<Trial> trials = search().next_round();
      if (trials.empty()) break;
      // A planted fault is in every group, so there is nothing to search for.
      if (!assignment_->planned.inject.empty() || assignment_->planned.runs_in_one_group()) {
        run_round(round, {trials.front()});
        note_changed_ports(before);
        roster_.run.seconds = clock.elapsed();
        roster_.run.is_complete = assignment_->planned.runs_in_one_group();
        roster_.run.trials.clear();
        return described(records_.front());
      }
      run_round(round, std::move(trials));
      supervisor_->send(message::Partial{.record = so_far(), .latest = {}});
    }
    note_changed_ports(before);
    roster_.run.seconds = clock.elapsed();
    roster_.run.is_complete = true;
    return so_far();
  }

 private:
  [[nodiscard]] Search search() const {
    return {roster_.run, assignment_->planned, assignment_->policy};
  }

  void note_departures() {
    for (GroupHost& host : roster_.run.hosts) {
      for (const Member& member : roster_.members.at(host.name)) {
        if (agents_->has_left(member.rank))
          host.obstacle = fmt::format("rank {} left during the run", member.rank);
      }
    }
  }

  [[nodiscard]] std::vector<Member> members_of(const Trial& trial) const {
    std::vector<Member> members;
    for (const std::string& host : trial.hosts) {
      const std::vector<Member>& own = roster_.members.at(host);
      if (trial.device) members.push_back(own.at(*trial.device));
      if (!trial.device) members.insert(members.end(), own.begin(), own.end());
    }
    return members;
  }

  void run_round(std::size_t round, std::vector<Trial> trials) {
    heartbeats_.wait_for_others(fmt::format(
        "round {}: {}, {}", round, name_of(trials.front().stage), counted(trials.size(), "group")));
    std::map<std::size_t, Group> groups;
    for (Trial& trial : trials) {
      trial.round = round;
      const std::size_t number = ++*groups_so_far_;
      groups.try_emplace(number, number, trial, members_of(trial), *assignment_, *agents_);
    }
    const auto all = std::views::values(groups);
    for (; !std::ranges::all_of(all, &Group::has_ended); heartbeats_.beat()) {
      agents_->listen([&](std::size_t /*rank*/, const message::Message& said) {
        const auto* relay = std::get_if<message::Relay>(&said);
        if (relay != nullptr && groups.contains(relay->group))
          groups.at(relay->group).hear(relay->member, message::decode(relay->text));
      });
      // Together, so that each group meets the same traffic from the others.
      const bool can_start = std::ranges::all_of(all, [](const Group& group) {
        return group.is_ready() || group.has_begun() || group.has_ended();
      });
      for (Group& group : all) {
        if (can_start && group.is_ready()) group.release();
        group.watch();
      }
    }
    for (const Group& group : all) {
      roster_.run.trials.push_back(group.trial());
      records_.push_back(group.record());
    }
  }

  /// By rank. A rank that is slow to answer is left out.
  std::map<std::size_t, Inventory> read_ports() {
    std::set<std::size_t> awaited;
    for (const auto& [host, members] : roster_.members) {
      if (members.empty() || host == agents_->ranks().at(0).host ||
          agents_->has_left(members.front().rank))
        continue;
      awaited.insert(members.front().rank);
      agents_->send(members.front().rank, message::Poll{});
    }
    std::map<std::size_t, Inventory> readings;
    heartbeats_.wait_for_others("reading the ports' counters");
    for (const Stopwatch waited; readings.size() < awaited.size() && waited.elapsed() < Seconds(10);
         heartbeats_.beat()) {
      agents_->listen([&](std::size_t rank, message::Message said) {
        if (auto* reading = std::get_if<message::HostReading>(&said);
            reading != nullptr && awaited.contains(rank))
          readings[rank] = std::move(reading->seen);
      });
    }
    return readings;
  }

  void note_changed_ports(const std::map<std::size_t, Inventory>& before) {
    for (const auto& [rank, after] : read_ports()) {
      if (!before.contains(rank)) continue;
      Inventory at_start = before.at(rank);
      // A spare port counts errors while it looks for a link.
      std::erase_if(at_start.tables["rdma_ports"], [](const Fields& row) {
        const auto port = facts_in<PortFacts>(row);
        return !port.is_up() || port.virtual_function || port.switched_off;
      });
      HostChanges changes(at_start);
      std::optional<HostWindow> window = changes.add(after, Seconds{});
      if (!window) window = changes.take();
      std::ranges::find(roster_.run.hosts, agents_->ranks().at(rank).host, &GroupHost::name)
          ->changed_ports = window.value_or(HostWindow{}).parts;
    }
  }

  [[nodiscard]] Record so_far() const {
    if (!records_.empty()) return described(records_[search().headline()]);
    return described(blank_record(assignment_->planned, assignment_->device, Outcome::not_run,
                                  "it needs two hosts that can take part"));
  }

  /// Turns a group's Record into that of the case.
  [[nodiscard]] Record described(Record record) const {
    const Case& planned = assignment_->planned;
    record.device = planned.device;
    if (!planned.params.has("members")) {
      record.params = planned.params;
      record.label = planned.label;
    }
    std::set<std::string> machines;
    for (const auto& [rank, hello] : agents_->ranks()) machines.insert(hello.machine);
    note_hosts(roster_.run, machines.size(), record);
    return record;
  }

  const message::Assign* assignment_;
  Agents* agents_;
  std::size_t* groups_so_far_;
  const SupervisorConnection* supervisor_;
  HeartbeatSender heartbeats_;
  Roster roster_;
  /// One for each trial.
  std::vector<Record> records_;
};

}  // namespace

void note_hosts(GroupRun run, std::size_t machines, Record& record) {
  if (record.params.has("members") && record.details.has("path"))
    record.details.set(
        "path", fmt::format("{} on {}", record.details.text("path"), counted(machines, "host")));
  record.details.set("same_host", machines == 1);
  if (machines == 1 && run.absent_ranks.empty())
    record.warnings.emplace_back("all the ranks are on one host, so no network was measured");
  record.groups = std::move(run);
}

Record measure_in_groups(const message::Assign& assignment, Agents& agents,
                         std::size_t& groups_so_far, const SupervisorConnection& supervisor) {
  return Coordinator(assignment, agents, groups_so_far, supervisor).run();
}

}  // namespace hotsoak
