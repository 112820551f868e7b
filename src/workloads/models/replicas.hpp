#pragma once

#include <array>

#include "device/network.hpp"
#include "model/replica.hpp"
#include "workloads/job.hpp"
#include "workloads/models/step_replay.hpp"

namespace hotsoak {

/// A wrong answer that those ranks are to blame for. With none, or outside a team, it blames no
/// rank.
CaseError wrong_on_ranks(const Communicator& team, const std::vector<std::size_t>& ranks,
                         const std::string& reason);

/// One member's part in data-parallel training: the gradients that it exchanges, their checks, and
/// on the leader every member's times. Every member makes each call but `count_step` and `members`.
class Replicas {
 public:
  Replicas(const JobContext& context, const Checker& checker, std::size_t weights);
  Replicas(const Replicas&) = delete;
  Replicas& operator=(const Replicas&) = delete;
  Replicas(Replicas&&) = delete;
  Replicas& operator=(Replicas&&) = delete;
  ~Replicas() = default;

  [[nodiscard]] const DataParallel& data_parallel() const { return data_parallel_; }
  [[nodiscard]] Bytes footprint() const { return {own_.view.bytes()}; }

  /// Runs a step that is not a replay. Only such a step gets the fault of `--inject`.
  void take_step(const std::function<void()>& launch);
  /// Of the latest step's gradient before the all-reduce, and after it.
  [[nodiscard]] StepDigests digests() const;
  /// The first call checks the latest step's all-reduce against sums in fp64 on the host.
  void check_first_sum();

  void gather_times(const StepTimes& own) { latest_ = team_->gather_values(own); }
  /// Adds the times that were gathered last to the figures.
  void count_step();
  [[nodiscard]] std::vector<Replica> members() const;

 private:
  void gather_members(const DeviceInfo& own);
  void plant_fault(View bucket) const;

  Device* device_;
  Communicator* team_;
  const Checker* checker_;
  std::uint64_t seed_;
  Scratch own_, sum_;
  DataParallel data_parallel_;
  bool has_checked_sum_ = false;

  /// Empty unless this is the rank that `--inject` chose.
  std::string fault_;
  std::size_t steps_ = 0;
  /// Set during `take_step`.
  std::optional<Stopwatch> step_clock_;

  struct Times {
    Series computing, waiting, on_core;
  };
  std::vector<Replica> members_;
  std::vector<Times> times_;
  std::vector<StepTimes> latest_;
};

}  // namespace hotsoak
