#pragma once

#include <map>

#include "device/communicator.hpp"
#include "device/world.hpp"
#include "run/worker/link.hpp"
#include "workloads/links/pairs.hpp"

/// The rounds of `--pairs`. Rank 0 announces each, and every rank works out its own part in it.
namespace hotsoak {

/// Rank 0's side. Its supervisor asks for one case at a time, so the first of a round has the whole
/// round measured and the others are answered from that. A case that is asked for again looked
/// slow, and is measured alone, so that other pairs' traffic cannot fail it.
class PairRounds {
 public:
  Record measure(const message::Assign& assignment, World& world, Communicator& team,
                 const Link& link);

  /// After which nothing more can be done together.
  [[nodiscard]] bool has_lost_a_rank() const { return has_lost_a_rank_; }

 private:
  void run_round(const message::Assign& announced, World& world, Communicator& team,
                 const Link& link);

  /// Measured and not yet asked for.
  std::map<links::RankPair, Record> waiting_;
  std::optional<std::size_t> latest_case_;
  bool has_lost_a_rank_ = false;
};

/// Any other rank's side: takes its part, if it has one, with one of its `devices`.
void take_part_in_round(const message::Assign& announced, World& world,
                        std::span<const DeviceInfo> devices, const Link& link);

}  // namespace hotsoak
