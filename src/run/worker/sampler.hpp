#pragma once

#include "run/worker/follower.hpp"
#include "run/worker/injection.hpp"
#include "run/worker/link.hpp"
#include "run/worker/sample_queue.hpp"
#include "workloads/job.hpp"

namespace hotsoak {

/// Takes a job's samples, with its followers if it has any, and checks every one.
class Sampler {
 public:
  /// `progress` is called after each checked sample.
  Sampler(const Case& planned, Device& device, const Link& link, Communicator& team, Job& job,
          std::size_t launches, std::function<void()> progress);

  /// What the followers are told of the silence that their work explains.
  void set_allowance(Seconds allowance) { allowance_ = allowance; }

  /// Checks the first sample against an independent answer.
  void verify();
  /// Only for jobs whose launches all give the same output, so that the verified one stands.
  void lengthen();
  /// Where memory sets the pace, poisoning and digesting the output take as long as two launches.
  /// A sample grows until they are a tenth of it, as far as the case's time allows.
  void outweigh_checking();
  /// Sets up a queue, and a graph for short launches, where the device and the job allow. Returns
  /// the details that say so. A sample's length is fixed from here on.
  Fields prepare_to_run_ahead();

  /// The device's time for a sample that does not count. None may be in flight.
  Seconds take_uncounted(const char* name = "a warm-up sample");

  /// A device that cannot run ahead does a sample's work only when it is finished.
  void begin();
  /// The device's time for the oldest sample, which is returned only if that is right.
  Seconds finish(std::size_t number);
  [[nodiscard]] std::size_t in_flight() const { return in_flight_; }
  [[nodiscard]] std::size_t most_in_flight() const { return queue_ ? SampleQueue::capacity : 1; }

  [[nodiscard]] bool digests() const { return golden_ != nullptr; }
  [[nodiscard]] std::size_t launches() const { return launches_; }
  /// Of the latest sample, with its checks.
  [[nodiscard]] Seconds wall_time() const { return wall_time_; }
  /// How long the host took to make that sample's launches.
  [[nodiscard]] Seconds enqueueing_time() const { return enqueueing_time_; }

 private:
  using Name = std::function<std::string()>;

  /// Has the followers do what `own` does here.
  void together(Order::Kind kind, const std::function<void()>& own, std::size_t launches = 0);
  /// The sample's work is done `rounds` times.
  void launch(std::size_t rounds);
  Seconds run_unchecked(std::size_t rounds, bool in_lockstep = false);
  [[nodiscard]] bool wants_graph();
  void start(bool counts);
  Seconds complete(bool counts, const Name& name);
  Seconds run_checked(bool counts, const Name& name);

  const Case* planned_;
  Device* device_;
  const Link* link_;
  Communicator* team_;
  Job* job_;
  std::function<void()> progress_;
  Injection injection_;
  std::unique_ptr<GoldenOutput> golden_;
  Graph graph_;
  // Last, since its end waits for the work that uses the others.
  std::unique_ptr<SampleQueue> queue_;
  std::size_t launches_;
  std::size_t in_flight_ = 0;
  Seconds allowance_{};
  Stopwatch wall_;
  Seconds wall_time_{};
  /// The part of that which was spent in the launches, and the device's own time for them.
  Seconds launching_time_{};
  Seconds device_time_{};
  Seconds enqueueing_time_{};
};

}  // namespace hotsoak
