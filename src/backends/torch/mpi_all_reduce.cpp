#include <thread>

#include "backends/torch/all_reduce.hpp"
#include "platform/limits.hpp"

namespace hotsoak::aten {
namespace {

/// MPI adds on the caller's own core, so all time inside it counts as waiting.
class MpiAllReduce : public AllReduce {
 public:
  explicit MpiAllReduce(Ranks& ranks) : ranks_(&ranks) {}

  void begin_step() override {
    static_cast<void>(lap());
    times_ = {};
  }

  void start(View in, View out) override {
    count_computing();
    ranks_->start_sum(in, out);
    ranks_->advance_sums();
    times_.waiting += lap().first;
  }

  void finish() override {
    count_computing();
    while (!ranks_->advance_sums()) std::this_thread::yield();
    times_.waiting += lap().first;
  }

  void end_step() override { count_computing(); }
  [[nodiscard]] StepTimes times() override { return times_; }
  [[nodiscard]] std::string library() const override { return ranks_->library(); }

 private:
  /// The time since the last call, and how long the threads were preempted in it.
  std::pair<Seconds, Seconds> lap() {
    const Seconds before = std::exchange(preempted_, time_preempted(SystemFiles()));
    return {std::exchange(clock_, {}).elapsed(), std::max(preempted_ - before, Seconds{})};
  }

  void count_computing() {
    const auto [length, preempted] = lap();
    times_.computing += length;
    times_.preempted += preempted;
  }

  Ranks* ranks_;
  Stopwatch clock_;
  Seconds preempted_{};
  StepTimes times_;
};

}  // namespace

std::unique_ptr<AllReduce> all_reduce_by_mpi(Ranks& ranks) {
  return std::make_unique<MpiAllReduce>(ranks);
}

}  // namespace hotsoak::aten
