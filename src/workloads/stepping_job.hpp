#pragma once

#include <array>

#include "base/options.hpp"
#include "workloads/digested_job.hpp"

namespace hotsoak {

/// A time-stepping solver whose launches go back and forth between two arrays. A sample's first and
/// last steps are checked at every point, each from the state before it.
class SteppingJob : public DigestedJob {
 public:
  void restore() override;
  void launch(std::size_t step) override { launch_kernel(step % 2); }
  void check_kernel() override;
  void check_result() override;
  [[nodiscard]] LaunchKind launch_kind() const override { return LaunchKind::steps; }
  [[nodiscard]] View output_of(std::size_t step) const override {
    return states_.at((step + 1) % 2);
  }

 protected:
  /// The state is `count` reals of `type`. `step(in, out)` gives the problem of one step.
  SteppingJob(const JobContext& context, std::size_t count, DType type,
              const std::function<problem::Problem(View, View)>& step);

  /// The state one step after `before`, computed on the host.
  [[nodiscard]] virtual Source stepped(Source before) const = 0;
  /// The error allowed in one step.
  [[nodiscard]] virtual Tolerance tolerance() const = 0;

  [[nodiscard]] Source initial_state() const { return seeded(initial_); }

 private:
  std::array<View, 2> states_;
  Pattern initial_;
};

/// The option that sets the number of steps in a sample.
Option time_steps_option();

}  // namespace hotsoak
