#pragma once

#include "support/cases.hpp"
#include "support/forwarding_device.hpp"
#include "support/timed_lanes.hpp"

namespace hotsoak::test {

/// The CPU, with hooks through which a test makes it misbehave.
class FaultyDevice : public ForwardingDevice {
 public:
  /// Stands in for each launch of the measured problem, given the true launch and what it writes.
  std::function<void(const std::function<void()>& launch, View output)> on_launch;
  /// Changes a problem before it is prepared.
  std::function<void(problem::Problem&)> on_prepare;
  /// Changes a kernel once it is prepared.
  std::function<void(Kernel&)> on_kernel;
  /// Stands in for the time of each timed span.
  std::function<Seconds()> clock;
  bool digest_does_nothing = false;
  /// Whether a March is the measured problem, and not just the making of an input.
  bool spoils_marches = false;
  /// Whether a Screen is, and not just what follows a wrong answer.
  bool spoils_screens = false;

  explicit FaultyDevice(std::unique_ptr<Device> real = open_cpu());

  /// Fixes how long each lane of an overlap seems to take. A contended copy chooses its passes by
  /// those times, so with real ones the passes would depend on the machine's load.
  void time_lanes(Seconds first, Seconds second) { lanes_.emplace(cpu().paths(), first, second); }

  Paths& paths() override { return lanes_ ? *lanes_ : cpu().paths(); }
  Seconds time(const std::function<void()>& enqueue) override;
  std::optional<int> find_writer(View element, const std::function<void()>& launches,
                                 Seconds length) override {
    return cpu().find_writer(element, launches, length);
  }

  /// Whether a timed sample is being run, as opposed to setting up or a workload's own probes.
  [[nodiscard]] bool timing() const { return timing_; }
  /// Timed spans started so far. The first is of the sample that is verified against an independent
  /// answer.
  [[nodiscard]] std::size_t samples() const { return samples_; }

 private:
  template <class Problem>
  static Kernel prepare_faulty(FaultyDevice& self, const Problem& given);

  std::optional<TimedLanes> lanes_;
  bool timing_ = false;
  std::size_t samples_ = 0;
};

double value_at(View array, std::size_t part);
void set_value(View array, std::size_t part, double value);

}  // namespace hotsoak::test
