#pragma once

#include <map>

#include "device/communicator.hpp"
#include "device/world.hpp"
#include "run/worker/supervisor_connection.hpp"
#include "workloads/links/pairs.hpp"

/// The rounds of `--pairs`. Rank 0 announces each, and every rank works out its own part in it.
namespace hotsoak {

/// Rank 0's side. The supervisor asks for one case at a time. The first case of a round measures
/// the whole round, and the others return its saved Records. A case is asked for again only if it
/// looked slow. It then runs alone, so that other pairs' traffic cannot fail it.
class PairRounds {
 public:
  Record measure(const message::Assign& assignment, World& world, Communicator& team,
                 const SupervisorConnection& supervisor);

  /// If so, the ranks cannot run any more cases together.
  [[nodiscard]] bool has_lost_a_rank() const { return has_lost_a_rank_; }

 private:
  void run_round(const message::Assign& announced, World& world, Communicator& team,
                 const SupervisorConnection& supervisor);

  /// Records that were measured, and that the supervisor has not asked for yet.
  std::map<links::RankPair, Record> waiting_;
  std::optional<std::size_t> latest_case_;
  bool has_lost_a_rank_ = false;
};

/// The other ranks' side. Runs this rank's end of a pair on one of its `devices`, unless it is idle
/// in this round.
void take_part_in_round(const message::Assign& announced, World& world,
                        std::span<const DeviceInfo> devices,
                        const SupervisorConnection& supervisor);

}  // namespace hotsoak
