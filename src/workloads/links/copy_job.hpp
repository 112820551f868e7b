#pragma once

#include <algorithm>
#include "workloads/job.hpp"
#include "workloads/links/host_memory.hpp"
#include "workloads/links/latency.hpp"

namespace hotsoak::links {

/// Where the far end of a copy is.
enum class Far : std::uint8_t {
  /// This host's memory.
  pinned,
  pageable,
  /// Rank 1's memory, reached by the Sharing of the same name.
  peer,
  nvshmem,
  fabric,
  /// Rank 1's host memory, by MPI.
  window
};

/// One direction over one path.
struct Leg {
  Far far;
  bool writes;
  /// The NUMA node of the host memory. The default is the node nearest to the device that holds it.
  std::optional<int> numa_node{};
};

/// The leg to `numa_node`, and the one to `dst_gpu` by `transport` or on a CPU to `dst_numa`.
Leg host_leg(const Fields& params, bool writes);
Leg peer_leg(const Fields& params, const DeviceInfo& device, bool writes);
/// The leg to rank 1.
Leg remote_leg(const Fields& params, Far far);

/// Moves seeded words between rank 0's device and far memory, over one leg or two at once: from
/// inside a kernel if the case has `blocks`, and otherwise by the copy engine. Each process checks
/// the ends that it holds. An end has a slot for each pass, so that no pass hides another's error.
class CopyJob : public Job {
 public:
  /// It has at least `least_slots`, if memory allows.
  CopyJob(const JobContext& context, const std::vector<Leg>& legs, std::size_t least_slots = 1);

  void restore() override;
  void launch(std::size_t step) override;
  void measure_untimed() override;
  void check_kernel() override;
  void check_result() override;
  void check_sample() override;
  [[nodiscard]] std::vector<double> own_figures() const override;
  [[nodiscard]] LaunchKind launch_kind() const override { return LaunchKind::rotates; }
  [[nodiscard]] LaunchTally tally(std::size_t launches) const override {
    return {.run = launches, .checked = std::min(launches, slots_)};
  }
  [[nodiscard]] bool has_one_author() const override { return false; }

 protected:
  [[nodiscard]] std::size_t slots() const { return slots_; }
  void launch_pass(std::size_t leg, std::size_t pass) {
    launch_kernel((leg * slots_) + (pass % slots_));
  }
  /// Tells how many passes a sample makes over one leg, if not `passes`. Every process calls it.
  void set_passes(std::size_t leg, std::size_t passes) {
    ways_[leg].slots_used = std::min(passes, slots_);
  }
  /// Checks every word of one leg's destination.
  void check_copies(std::size_t leg) const;
  /// Measures one leg's latency. Only rank 0 does this.
  [[nodiscard]] Latency probe(std::size_t leg);

 private:
  /// An end of a leg that this process holds.
  struct End {
    /// Whole slots. A source in host memory has only one.
    View words;
    bool on_host;
    bool receives;
  };

  struct Way {
    Leg leg;
    MemoryPattern pattern;
    std::size_t slots_used;
    std::vector<End> ends{};
    /// The two ends at the addresses that rank 0's device uses. For a window, `far` is the staging
    /// buffer.
    View near{}, far{};
    std::shared_ptr<Window> window{};
    View staged{};
  };

  /// The part of a follower's array that holds its ends.
  View followers_output(View own);
  void describe(std::string path);
  HostMemory host_memory(std::optional<int> node, bool pinned, std::size_t slots);
  /// Returns the path's name.
  std::string connect(Way& way, View own, const SharedMemory& shared, std::size_t first_word);
  std::string connect_window(Way& way);
  [[nodiscard]] Kernel mover(std::size_t leg, std::size_t slot, std::size_t first_word,
                             std::size_t words) const;
  [[nodiscard]] bool is_probed_in_kernel(const Way& way) const;
  [[nodiscard]] std::uint64_t probe_start() const;
  /// Calls `visit` with each place that the latest probe visited, and returns the probe's checksum.
  std::uint64_t walk(const Way& way, const std::function<void(std::size_t)>& visit) const;
  /// Wraps round in an array that has fewer slots.
  [[nodiscard]] View slot_of(View array, std::size_t slot) const {
    return array.slice(slot % (array.count / words_) * words_, words_);
  }
  /// Writes the pattern to each of the end's first `slots`.
  void fill_end(const End& end, MemoryPattern pattern, std::size_t slots) const;
  [[nodiscard]] bool device_finds_error(const Way& way, View slot) const;
  void check_words(const Way& way, const End& end, std::size_t first, std::size_t last) const;
  void check_end(const Way& way, const End& end) const;

  /// In one slot.
  std::size_t words_;
  std::size_t slots_;
  std::vector<std::shared_ptr<void>> owned_;
  std::vector<Way> ways_;
  View ticks_;
  View log_;
  std::uint64_t probes_ = 0;
  Latency latency_;
};

}  // namespace hotsoak::links
