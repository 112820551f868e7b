#pragma once

#include "device/paths.hpp"

namespace hotsoak::test {

/// A real device's paths, whose two lanes run as usual but report the times that a test chose.
class TimedLanes : public Paths {
 public:
  TimedLanes(Paths& real, Seconds first, Seconds second)
      : real_(&real),
        times_{{{.low = 0, .high = first.count()}, {.low = 0, .high = second.count()}}} {}

  Buffer pin(std::span<std::byte> host) override { return real_->pin(host); }
  SharedMemory share(Sharing sharing, Bytes size, int numa_node, Communicator& team) override {
    return real_->share(sharing, size, numa_node, team);
  }
  void overlap(const std::array<std::function<void()>, 2>& lanes) override {
    real_->overlap(lanes);
  }
  std::array<Interval, 2> overlap_times() override { return times_; }
  void wait() override { real_->wait(); }

 private:
  Paths* real_;
  std::array<Interval, 2> times_;
};

}  // namespace hotsoak::test
