#pragma once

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
/// the ends that it holds.
class CopyJob : public Job {
 public:
  CopyJob(const JobContext& context, const std::vector<Leg>& legs);

  void restore() override;
  void launch(std::size_t step) override;
  void measure_untimed() override;
  void check_kernel() override;
  void check_result() override;
  void check_sample() override;
  [[nodiscard]] std::vector<double> own_figures() const override;

 protected:
  /// Checks, on the host, every word of one leg's destination.
  void check_copies(std::size_t leg) const;
  /// Measures one leg's latency. Only rank 0 does this.
  [[nodiscard]] Latency probe(std::size_t leg);

 private:
  /// An end of a leg that this process holds.
  struct End {
    View words;
    bool on_host;
    bool receives;
  };

  struct Way {
    Leg leg;
    MemoryPattern pattern;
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
  HostMemory host_memory(std::optional<int> node, bool pinned);
  /// Returns the path's name.
  std::string connect(Way& way, View own, const SharedMemory& shared, std::size_t first_word);
  std::string connect_window(Way& way);
  [[nodiscard]] Kernel mover(std::size_t leg, std::size_t first_word, std::size_t words) const;
  [[nodiscard]] bool is_probed_in_kernel(const Way& way) const;
  [[nodiscard]] std::uint64_t probe_start() const;
  /// Calls `visit` with each place that the latest probe visited, and returns the probe's checksum.
  std::uint64_t walk(const Way& way, const std::function<void(std::size_t)>& visit) const;
  void fill_end(const End& end, MemoryPattern pattern) const;
  void check_words(const Way& way, const End& end, std::size_t first, std::size_t last) const;
  void check_end(const Way& way, const End& end) const;

  std::size_t words_;
  std::vector<std::shared_ptr<void>> owned_;
  std::vector<Way> ways_;
  View ticks_;
  std::uint64_t probes_ = 0;
  Latency latency_;
};

}  // namespace hotsoak::links
