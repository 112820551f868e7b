#pragma once

#include "workloads/job.hpp"
#include "workloads/workload.hpp"

/// Host workloads in which each of `threads` threads does the same work on a core of its own.
namespace hotsoak {

class ThreadedJob : public Job {
 public:
  /// Checks each thread's output with check_output.
  void check_result() override;

 protected:
  using Run = std::function<void(std::size_t thread, std::span<std::byte> out)>;

  using Job::Job;

  /// `run` must fill an output of `bytes`, rounded up to whole cache lines.
  void start(std::size_t bytes, std::string implementation, Run run);
  /// Why one thread's output is wrong; empty if it is right.
  [[nodiscard]] virtual std::string check_output(std::span<const std::byte> out) const = 0;
};

Option threads_option();
/// Replaces `threads: all` with the device's number of threads.
std::vector<Fields> with_threads(Fields params, const DeviceInfo& device);
/// `what`, and the number of threads.
std::string threads_label(const Fields& params, const std::string& what);
/// The work of `size` bytes on every thread.
std::vector<Work> size_on_each_thread(const Fields& params);

/// The `size` bytes from a seed.
std::vector<std::byte> random_bytes(std::size_t size, std::uint64_t seed);

}  // namespace hotsoak
