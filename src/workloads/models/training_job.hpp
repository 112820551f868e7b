#pragma once

#include <functional>
#include <vector>

#include "workloads/models/model_job.hpp"
#include "workloads/models/replicas.hpp"
#include "workloads/models/step_replay.hpp"

namespace hotsoak {

/// Inputs and targets of consecutive samples. Tokens and classes are whole numbers.
struct Examples {
  std::vector<float> inputs;
  std::vector<float> targets;
};

/// The data, loss and optimizer that a network is trained with.
struct TrainingTask {
  Training::Loss loss;
  Training::Optimizer optimizer;
  double usual_learning_rate;
  /// Returns `count` samples of an endless stream, starting at `first`.
  std::function<Examples(std::size_t first, std::size_t count)> examples;
  /// Whether every step takes the first batch.
  bool has_one_batch = false;
  /// Multiplies the limit on a gradient's error. The usual limit suits narrow layers of ReLUs.
  double gradient_limit_factor = 1;
  /// If set, the check against fp64 takes this network: the same weights, on shorter sequences.
  std::optional<Network> checked_network{};
};

/// A sample is one step, on a batch that is made and uploaded outside the timer. Its replay is
/// outside the timer too. A team trains data-parallel, with a batch for each member.
class TrainingJob : public ModelJob {
 public:
  TrainingJob(const JobContext& context, Network network, TrainingTask task);

  void restore() override;
  void launch(std::size_t step) override;
  void check_result() override;
  void check_sample() override;
  void sample_counted(Seconds time) override;
  void conclude() override;
  [[nodiscard]] std::vector<Replica> replicas() const override;
  [[nodiscard]] std::string status() const override;
  [[nodiscard]] bool repeats_exactly() const override { return false; }
  [[nodiscard]] LaunchTally tally(std::size_t launches) const override {
    return {.run = launches, .checked = replay_->obstacle().empty() ? launches : 0};
  }

 private:
  /// A batch's arrays on some device.
  struct Batch {
    Scratch in, targets, loss;
  };

  [[nodiscard]] Batch allocate_batch(Device& target, const Network& shape,
                                     std::size_t samples) const;
  /// `rule` must outlive the kernel.
  [[nodiscard]] problem::TrainStep step_of(const Training& rule, View from,
                                           const Batch& arrays) const;
  void load(Device& target, const Batch& arrays, std::size_t first) const;
  [[nodiscard]] std::size_t first_of_step(std::size_t step) const;
  [[nodiscard]] const Network& checked_network() const;
  [[nodiscard]] std::size_t checked_samples() const;
  [[nodiscard]] std::size_t checked_outputs() const;
  void compare_with_fp64();
  /// With dropout off and no update, writes the outputs and then the gradient to `result`.
  void differentiate(Device& target, View from, const Training& rule, View result) const;
  /// The loss of the current weights on the latest batches, with dropout off.
  [[nodiscard]] double latest_loss() const;
  [[nodiscard]] float read_loss() const;
  [[nodiscard]] StepDigests latest_digests() const;
  [[noreturn]] void stop_at_lost_loss();
  void load_step(std::size_t step) const;
  [[nodiscard]] Bytes held_for_checks() const override;
  /// The error for a loss that does not fall. It blames the device only at the usual learning rate.
  [[nodiscard]] CaseError failure_to_learn(const std::string& what) const;

  TrainingTask task_;
  /// Null for a team of one.
  std::unique_ptr<Replicas> replicas_;
  Training rule_;
  Batch arrays_;
  std::function<void()> write_back_;
  std::function<StepTimes()> step_times_;
  std::unique_ptr<StepReplay> replay_;
  std::size_t steps_ = 0;
  std::size_t steps_in_sample_ = 0;
  std::size_t skipped_ = 0;
  float loss_ = 0;
};

}  // namespace hotsoak
